"""A PDF, typeset as a book by Typst from `book.typ`."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

import typst

from octavo_documents.editions.edition import Edition, title_of
from octavo_documents.editions.fonts import BUILT_IN, fonts_for
from octavo_documents.flow import Block, Kind, Span, every_block
from octavo_documents.languages import primary, right_to_left

_WIDTH_POINTS, _HEIGHT_POINTS = 317, 440
_NO_GLYPH = re.compile("[\ue000-\uf8ff]")
_SHORTEST_CHAPTER = 5000


class _Description:
    def __init__(self, edition: Edition) -> None:
        self.files: dict[str, bytes] = {}
        self._edition = edition
        chapters = sum(heading.level <= edition.chapter_level for heading in edition.headings)
        self._new_pages = sum(len(block.text) for block in edition.blocks) > _SHORTEST_CHAPTER * chapters

    def block(self, block: Block) -> dict[str, Any]:
        heading = block.kind is Kind.HEADING
        described = {
            "kind": block.kind.name.lower(),
            "spans": [self._span(span) for span in block.spans[heading:]],
            "level": block.level,
            "marker": block.marker,
            "centred": block.centred or not block.text.strip(),
            "original": block.original,
            "lines": "\n" in block.text,
        }
        if heading:
            opens = self._new_pages and block.level <= self._edition.chapter_level
            return described | {"anchor": block.spans[0].anchor, "opens": opens}
        if block.kind is Kind.TABLE:
            cells = [cell for row in block.rows for cell in row]
            described["cells"] = [{"columns": c.columns, "blocks": list(map(self.block, c.blocks))} for c in cells]
            described["widths"] = widths = _column_widths(block)
            described["columns"] = len(widths)
        return described

    def _span(self, span: Span) -> object:
        if span.anchor:
            return {"anchor": span.anchor}
        if span.picture:
            if not (found := self._edition.picture(span.picture)):
                return span.picture.description
            name, raster = found
            self.files[name] = raster.content
            natural = span.picture.width_points or raster.width * 0.75
            width = min(natural, _WIDTH_POINTS, _HEIGHT_POINTS * raster.width / raster.height)
            return {"picture": name, "width": width, "description": span.picture.description}
        text = _NO_GLYPH.sub("", span.text).replace("\t", "    ")
        return {"text": text, "styles": sorted(span.styles), "link": span.link} if span.styles or span.link else text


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


def write(edition: Edition, out: BinaryIO, *, fetch_fonts: bool = True) -> None:
    text = edition.title + edition.author + "".join(block.text for block in every_block(edition.blocks))
    folders, families = fonts_for(text, edition.languages.target) if fetch_fonts else ([], BUILT_IN)
    description = _Description(edition)
    book = {
        "title": edition.title,
        "author": edition.author,
        "source": _language(edition.languages.source),
        "target": _language(edition.languages.target),
        "fonts": families,
        "leading": 0.62 if families == BUILT_IN else 0.9,
        "contents": [
            {"title": title_of(h), "anchor": h.spans[0].anchor, "depth": max(0, h.level - edition.chapter_level)}
            for h in edition.contents
        ],
        "blocks": list(map(description.block, edition.blocks)),
    }
    files = {"book.typ": Path(__file__).with_name("book.typ").read_bytes(), **description.files}
    fonts, inputs = typst.Fonts(False, True, list(folders)), {"book": json.dumps(book)}
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        out.write(typst.compile(f"{folder}/book.typ", font_paths=fonts, sys_inputs=inputs, pdf_tags=False))
