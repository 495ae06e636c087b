"""A PDF, typeset as a book by Typst from `book.typ`."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pypdfium2
import typst

from octavo_documents.editions.binding import INWARDS, Bookmark, Place, bind
from octavo_documents.editions.edition import Edition, anchor_of, title_of
from octavo_documents.editions.fonts import BUILT_IN, fonts_for
from octavo_documents.flow import Block, Kind, Span, every_block
from octavo_documents.languages import primary, right_to_left

_WIDTH_POINTS, _HEIGHT_POINTS = 317, 440
_NO_GLYPH = re.compile("[\ue000-\uf8ff]")
_SHORTEST_CHAPTER = 5000
# Typst takes a megabyte for each page that it holds, so a book is typeset in parts of about this many characters.
PART_CHARACTERS = 150_000
_PLACES = "query(metadata).map(it => (it.value, it.location().page(), it.location().position().y.pt()))"
_CACHED_RUNS = 10


class _Description:
    def __init__(self, edition: Edition, folder: Path) -> None:
        self._edition, self._folder = edition, folder
        chapters = sum(map(edition.opens_chapter, edition.headings))
        self._new_pages = sum(len(block.text) for block in edition.blocks) > _SHORTEST_CHAPTER * chapters

    def block(self, block: Block) -> dict[str, Any]:
        described = {
            "kind": block.kind.name.lower(),
            "spans": [self._span(span) for span in block.spans],
            "level": block.level,
            "marker": block.marker,
            "centred": block.centred or not block.text.strip(),
            "original": block.original,
            "lines": "\n" in block.text,
            "opens": self._new_pages and self._edition.opens_chapter(block),
        }
        if block.kind is Kind.TABLE:
            cells = [cell for row in block.rows for cell in row]
            described["cells"] = [{"columns": c.columns, "blocks": list(map(self.block, c.blocks))} for c in cells]
            described["widths"] = widths = _column_widths(block)
            described["columns"] = len(widths)
        return described

    def _span(self, span: Span) -> object:
        if span.anchor:
            return {"anchor": span.anchor}
        if span.note:
            return {
                "sign": span.text,
                "note": [list(map(self._span, [Span(b.marker and f"{b.marker} "), *b.spans])) for b in span.note],
            }
        if span.picture:
            if not (found := self._edition.picture(span.picture)):
                return span.picture.description
            name, raster = found
            (self._folder / name).write_bytes(raster.content)
            natural = span.picture.width_points or raster.width * 0.75
            width = min(natural, _WIDTH_POINTS, _HEIGHT_POINTS * raster.width / raster.height)
            return {"picture": name, "width": width, "description": span.picture.description}
        text = _NO_GLYPH.sub("", span.text).replace("\t", "    ")
        link = span.link and re.sub("^#", INWARDS, span.link)
        return {"text": text, "styles": sorted(span.styles), "link": link} if span.styles or link else text


def _column_widths(table: Block) -> list[float]:
    """In proportion. A column needs room for its longest word, and gains by the root of its longest text."""
    widths = [3.0] * sum(cell.columns for cell in table.rows[0])
    for row in table.rows:
        column = 0
        for cell in row:
            text = " ".join(block.text for block in every_block(cell.blocks))
            if cell.columns == 1:
                word = min(14, max(map(len, text.split()), default=0))
                widths[column] = max(widths[column], word + 2, min(30, 2 * len(text) ** 0.5))
            column += cell.columns
    return widths


def _language(tag: str) -> dict[str, object]:
    return {"code": primary(tag) if re.fullmatch("[a-z]{2,3}", primary(tag)) else "en", "rtl": right_to_left(tag)}


def _parts(edition: Edition) -> Iterator[list[Block]]:
    """Each starts a page, so it starts with a chapter unless those are very long."""
    part: list[Block] = []
    filled = 0
    for block in edition.blocks:
        longest = PART_CHARACTERS if edition.opens_chapter(block) else 3 * PART_CHARACTERS
        if filled > longest and not block.original and part[-1].kind is not Kind.HEADING:
            yield part
            part, filled = [], 0
        part.append(block)
        filled += sum(len(inner.text) + 100 for inner in every_block([block]))  # a block's own cost is that of a line
    yield part


def _typeset(template: Path, fonts: typst.Fonts, book: dict[str, Any]) -> tuple[bytes, list[tuple[str, int, float]]]:
    """The PDF, and the page and height of each anchor in it."""
    compiler = typst.Compiler(template, font_paths=fonts, sys_inputs={"book": json.dumps(book)})
    pdf, places = compiler.compile(pdf_tags=False), json.loads(compiler.eval(_PLACES))
    assert isinstance(pdf, bytes)
    # Typst keeps a run's layout for so many more runs, and there is no other way to make it let go.
    for _ in range(_CACHED_RUNS + 1):
        typst.compile(b"", font_paths=fonts)
    return pdf, places


def _contents(edition: Edition, places: dict[str, Place]) -> Iterator[dict[str, object]]:
    for heading in edition.contents if len(edition.contents) > 1 else ():
        yield {
            "title": title_of(heading),
            "link": INWARDS + anchor_of(heading),
            "page": places[anchor_of(heading)].page,
            "depth": max(0, heading.level - edition.chapter_level),
        }


def write(edition: Edition, out: BinaryIO, *, fetch_fonts: bool = True) -> None:
    text = edition.title + edition.author + "".join(block.text for block in every_block(edition.blocks))
    folders, families = fonts_for(text, edition.languages.target) if fetch_fonts else ([], BUILT_IN)
    edition.lift_footnotes()
    fonts = typst.Fonts(False, True, list(folders))
    book = {
        "title": edition.title,
        "author": edition.author,
        "source": _language(edition.languages.source),
        "target": _language(edition.languages.target),
        "fonts": families,
        "leading": 0.62 if families == BUILT_IN else 0.9,
    }
    parts: list[bytes] = []
    places: dict[str, Place] = {}
    pages = 0
    with tempfile.TemporaryDirectory() as folder:
        template = Path(shutil.copy(Path(__file__).with_name("book.typ"), folder))
        description = _Description(edition, Path(folder))
        for blocks in _parts(edition):
            part = {"first_page": pages + 1, "blocks": list(map(description.block, blocks))}
            pdf, anchors = _typeset(template, fonts, book | part)
            parts.append(pdf)
            places |= {anchor: Place(pages + page, points_down) for anchor, page, points_down in anchors}
            pages += len(pypdfium2.PdfDocument(pdf))
        front, _ = _typeset(template, fonts, book | {"contents": list(_contents(edition, places))})
    bookmarks = (Bookmark(heading.level, title_of(heading), anchor_of(heading)) for heading in edition.headings)
    bind(front, parts, places, bookmarks, out)
