"""Footnotes, which a book's blocks hold as linked text, for the formats that have footnotes of their own."""

import re
from collections import defaultdict
from dataclasses import replace

from octavo_documents.flow import Block, Kind, Span, every_block

_SIGN = re.compile(r"\W*(\d{1,4}[a-z]?|[a-z]|[ivx]+)?\W*")


def referenced(blocks: list[Block]) -> dict[str, list[Block]]:
    """Each footnote that the text refers to, by the link that does so."""
    notes: dict[str, list[Block]] = defaultdict(list)
    for block in blocks:
        if block.footnote:
            notes[block.footnote].append(block)
    owners = {f"#{span.anchor}": key for key, note in notes.items() for b in note for span in b.spans if span.anchor}
    found = {}
    for block in every_block(block for block in blocks if not block.footnote):
        for span in block.spans:
            is_sign = span.link in owners and ("sup" in span.styles or _SIGN.fullmatch(span.text))
            if is_sign and span.link and (note := notes.pop(owners[span.link], None)):
                found[span.link] = note
    return found


def lifted(blocks: list[Block], notes: dict[str, list[Block]]) -> list[Block]:
    """The text alone, with each note inside the span that refers to it."""
    waiting = {link: note for link, note in notes.items() if all(block.kind is not Kind.TABLE for block in note)}
    keys = {note[0].footnote for note in waiting.values()}
    text = [block for block in blocks if block.footnote not in keys]
    for block in every_block(text):
        for index, span in enumerate(block.spans):
            if span.link in waiting:
                sign = span.text.strip("[]() ")
                block.spans[index] = Span(
                    sign, frozenset({"sup"}), note=_without_signs(waiting.pop(span.link or ""), sign)
                )
            elif block.original and span.link in notes:
                block.spans[index] = Span()
    while keys and len(text) > 1 and text[-1].kind is Kind.RULE:
        text.pop()
    everything = [*every_block(text), *(inner for block in every_block(text) for s in block.spans for inner in s.note)]
    links = {span.link for block in everything for span in block.spans}
    for block in everything:
        own = block.spans[: block.kind is Kind.HEADING]
        block.spans[:] = own + [s for s in block.spans[len(own) :] if not s.anchor or f"#{s.anchor}" in links]
    return text


def _without_signs(note: list[Block], sign: str) -> tuple[Block, ...]:
    """Without the note's own number and its links back, which the format supplies."""
    blocks = [replace(block, spans=[span for span in block.spans if not _leads_back(span)]) for block in note]
    number = re.escape(sign)
    for index, span in enumerate(spans := blocks[0].spans):
        if span.text:
            numbered = span is note[0].spans[index]
            text = re.sub(
                rf"^\s*[\[(]?{number}(?![\d{'a-z' * number.isalpha()}])[\]).:]*" if numbered else r"^[.:]",
                "",
                span.text,
            )
            spans[index] = replace(span, text=text.lstrip())
            break
    blocks = [replace(b, spans=[s for s in b.spans if s.text or s.picture or s.anchor]) for b in blocks]
    if len(blocks) > 1 and not blocks[0].text.strip():  # the number was a paragraph of its own
        blocks[1].spans[:0] = blocks[0].spans
        del blocks[0]
    return tuple(blocks)


def _leads_back(span: Span) -> bool:
    return bool(span.link and span.link.startswith("#") and _SIGN.fullmatch(span.text.strip("\ufe0e\ufe0f")))
