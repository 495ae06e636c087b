"""A page as a picture, for the proofreader: as it came, or as it will be downloaded."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pikepdf
import pypdfium2 as pdfium

from octavo_documents.book import Book
from octavo_documents.languages import Languages
from octavo_documents.limits import Limits
from octavo_documents.pages import sheets_of
from octavo_documents.placement import StoredPages, assign
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.book import Pdf

_LONGEST_SIDE_PIXELS = 1600
_NEIGHBOURS = 5
"""The pages to read on either side: enough to know running heads, and the paragraphs that run on."""


def _nearby(path: Path, limits: Limits, reading: Reading, pages: StoredPages, number: int, language: str) -> Pdf | None:
    """The book with only the pages near this one read, if that finds the same paragraphs as the whole did."""
    sheet = reading.sheets[number - 1]
    window = range(sheet - _NEIGHBOURS, sheet + _NEIGHBOURS + 1)
    book = Pdf(path, replace(limits), language, replace(reading, only=window))
    order = sorted(range(len(pages)), key=lambda index: reading.sheets[index] not in window)
    unplaced = assign(book.passages, [pages[index] for index in order]).unplaced
    return None if any(sheet - 1 <= reading.sheets[order[page - 1]] <= sheet for page in unplaced) else book


def _preview(book: Book, path: Path, sheet: int) -> pdfium.PdfDocument:
    from octavo_documents.layout.writer import Writer, as_pdf, opened

    for passage in book.passages:
        passage.write(bilingual=False, noticed=set())
    with opened(path) as pdf:
        writer = Writer(as_pdf(book), pdf)
        writer.write_pages(range(writer.first_page_for(sheet), sheet + 1))
        alone = pikepdf.Pdf.new()
        alone.pages.append(pdf.pages[sheet])
        alone.save(content := io.BytesIO())
    return pdfium.PdfDocument(content.getvalue())


def save(
    path: Path,
    out: Path,
    limits: Limits,
    reading: Reading,
    pages: StoredPages,
    number: int,
    languages: Languages,
    whole: Callable[[], Book],
    *,
    translated: bool,
) -> int:
    """Returns the PDF's page, from 0, on which the book's page `number` starts. `whole` reads all of the book."""
    # The first release did not note which page of the PDF each of a book's is.
    book = None if len(reading.sheets) == len(pages) else whole()
    sheet = (sheets_of(book.passages, [source for source, _ in pages]) if book else reading.sheets)[number - 1]
    if translated:
        book = book or _nearby(path, limits, reading, pages, number, languages.source) or whole()
        book.set_languages(languages)
    page = _preview(book, path, sheet)[0] if book and translated else pdfium.PdfDocument(path)[sheet]
    page.render(scale=_LONGEST_SIDE_PIXELS / max(page.get_size())).to_pil().save(out, "PNG", compress_level=3)
    return sheet
