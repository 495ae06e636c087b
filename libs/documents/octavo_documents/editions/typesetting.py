"""Describes blocks to Typst, and has it set them a part at a time. `blocks.typ` reads the description."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typst

from octavo_documents.editions.edition import Edition
from octavo_documents.editions.fonts import BUILT_IN, empty_cache, fonts_for, loaded, typst_language
from octavo_documents.flow import INWARDS, Block, Kind, Picture, Span, every_block
from octavo_documents.pictures import opaque

_NO_GLYPH = re.compile("[\ue000-\uf8ff]")
_NUMBER = re.compile(r"\W*\d[\W\d]*")
# Typst takes a megabyte for each page that it holds, so a book is typeset in parts of about this many characters.
PART_CHARACTERS = 150_000
_PLACES = """query(metadata).filter(it => type(it.value) == str)
    .map(it => (it.value, it.location().page(), it.location().position().y.pt()))"""


class Typesetting:
    room: tuple[float, float]
    """The most that a picture may take, in points."""

    def __init__(self, edition: Edition, template: Path, folders: list[str], families: list[str], for_print: bool):
        self._edition, self._template, self._for_print = edition, template, for_print
        self._fonts = loaded(*folders)
        self._book = {
            "title": edition.title,
            "author": edition.author,
            "source": typst_language(edition.languages.source),
            "target": typst_language(edition.languages.target),
            "fonts": families,
            "leading": 0.62 if families == BUILT_IN else 0.9,
        }
        self.resolutions: dict[str, int] = {}
        """Pixels to an inch, by the name under which `typeset` gives a picture's place."""

    def block(self, block: Block, *, opens: bool = False) -> dict[str, Any]:
        described = {
            "kind": block.kind.name.lower(),
            "spans": [self._span(span) for span in block.spans],
            "level": block.level,
            "marker": block.marker,
            "centred": block.centred or not block.text.strip(),
            "original": block.original,
            "lines": "\n" in block.text,
            "opens": opens,
        }
        if block.kind is Kind.TABLE:
            cells = [cell for row in block.rows for cell in row]
            described["cells"] = [{"columns": c.columns, "blocks": list(map(self.block, c.blocks))} for c in cells]
            described["widths"] = widths = _column_widths(block)
            described["columns"] = len(widths)
            described["header"] = sum(map(len, block.rows[: _header_rows(block)])) * self._for_print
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
            return self._picture(span.picture)
        text = _NO_GLYPH.sub("", span.text).replace("\t", "    ")
        link = None if self._for_print else span.link and re.sub("^#", INWARDS, span.link)
        return {"text": text, "styles": sorted(span.styles), "link": link} if span.styles or link else text

    def _picture(self, picture: Picture) -> object:
        if not (found := self._edition.picture(picture)):
            return picture.description
        name, raster = found
        if not (file := self._template.with_name(name)).exists():
            file.write_bytes(opaque(raster) if self._for_print else raster.content)  # printers refuse transparency
        width = min(
            picture.width_points or raster.points, self.room[0], 0.88 * self.room[1] * raster.width / raster.height
        )
        self.resolutions[name] = round(72 * raster.width / max(width, 1))
        return {"picture": name, "width": width, "description": picture.description}

    def typeset(self, inputs: dict[str, Any]) -> tuple[bytes, list[tuple[str, int, float]]]:
        """The PDF, and the page and height of each anchor and picture in it."""
        book = json.dumps(self._book | inputs)
        compiler = typst.Compiler(self._template, font_paths=self._fonts, sys_inputs={"book": book})
        pdf, places = compiler.compile(pdf_tags=False), json.loads(compiler.eval(_PLACES))
        assert isinstance(pdf, bytes)
        empty_cache(self._fonts)
        return pdf, places


@contextmanager
def typesetting(
    edition: Edition, template: str, own_words: str, *, for_print: bool = False, fetch_fonts: bool = True
) -> Iterator[Typesetting]:
    """`own_words` is the text that the template adds, which needs its fonts too."""
    text = edition.title + edition.author + own_words + "".join(block.text for block in every_block(edition.blocks))
    folders, families = fonts_for(text, edition.languages.target) if fetch_fonts else ([], BUILT_IN)
    edition.lift_footnotes()
    with tempfile.TemporaryDirectory() as folder:
        for name in ("blocks.typ", template):
            shutil.copy(Path(__file__).with_name(name), folder)
        yield Typesetting(edition, Path(folder, template), folders, families, for_print)


def parts(blocks: list[Block], opens_page: Callable[[Block], bool]) -> Iterator[list[Block]]:
    """Each starts a page, so it starts with a chapter unless those are very long."""
    part: list[Block] = []
    filled = 0
    for block in blocks:
        longest = PART_CHARACTERS if opens_page(block) else 3 * PART_CHARACTERS
        if filled > longest and not block.original and part[-1].kind is not Kind.HEADING:
            yield part
            part, filled = [], 0
        part.append(block)
        filled += sum(len(inner.text) + 100 for inner in every_block([block]))  # a block's own cost is that of a line
    yield part


def _header_rows(table: Block) -> int:
    """Those that the file marks, or else a first row that alone is bold, or that has words above numbers."""
    if len(table.rows) <= max(1, table.header_rows):
        return 0
    first, second, last = (
        [[s for it in every_block(c.blocks) for s in it.spans if s.text.strip()] for c in table.rows[n]]
        for n in (0, 1, -1)
    )

    def is_bold(row: list[list[Span]]) -> bool:
        return any(row) and all("bold" in span.styles for cell in row for span in cell)

    def has_number(row: list[list[Span]]) -> bool:
        return any(_NUMBER.fullmatch("".join(span.text for span in cell)) for cell in row)

    above_numbers = has_number(second) and has_number(last) and all(first[1:]) and not has_number(first)
    return table.header_rows or int((is_bold(first) and not is_bold(last)) or above_numbers)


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
