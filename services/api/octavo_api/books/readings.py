"""How a book's file was read, and reading it again in another way."""

import asyncio
import shutil
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Response

import octavo_blobs
import octavo_documents
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books import uploads
from octavo_api.books.schemas import Book, LeftOut, Place, ReadAgain, Reading
from octavo_api.books.service import OwnBook
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import Problem, not_found
from octavo_database import Transaction
from octavo_documents import Report
from octavo_documents.omissions import KINDS, Finding, count_words, first_lines, summarised
from octavo_segments import plain


async def of(api: Api, book: Book) -> Reading:
    books.require_pages(book)
    return await stored(api, book) or _reading(await _compared_with_today(api, book))


async def stored(api: Api, book: Book) -> Reading | None:
    row = await api.look_up("SELECT report FROM pipeline.reports_view WHERE book_id = %(id)s", id=book.id)
    return _reading(Report.from_json(row.report)) if row else None


def _reading(report: Report) -> Reading:
    left_out = [
        LeftOut(
            **asdict(omission) | {"places": [Place(where=where, text=text) for where, text in omission.places]},
            **KINDS[omission.kind]._asdict(),
        )
        for omission in report.left_out
        if omission.kind in KINDS  # a later release may have imported it
    ]
    offered = any(omission.kind == "missed" for omission in left_out)
    shown = {name: value for name, value in asdict(report).items() if name in Reading.model_fields}
    return Reading.model_validate(shown | {"left_out": left_out, "revision_offered": offered})


def _sources(tx: Transaction, book: Book) -> list[str]:
    rows = tx.all("SELECT source FROM pipeline.pages_view WHERE book_id = %(id)s ORDER BY number", id=book.id)
    return [plain(segment) for row in rows for segment in row.source]


async def _compared_with_today(api: Api, book: Book) -> Report:
    """A book from before there were reports is read now, and nothing is stored."""
    async with api.export_turns.of(book.workspace_id), api.exports:
        texts = await api.run(_sources, book)
        try:
            today = await asyncio.to_thread(_read, api, book)
        except octavo_documents.Unreadable as problem:
            raise Problem(422, problem.code, problem.message) from None
        except octavo_blobs.Missing:
            raise not_found("book") from None
    assert today.report
    known = set(texts)
    missed = (
        Finding("missed", f"In “{today.chapters[page.chapter - 1][:60]}”", text)
        for page in today.pages
        for text in map(plain, page.segments)
        if text not in known
    )
    return replace(
        today.report,
        words=sum(map(count_words, texts)),
        first_lines=first_lines(texts),
        encoding=None,
        encoding_doubtful=False,
        left_out=summarised(missed) + today.report.left_out,
    )


def _read(api: Api, book: Book) -> octavo_documents.Document:
    with TemporaryDirectory(prefix="octavo-") as folder, api.blobs.fetch(f"books/{book.file_id}/source") as source:
        notes = Path(folder, "notes")
        with suppress(octavo_blobs.Missing), api.blobs.fetch(f"books/{book.id}/notes") as kept:
            shutil.copyfile(kept, notes)  # it spares OCR, and a copy since reading writes to it
        return octavo_documents.read(source, name=book.file_name, language=book.source_language, notes=notes)


@requires(Permission.ADD_BOOKS)
async def again(
    api: Api, actor: Actor, repeats: Repeats, book: Book, encoding: str | None, include: list[str] | None
) -> tuple[Book, bool]:
    """The same file as a revised edition, and whether that is new. Paragraphs that are translated already are free.

    An option that is None stays as it was.
    """
    books.require_pages(book)
    if before := await stored(api, book):
        encoding = before.encoding if encoding is None and before.encoding_named else encoding
        include = before.include if include is None else include
    # A language that was only detected may have been detected in wrong letters.
    query = (
        "SELECT u.source_language, w.tier FROM uploads u JOIN pipeline.book_work_view w USING (id) WHERE id = %(id)s"
    )
    if not (given := await api.look_up(query, id=book.id)):
        raise not_found("book")
    with ExitStack() as stack:
        try:
            path = await asyncio.to_thread(stack.enter_context, api.blobs.fetch(f"books/{book.file_id}/source"))
        except octavo_blobs.Missing:
            raise not_found("book") from None
        upload = uploads.Upload(
            stack.enter_context(path.open("rb")),
            book.file_name,
            book.target_language,
            given.source_language,
            previous_book_id=book.id,
            tier=given.tier,
            encoding=encoding,
            include=include or (),
        )
        return await uploads.accept(api, actor, repeats, upload)


@requires(Permission.READ)
async def get_reading(api: Context, actor: Caller, book: OwnBook) -> Reading:
    """The book's first lines as they were read, and whatever will not be translated: what, where and why."""
    return await of(api, book)


@requires(Permission.ADD_BOOKS)
async def read_again(
    api: Context, actor: Caller, book: OwnBook, repeats: Idempotency, response: Response, body: ReadAgain | None = None
) -> Book:
    """Read the same file with today's reader, as a new book. It is a revised edition: what is translated is free."""
    body = body or ReadAgain(encoding=None, include=None)
    revised, created = await again(api, actor, repeats, book, body.encoding, body.include)
    if revised.state == "importing":
        books.on_its_way(response, revised.id)
    elif not created:
        response.status_code = 200
    return revised
