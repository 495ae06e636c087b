"""A page as a picture, for the proofreader: as it came, or as it will be downloaded."""

import io
from pathlib import Path

import pypdfium2 as pdfium

from octavo_documents.layout.parts import Parts
from octavo_documents.pages import sheets_of

_LONGEST_SIDE_PIXELS = 1600
_NEIGHBOURS = 2
"""The pages to read on either side, which show how far down a full page's text goes."""


def _preview(parts: Parts, sheet: int) -> pdfium.PdfDocument:
    from octavo_documents.layout.writer import Writer

    # From where the paragraphs that run on into this page start, so that they are cut as in the whole book.
    first = parts.reach(range(sheet, sheet + 1)).start
    part = parts.part(range(min(first, sheet - _NEIGHBOURS), sheet + _NEIGHBOURS + 1))
    writer = Writer(parts.path, content := io.BytesIO(), parts.languages)
    writer.write(part, range(first, sheet + 1))
    layers = writer.source.copy(writer.source.pdf.Root.get("/OCProperties"))
    writer.end([writer.pages[sheet]], {"/OCProperties": layers}, {})
    return pdfium.PdfDocument(content.getvalue())


def save(parts: Parts, out: Path, number: int, *, translated: bool) -> int:
    """Returns the PDF's page, from 0, on which the book's page `number` starts."""
    sheets = parts.reading.sheets
    if len(sheets) != len(parts.pages):  # the first release did not note them
        sheets = sheets_of(parts.whole.passages, [source for source, _ in parts.pages])
    sheet = sheets[number - 1]
    page = _preview(parts, sheet)[0] if translated else pdfium.PdfDocument(parts.path)[sheet]
    page.render(scale=_LONGEST_SIDE_PIXELS / max(page.get_size())).to_pil().save(out, "PNG", compress_level=3)
    return sheet
