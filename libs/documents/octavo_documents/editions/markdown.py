"""One Markdown file, with its pictures inside it."""

import re
from typing import BinaryIO

from octavo_documents.editions.edition import Edition
from octavo_documents.editions.html import data_address
from octavo_documents.flow import Block, Kind, Span, every_block
from octavo_documents.markdown_syntax import at_line_start, destination, emphasised, escaped

_NUMBER = re.compile(r"\d{1,9}[.)]")
_SIGNS = {"strike": "~~", "italic": "*", "bold": "**"}


def _span(span: Span, edition: Edition, notes: list[str]) -> str:
    if span.anchor:
        return f'<a id="{span.anchor}"></a>' if span.anchor.startswith("a") else ""
    if span.note:
        notes.append("\n\n".join(_block(block, edition, notes) for block in span.note).replace("\n", "\n    "))
        return f"[^{len(notes)}]"
    if span.picture:
        found, description = edition.picture(span.picture), escaped(span.picture.description)
        return f"![{description}]({data_address(*found)})" if found else description
    text = escaped(span.text)
    for style, sign in _SIGNS.items():
        text = emphasised(text, sign) if style in span.styles else text
    for tag in ("code", "sup", "sub"):
        text = f"<{tag}>{text}</{tag}>" if tag in span.styles else text
    return f"[{text}]{destination(span.link)}" if span.link else text


def _line(block: Block, edition: Edition, notes: list[str], line_end: str) -> str:
    return line_end.join(map(at_line_start, "".join(_span(span, edition, notes) for span in block.spans).split("\n")))


def _block(block: Block, edition: Edition, notes: list[str]) -> str:
    match block.kind:
        case Kind.HEADING:
            return f"{'#' * block.level} {_line(block, edition, notes, ' ')}"
        case Kind.ITEM:
            # Markdown counts only in figures, so any other label is written out.
            marker = block.marker if _NUMBER.fullmatch(block.marker) else f"- {escaped(block.marker.strip('•'))}"
            return f"{marker.strip()} {_line(block, edition, notes, '<br>')}"
        case Kind.QUOTE:
            return "> " + _line(block, edition, notes, "\\\n> ")
        case Kind.CODE:
            fence = "~" * (3 + block.text.count("~"))
            return f"{fence}\n{block.text.rstrip()}\n{fence}"
        case Kind.RULE:
            return "* * *"
        case Kind.TABLE:
            rows = [
                "".join(
                    f" {'<br>'.join(_line(b, edition, notes, '<br>') for b in every_block(cell.blocks))} {'|' * cell.columns}"
                    for cell in row
                )
                for row in block.rows
            ]
            rows.insert(1, " --- |" * sum(cell.columns for cell in block.rows[0]))
            return "\n".join(f"|{row}" for row in rows)
    return _line(block, edition, notes, "\\\n")


def write(edition: Edition, out: BinaryIO) -> None:
    edition.lift_footnotes()
    notes: list[str] = []
    blocks = [_block(block, edition, notes) for block in edition.blocks]
    blocks += [f"[^{number}]: {note}" for number, note in enumerate(notes, 1)]
    out.write("\n\n".join(blocks).encode() + b"\n")
