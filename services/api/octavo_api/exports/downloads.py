"""The book as a file: translated so far."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, TypeVar

from fastapi import Query, Response
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

import octavo_blobs
import octavo_documents
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem, not_found
from octavo_database import Row, Transaction
from octavo_documents.model import FORMATS, OWN_FORMATS, UNPLACED

log = logging.getLogger(__name__)
_FORMATS = f"{', '.join(FORMATS)}; or {', '.join(OWN_FORMATS)} for a book that came as that. Default: the source's own."
_MOST_LISTED = 200
T = TypeVar("T")
Layout = Literal["original", "reflowed"]
BINARY = {"schema": {"type": "string", "format": "binary"}}


class TemporaryFile(FileResponse):
    folder: TemporaryDirectory[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.folder:  # gone even if the client hangs up
            await super().__call__(scope, receive, send)


def _texts(tx: Transaction, book: Book) -> Sequence[Row]:
    query = "SELECT number, source, translation FROM pipeline.pages_view WHERE book_id = %(id)s ORDER BY number"
    if not (pages := tx.all(query, id=book.id)):
        raise not_found("book")
    return pages


def file_name(book: Book, extension: str) -> str:
    return f"{PurePath(book.file_name).stem}.{book.target_language}.{extension.lstrip('.')}"


def require_pdf(book: Book) -> None:
    books.require_pages(book)
    if book.format != "pdf":
        raise Problem(422, "no_layout", f"Only a book that came as a PDF has its own pages. This one is {book.format}.")


def _run(api: Api, book: Book, pages: Sequence[Row], job: Callable[..., T], out: Path, options: dict[str, object]) -> T:
    with ExitStack() as stack:
        source, notes = stack.enter_context(api.blobs.fetch(f"books/{book.file_id}/source")), None
        with suppress(octavo_blobs.Missing):
            notes = stack.enter_context(api.blobs.fetch(f"books/{book.id}/notes"))
        return job(
            source,
            out,
            source_language=book.source_language,
            target_language=book.target_language,
            pages=[(page.source, page.translation) for page in pages],
            notes=notes,
            **options,
        )


async def from_source(api: Api, book: Book, job: Callable[..., T], out: Path, **options: object) -> tuple[T, int]:
    """Runs a job of `octavo_documents` on the book's file and text. Also says how many pages are not translated."""
    books.require_pages(book)
    async with api.export_turns.of(book.workspace_id), api.exports:
        pages = await api.run(_texts, book)
        try:
            result = await asyncio.to_thread(_run, api, book, pages, job, out, options)
        except octavo_documents.Unreadable as problem:
            if problem.code == UNPLACED:
                log.error("Translated text has no place in its file", extra={"book_id": book.id})
            raise Problem(500 if problem.code == UNPLACED else 422, problem.code, problem.message) from None
        except octavo_blobs.Missing:
            await books.reload(api, book)  # a 404, if it was deleted just now
            raise
    return result, sum(page.translation is None for page in pages)


@requires(Permission.READ)
async def download_book(
    api: Context,
    actor: Caller,
    book: OwnBook,
    format: Annotated[str | None, Query(description=_FORMATS)] = None,
    bilingual: bool = False,
    layout: Annotated[Layout | None, Query(description="For a PDF: its own pages, or set anew (the default).")] = None,
) -> Response:
    """The book with every page translated so far, and the rest in the source language.

    `Octavo-Left-Out` counts by kind what the format could not carry, as in `own_format=4, dropped_picture=2`.
    `Octavo-Continued-Pages` lists the first 200 pages of an original layout whose text goes on in pages added at the end.
    """
    if layout == "original":
        require_pdf(book)
    with ExitStack() as stack:
        folder = TemporaryDirectory(prefix="octavo-")
        out = Path(stack.enter_context(folder)) / "book"
        options = {"format": (format and format.lower()) or None, "bilingual": bilingual, "layout": layout}
        written, untranslated = await from_source(
            api, book, octavo_documents.write, out, name=book.file_name, **options
        )
        headers = {"Octavo-Untranslated-Pages": str(untranslated)}
        if written.left_out:
            headers["Octavo-Left-Out"] = ", ".join(f"{lost.kind}={lost.count}" for lost in written.left_out)
        if written.fit and written.fit.continued_pages:
            headers["Octavo-Continued-Pages"] = ", ".join(map(str, written.fit.continued_pages[:_MOST_LISTED]))
        response = TemporaryFile(out, 200, headers, written.media_type, filename=file_name(book, written.extension))
        response.folder = folder
        stack.pop_all()
        return response


@requires(Permission.READ)
async def get_cover(api: Context, actor: Caller, book: OwnBook) -> Response:
    """If `has_cover`."""
    query = "SELECT cover, cover_type FROM pipeline.details_view WHERE book_id = %(id)s AND cover IS NOT NULL"
    if not (row := await api.run(lambda tx: tx.first(query, id=book.id))):
        raise not_found("cover")
    # It is the user's file, and an SVG could hold a script.
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "private, max-age=3600"}
    return Response(row.cover, headers=headers, media_type=row.cover_type)
