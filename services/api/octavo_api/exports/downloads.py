"""The book as a file: translated so far."""

from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.editions import store as edition_store
from octavo_api.editions.schemas import Trim
from octavo_api.exports import renderings
from octavo_api.exports.renderings import Rendering
from octavo_api.exports.responses import RenderedFile, file_name
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem
from octavo_documents.model import FORMATS, MEDIA_TYPES, OWN_FORMATS, unknown_format

_FORMATS = f"{', '.join(FORMATS)}; or {', '.join(OWN_FORMATS)} for a book that came as that. Default: the source's own."
_MOST_LISTED = 200
Layout = Literal["original", "reflowed"]


def require_pdf(book: Book) -> None:
    books.require_pages(book)
    if book.format != "pdf":
        raise Problem(422, "no_layout", f"Only a book that came as a PDF has its own pages. This one is {book.format}.")


async def written(
    api: Api,
    book: Book,
    format: str | None,
    *,
    bilingual: bool = False,
    layout: Layout | None = None,
    trim: str | None = None,
) -> Rendering:
    if layout == "original":
        require_pdf(book)
    if format and format not in MEDIA_TYPES:
        raise Problem(422, (unknown := unknown_format()).code, unknown.message)
    if trim and (layout == "original" or format not in (None, "pdf")):
        raise Problem(
            422, "no_trim", "A `trim` gives a PDF that is set anew for print. Ask for no other format or layout."
        )
    edition = await api.run(edition_store.load, book)
    return await renderings.of_book(
        api,
        book,
        "write",
        name=book.file_name,
        # A PDF that is asked for by name is refused if there is no font for it, and otherwise comes as an EPUB.
        format=None if trim or (layout == "original" and format == "pdf") else format or _own(book),
        bilingual=bilingual,
        layout=layout if layout == "original" else None,
        trim=trim,
        publication=asdict(edition.publication(bilingual=bilingual)),
        cover_version=edition.cover and edition.cover.version,
    )


def _own(book: Book) -> str | None:
    """So that a download that names the book's own format shares its file with one that names none."""
    return book.format if book.format in MEDIA_TYPES and book.format != "pdf" else None


@requires(Permission.READ)
async def download_book(
    api: Context,
    actor: Caller,
    book: OwnBook,
    format: Annotated[str | None, Query(description=_FORMATS)] = None,
    bilingual: bool = False,
    layout: Annotated[Layout | None, Query(description="For a PDF: its own pages, or set anew (the default).")] = None,
    trim: Annotated[Trim | None, Query(description="A PDF for print, of this size in inches.")] = None,
) -> Response:
    """The book with every page translated so far, and the rest in the source language.

    `Octavo-Left-Out` counts by kind what the format could not carry, as in `own_format=4, dropped_picture=2`.
    `Octavo-Continued-Pages` lists the first 200 pages of an original layout whose text goes on in pages added at the end.
    `Octavo-Print-Pages` is the page count of a PDF for print.
    """
    file = await written(api, book, (format and format.lower()) or None, bilingual=bilingual, layout=layout, trim=trim)
    result = file.result
    headers = {"Octavo-Untranslated-Pages": str(result["untranslated"])}
    if result["left_out"]:
        headers["Octavo-Left-Out"] = ", ".join(f"{lost['kind']}={lost['count']}" for lost in result["left_out"])
    if result["fit"] and result["fit"]["continued_pages"]:
        headers["Octavo-Continued-Pages"] = ", ".join(map(str, result["fit"]["continued_pages"][:_MOST_LISTED]))
    if result["printed"]:
        headers["Octavo-Print-Pages"] = str(result["printed"]["pages"])
    name = file_name(book, f"{trim or ''}.{result['extension']}")
    return RenderedFile(api, file, result["media_type"], name, headers)
