"""A book's life: upload, choose, start, steer, delete."""

from fastapi import Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book, Deleted, Retry, Selection, Start
from octavo_api.books.service import OwnBook
from octavo_api.notes import approval
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Listing, Paging
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import (
    CancelBook,
    DeleteBook,
    PauseBook,
    ProcessBook,
    RetryBook,
    SelectPages,
)


@requires(Permission.READ)
async def list_books(api: Context, actor: Caller, window: Paging) -> Listing[Book]:
    """Newest first."""
    return await api.run(books.newest_first, actor, window, api.default_tier)


@requires(Permission.SPEND)
async def delete_book(api: Context, actor: Caller, book: OwnBook, response: Response) -> Book:
    """Stop all work, and remove the book's text and files. Its charges stay on the statement."""
    command_id = derived_id(book.id, "delete")

    def forget(tx: Transaction) -> None:
        tx.execute("DELETE FROM uploads WHERE id = %(id)s", id=book.id)
        commands.send(tx, DeleteBook(), book.id, book.workspace_id, command_id)

    await api.run(forget)
    if not await commands.outcome(api, DeleteBook(), book.id, command_id):
        response.status_code = 202
    nothing = dict.fromkeys(("blocked_on", "waiting_on", "next_action", "active_job", "seconds_left"))
    return book.model_copy(update={"state": "deleted", "message": "The book is deleted.", **nothing})


def _numbers(tx: Transaction, book: Book, selection: Selection) -> list[int]:
    chosen = bytearray(book.pages.total + 1)
    ends: dict[int, int] = {}
    for item in set(selection.pages):
        first, last = (item, item) if isinstance(item, int) else (int(item.split("-")[0]), int(item.split("-")[-1]))
        if not 1 <= first <= last <= book.pages.total:
            raise Problem(422, "no_such_page", f"There is no page {item}: this book has pages 1 to {book.pages.total}.")
        ends[first] = max(last, ends.get(first, 0))
    reach = 0
    for number in range(1, len(chosen)):
        reach = max(reach, ends.get(number, 0))
        chosen[number] = number <= reach
    if wanted := set(selection.chapters):
        query = "SELECT number, chapter FROM pipeline.pages_view WHERE book_id = %(id)s AND chapter = ANY(%(chapters)s)"
        rows = tx.all(query, id=book.id, chapters=list(wanted))
        if missing := wanted - {row.chapter for row in rows}:
            raise Problem(
                422, "no_such_chapter", f"There is no chapter {min(missing)}. See /v1/books/{book.id}/chapters."
            )
        for row in rows:
            chosen[row.number] = 1
    if not any(chosen):
        raise Problem(
            422, "empty_selection", "Select at least one page or chapter. To stop the book, pause or cancel it."
        )
    return [number for number, included in enumerate(chosen) if included]


@requires(Permission.SPEND)
async def select_pages(
    api: Context, actor: Caller, book: OwnBook, selection: Selection, repeats: Idempotency, response: Response
) -> Book:
    """Translate only these. The others are excluded and cost nothing; pages already translated stay so."""
    books.require_pages(book)
    async with api.turns.of(book.workspace_id):
        numbers = await api.run(_numbers, book, selection)
    return await books.command(api, repeats, response, book, SelectPages(numbers))


@requires(Permission.SPEND)
async def process_book(
    api: Context, actor: Caller, book: OwnBook, repeats: Idempotency, response: Response, start: Start | None = None
) -> Book:
    """Start translating. While a job is open, this gives that job."""
    books.require_pages(book)
    start = start or Start()
    await approval.before_start(api, book, review=start.review_notes)
    return await books.command(api, repeats, response, book, ProcessBook(start.auto_advance, start.batch_size))


@requires(Permission.SPEND)
async def pause_book(api: Context, actor: Caller, book: OwnBook, repeats: Idempotency, response: Response) -> Book:
    """Close the job and free its hold. `process` goes on from there."""
    return await books.command(api, repeats, response, book, PauseBook())


@requires(Permission.SPEND)
async def cancel_book(api: Context, actor: Caller, book: OwnBook, repeats: Idempotency, response: Response) -> Book:
    """Stop for good. The pages that were paid for can still be downloaded."""
    return await books.command(api, repeats, response, book, CancelBook())


@requires(Permission.SPEND)
async def retry_book(
    api: Context, actor: Caller, book: OwnBook, repeats: Idempotency, response: Response, retry: Retry | None = None
) -> Book:
    """Try now the pages that are backing off."""
    return await books.command(api, repeats, response, book, RetryBook(bool(retry and retry.reset_attempts)))


_REJECTED = """SELECT id FROM uploads u JOIN pipeline.books_view b USING (id)
               WHERE b.workspace_id = %(workspace)s AND b.state = 'rejected'"""


def count_rejected(tx: Transaction, workspace_id: str) -> int:
    return int(tx.value(f"SELECT count(*) FROM ({_REJECTED}) rejected", workspace=workspace_id))


@requires(Permission.ADD_BOOKS)
async def delete_rejected_books(api: Context, actor: Caller) -> Deleted:
    """Delete every book that is `rejected`. None of them was charged, or has a translation."""

    def delete(tx: Transaction) -> Deleted:
        ids = tx.values(f"DELETE FROM uploads WHERE id IN ({_REJECTED}) RETURNING id", workspace=actor.workspace_id)
        for book_id in ids:
            commands.send(tx, DeleteBook(), book_id, actor.workspace_id, derived_id(book_id, "delete"))
        return Deleted(deleted=len(ids))

    return await api.run(delete)
