"""Binds PDFs that were typeset apart into one book, with its links, bookmarks and page numbers."""

import io
from collections.abc import Iterable, Mapping
from typing import BinaryIO, NamedTuple

from pypdf import PdfReader, PdfWriter
from pypdf.constants import PageLabelStyle
from pypdf.generic import ArrayObject, Fit, IndirectObject, NameObject

from octavo_documents.flow import INWARDS


class Place(NamedTuple):
    page: int
    """As printed: from 1, after the front matter."""
    points_down: float


class Bookmark(NamedTuple):
    level: int
    title: str
    anchor: str


def bind(
    front: bytes, parts: Iterable[bytes], places: Mapping[str, Place], bookmarks: Iterable[Bookmark], out: BinaryIO
) -> None:
    book = PdfWriter(clone_from=io.BytesIO(front), keep_initial_header=True)  # it has the title and the language
    front_pages = len(book.pages)
    for part in parts:
        for page in PdfReader(io.BytesIO(part)).pages:
            book.add_page(page)
    pages = list(book.pages)
    book.set_page_label(0, front_pages - 1, PageLabelStyle.LOWERCASE_ROMAN)
    book.set_page_label(front_pages, len(pages) - 1, PageLabelStyle.DECIMAL)

    def view(anchor: str) -> tuple[IndirectObject, Fit]:
        page = pages[front_pages + places[anchor].page - 1]
        assert page.indirect_reference is not None
        line_above = min(0, 14 - places[anchor].points_down)  # an anchor stands on its line's baseline
        return page.indirect_reference, Fit.xyz(0, page.mediabox.top + line_above)

    for link in (annotation.get_object() for page in pages for annotation in page.annotations or ()):
        if "/A" in link and (address := link["/A"].get("/URI", "")).startswith(INWARDS):
            target, fit = view(address.removeprefix(INWARDS))
            link[NameObject("/Dest")] = ArrayObject([target, fit.fit_type, *fit.fit_args])
            del link["/A"]

    above: list[tuple[int, IndirectObject]] = []
    for level, title, anchor in bookmarks:
        above = [entry for entry in above if entry[0] < level]
        target, fit = view(anchor)
        parent = above[-1][1] if above else None
        above.append((level, book.add_outline_item(title=title, page_number=target, parent=parent, fit=fit)))
    book.write(out)
