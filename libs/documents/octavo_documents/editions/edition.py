"""A book's blocks, cleaned so that every format can set them as they are."""

import re
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote

from octavo_documents.book import Book, chapter_level
from octavo_documents.editions import footnotes
from octavo_documents.flow import Block, Cell, Kind, Picture, Span, every_block
from octavo_documents.limits import Limits
from octavo_documents.pages import short_title

if TYPE_CHECKING:
    from octavo_documents.pictures import Raster
    from octavo_documents.publishing.front import Front

_WRITERS = {"txt": "text", "md": "markdown"}
_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)*(:\d+)?([/?#].*)?|mailto:[\w.+-]+@[\w.-]+", re.A)
_BREAK = re.compile(r" *\n *")
_CONTENTS_DEPTH = 2


class Edition:
    """No block is empty, every link leads somewhere, and every heading starts with an anchor."""

    def __init__(self, book: Book, limits: Limits, front: "Front | None" = None, without: Collection[str] = ()) -> None:
        """`without` has the roles of the source's pages that the edition's own replace."""
        self.title = front.details.title if front else book.title or ""
        self.author = short_title(front.details.author if front else book.author or "")
        self.languages, self._limits, self.front = book.languages, limits, front
        self._rasters: dict[bytes, Raster | None] = {}
        self._numbers: dict[bytes, int] = {}
        blocks = [block for block in book.blocks() if block.role not in without]
        spans = [span for block in every_block(blocks) for span in block.spans]
        linked = {span.link[1:] for span in spans if span.link and span.link.startswith("#")}
        targets = dict.fromkeys(span.anchor for span in spans if span.anchor in linked)
        self._names = {anchor: f"a{number}" for number, anchor in enumerate(targets, 1)}
        self._unplaced = dict(self._names)
        self._waiting: list[Span] = []
        self.blocks = self._cleaned(blocks) or [Block(spans=[Span(self.title)])]
        if self._waiting:
            self.blocks.append(Block(spans=self._waiting))
        self.headings = [block for block in self.blocks if block.kind is Kind.HEADING]
        ranks = {level: rank for rank, level in enumerate(sorted({block.level for block in self.headings}), 1)}
        for number, heading in enumerate(self.headings, 1):
            heading.level = ranks[heading.level]
            heading.spans.insert(0, Span(anchor=f"h{number}"))
        self.chapter_level = chapter_level(heading.level for heading in self.headings)
        self.contents = [heading for heading in self.headings if heading.level < self.chapter_level + _CONTENTS_DEPTH]
        self.footnotes = footnotes.referenced(self.blocks)

    def lift_footnotes(self) -> None:
        """For a format that sets its own: each note moves into the span that refers to it."""
        self.blocks = footnotes.lifted(self.blocks, self.footnotes)

    def write(self, format: str, out: BinaryIO) -> None:
        import_module(f"octavo_documents.editions.{_WRITERS.get(format, format)}").write(self, out)

    def opens_chapter(self, block: Block) -> bool:
        return block.kind is Kind.HEADING and block.level <= self.chapter_level

    def picture(self, picture: Picture) -> "tuple[str, Raster] | None":
        """Its file name and its pixels, if it can be drawn."""
        from octavo_documents.pictures import raster

        if picture.content not in self._rasters:
            self._rasters[picture.content] = raster(picture.content, self._limits)
        found = self._rasters[picture.content]
        number = self._numbers.setdefault(picture.content, len(self._numbers) + 1)
        return (f"picture{number}.{found.extension}", found) if found else None

    def _cleaned(self, blocks: list[Block], *, in_table: bool = False) -> list[Block]:
        kept: list[Block] = []
        for block in blocks:
            spans = [span for span in map(self._resolved, block.spans) if span.text or span.anchor or span.picture]
            if block.kind is Kind.TABLE:
                kept += self._table(block)
            elif block.text.strip() or any(span.picture for span in spans):
                spans, self._waiting = self._waiting + (spans if block.kind is Kind.CODE else _spaced(spans)), []
                if block.kind is Kind.HEADING and (in_table or block.footnote or not block.text.strip()):
                    block = replace(block, kind=Kind.PARAGRAPH)
                # A chapter's number and its name are often two headings.
                if block.kind is Kind.HEADING and kept and _is_number_of(kept[-1], block):
                    kept[-1].spans += [Span("\n"), *spans]
                else:
                    kept.append(replace(block, spans=spans))
            else:
                self._waiting += [span for span in spans if span.anchor]
                kept += [Block(Kind.RULE, file=block.file, role=block.role)] * (block.kind is Kind.RULE)
        return kept

    def _table(self, table: Block) -> list[Block]:
        rows = [[Cell(self._cleaned(cell.blocks, in_table=True), cell.columns) for cell in row] for row in table.rows]
        rows = [row for row in rows if any(cell.blocks for cell in row)]
        width = max((sum(cell.columns for cell in row) for row in rows), default=0)
        if width < 2:
            return [replace(it, file=table.file, role=table.role) for row in rows for it in row[0].blocks]
        for row in rows:
            row += [Cell([]) for _ in range(width - sum(cell.columns for cell in row))]
        return [replace(table, spans=[], rows=rows)]

    def _resolved(self, span: Span) -> Span:
        if span.anchor:
            return Span(anchor=self._unplaced.pop(span.anchor, None))
        if not span.link:
            return span
        if span.link.startswith("#"):
            name = self._names.get(span.link[1:])
            return replace(span, link=name and f"#{name}")
        address = quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", span.link), safe="%/:?#@!$&'()*+,;=~")
        return replace(span, link=address if _ADDRESS.fullmatch(address) and address.count("#") < 2 else None)


def _is_number_of(first: Block, second: Block) -> bool:
    is_short = first.kind is Kind.HEADING and len(first.text) < 20 and "\n" not in first.text
    return is_short and (first.level, first.role) == (second.level, second.role)


def _spaced(spans: list[Span]) -> list[Span]:
    """With like spans joined, and no space at either end, twice over or beside a line break."""
    joined: list[Span] = []
    unwanted = " \n"
    for span in spans:
        if span.text:
            text = span.text.lstrip(unwanted)
            if not text:
                continue
            unwanted = " " if text[-1] in " \n" else ""
            if joined and joined[-1].text and (joined[-1].styles, joined[-1].link) == (span.styles, span.link):
                text = joined.pop().text + text
            span = replace(span, text=_BREAK.sub("\n", text) if "\n" in text else text)
        unwanted = "" if span.picture else unwanted
        joined.append(span)
    for index in reversed(range(len(joined))):
        if joined[index].text:
            joined[index] = replace(joined[index], text=joined[index].text.rstrip(" \n"))
        if joined[index].text or joined[index].picture:
            break
    return [span for span in joined if span.text or span.anchor or span.picture]


def anchor_of(heading: Block) -> str:
    return heading.spans[0].anchor or ""


def title_of(heading: Block, line_end: str = " ") -> str:
    lines = "".join(span.text for span in heading.spans if "sup" not in span.styles).splitlines()
    return line_end.join(" ".join(line.split()) for line in lines if line.strip()) or heading.text
