"""A page as a picture, for the proofreader: as it came, or as it will be downloaded."""

import io
from pathlib import Path

import pikepdf
import pypdfium2 as pdfium

from octavo_documents.book import Book
from octavo_documents.layout.writer import Writer, opened, translated_pdf
from octavo_documents.pages import repeated_labels
from octavo_documents.placement import StoredPages
from octavo_documents.sources.pdf.book import Pdf

_LONGEST_SIDE_PIXELS = 1600


def save(book: Book, path: Path, pages: StoredPages, number: int, out: Path, *, translated: bool) -> int:
    """Returns the PDF's page, from 0, on which the book's page `number` starts."""
    pdf = translated_pdf(book)
    repeats = repeated_labels(pdf.passages)
    places = [passage.page or 0 for passage in pdf.passages for segment in passage.segments if segment not in repeats]
    sheet = places[min(len(places) - 1, sum(len(source) for source, _ in pages[: number - 1]))]
    page = _preview(pdf, path, sheet) if translated else pdf.document[sheet]
    page.render(scale=_LONGEST_SIDE_PIXELS / max(page.get_size())).to_pil().save(out, "PNG", compress_level=3)
    return sheet


def _preview(book: Pdf, path: Path, number: int) -> pdfium.PdfPage:
    with opened(path) as pdf:
        writer = Writer(book, pdf)
        writer.write_pages(range(writer.first_page_for(number), number + 1))
        alone = pikepdf.Pdf.new()
        alone.pages.append(pdf.pages[number])
        alone.save(content := io.BytesIO())
    return pdfium.PdfDocument(content.getvalue())[0]
