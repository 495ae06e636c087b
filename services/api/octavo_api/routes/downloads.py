"""The book as a file: translated so far, or as XLIFF for an editor's own tools."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

import octavo_blobs
import octavo_documents
from octavo_api import books
from octavo_api.books import Book, OwnBook
from octavo_api.context import Api, Context
from octavo_api.idempotency import Idempotency, Repeats
from octavo_api.problems import Problem, not_found
from octavo_api.routes.books import ACCEPTED
from octavo_api.routes.pages import check_correction
from octavo_database import Row, Transaction
from octavo_documents.model import UNPLACED
from octavo_messaging.messages.book_commands import CorrectPages
from octavo_translation import xliff

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1/books/{book_id}", tags=["Files"])
XLIFF = "application/xliff+xml"
_BINARY = {"schema": {"type": "string", "format": "binary"}}


class _TemporaryFile(FileResponse):
    folder: TemporaryDirectory[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.folder:  # gone even if the client hangs up
            await super().__call__(scope, receive, send)


def _texts(tx: Transaction, book: Book) -> Sequence[Row]:
    query = "SELECT number, source, translation, kept FROM pipeline.pages_view WHERE book_id = %(id)s ORDER BY number"
    if not (pages := tx.all(query, id=book.id)):
        raise not_found("book")
    return pages


def _name(book: Book, extension: str) -> str:
    return f"{PurePath(book.file_name).stem}.{book.target_language}.{extension.lstrip('.')}"


def _write(
    api: Api, book: Book, pages: Sequence[Row], out: Path, format: str | None, bilingual: bool
) -> octavo_documents.Written:
    assert book.source_language is not None
    with ExitStack() as stack:
        source, notes = stack.enter_context(api.blobs.fetch(f"books/{book.id}/source")), None
        with suppress(octavo_blobs.Missing):
            notes = stack.enter_context(api.blobs.fetch(f"books/{book.id}/notes"))
        return octavo_documents.write(
            source,
            out,
            name=book.file_name,
            source_language=book.source_language,
            target_language=book.target_language,
            pages=[(page.source, page.translation) for page in pages],
            format=format,
            bilingual=bilingual,
            notes=notes,
        )


@router.get("/download", response_class=FileResponse, responses={200: {"content": {"*/*": _BINARY}}})
async def download_book(
    api: Context,
    book: OwnBook,
    format: Annotated[
        str | None, Query(description=f"{', '.join(octavo_documents.FORMATS)}; else the source's own.")
    ] = None,
    bilingual: bool = False,
) -> Response:
    """The book with every page translated so far, and the rest in the source language."""
    books.require_pages(book)
    async with api.exports:
        pages = await api.run(_texts, book)
        with ExitStack() as stack:
            folder = TemporaryDirectory(prefix="octavo-")
            out = Path(stack.enter_context(folder)) / "book"
            try:
                written = await asyncio.to_thread(
                    _write, api, book, pages, out, (format and format.lower()) or None, bilingual
                )
            except octavo_documents.Unreadable as problem:
                if problem.code == UNPLACED:
                    log.error("Translated text has no place in its file", extra={"book_id": book.id})
                raise Problem(500 if problem.code == UNPLACED else 422, problem.code, problem.message) from None
            except octavo_blobs.Missing:
                await api.run(books.find, book.workspace_id, book.id)  # a 404, if it was deleted just now
                raise
            headers = {"Octavo-Untranslated-Pages": str(sum(page.translation is None for page in pages))}
            response = _TemporaryFile(out, 200, headers, written.media_type, filename=_name(book, written.extension))
            response.folder = folder
            stack.pop_all()
            return response


@router.get("/cover", response_class=Response, responses={200: {"content": {"image/*": _BINARY}}})
async def get_cover(api: Context, book: OwnBook) -> Response:
    """If `has_cover`."""
    query = "SELECT cover, cover_type FROM pipeline.details_view WHERE book_id = %(id)s AND cover IS NOT NULL"
    if not (row := await api.run(lambda tx: tx.first(query, id=book.id))):
        raise not_found("cover")
    # It is the user's file, and an SVG could hold a script.
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "private, max-age=3600"}
    return Response(row.cover, headers=headers, media_type=row.cover_type)


@router.get("/xliff", response_class=Response, responses={200: {"content": {XLIFF: _BINARY}}})
async def export_xliff(api: Context, book: OwnBook) -> Response:
    """Source and translation as XLIFF 2."""
    books.require_pages(book)
    assert book.source_language is not None
    pages = [(page.number, page.source, page.translation) for page in await api.run(_texts, book)]
    content = await asyncio.to_thread(
        xliff.export,
        book_id=book.id,
        source_language=book.source_language,
        target_language=book.target_language,
        pages=pages,
    )
    disposition = f"attachment; filename*=utf-8''{quote(_name(book, 'xlf'))}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type=XLIFF)


def _corrections(book: Book, pages: Sequence[Row], data: bytes) -> dict[str, list[str]]:
    try:
        edited = xliff.read(data, book_id=book.id)
    except xliff.BadXliff as error:
        raise Problem(422, "bad_xliff", str(error)) from None
    corrections = {}
    for number, targets in edited.items():
        if not 1 <= number <= len(pages) or not targets.keys() <= set(range(len(pages[number - 1].source))):
            raise Problem(
                422, "bad_xliff", f"Page {number} is not as in this book. Export it again, and edit that file."
            )
        page = pages[number - 1]
        present = page.translation or page.kept or [None] * len(page.source)
        merged = [targets.get(index, segment) for index, segment in enumerate(present)]
        if merged != present:
            if None in merged:
                raise Problem(
                    422, "bad_xliff", f"Page {number} is translated only in part. Fill in all its targets, or none."
                )
            check_correction(number, page.source, merged)
            corrections[str(number)] = merged
    return corrections


@router.put(
    "/xliff", responses=ACCEPTED, openapi_extra={"requestBody": {"required": True, "content": {XLIFF: _BINARY}}}
)
async def import_xliff(api: Context, book: OwnBook, repeats: Idempotency, request: Request, response: Response) -> Book:
    """Store every page that differs from ours as a correction by hand: all of them, or none if one is faulty."""
    return await correct_from_xliff(api, book, await request.body(), repeats, response)


async def correct_from_xliff(api: Api, book: Book, data: bytes, repeats: Repeats, response: Response) -> Book:
    books.require_pages(book)
    corrections = await asyncio.to_thread(_corrections, book, await api.run(_texts, book), data)
    if not corrections:
        return book
    return await books.command(api, repeats, response, book, CorrectPages(sorted(map(int, corrections))), corrections)
