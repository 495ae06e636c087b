"""Who changed a page and when, and the way back to an earlier translation."""

from collections.abc import Sequence

from fastapi import Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.history.schemas import PageVersion, ParagraphChange, Restore
from octavo_api.pages import service as pages
from octavo_api.pages.domain import differences
from octavo_api.pages.schemas import Correction, PageText, Words
from octavo_api.web import turns
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing
from octavo_api.web.versions import IfMatch
from octavo_database import Row, Transaction
from octavo_segments import plain
from octavo_segments.versions import version


def read_versions(tx: Transaction, book: Book, number: int, most: int | None = None) -> Sequence[Row]:
    """Newest first."""
    if not 0 < number <= book.pages.total:
        raise not_found("page")
    query = """SELECT segments, author, cause, written_at FROM pipeline.page_history_view
               WHERE book_id = %(id)s AND number = %(number)s ORDER BY position DESC NULLS FIRST LIMIT %(most)s"""
    return tx.all(query, id=book.id, number=number, most=most)


def _changes(before: Sequence[str], after: Sequence[str]) -> list[ParagraphChange]:
    return [
        ParagraphChange(
            segment=index, difference=[Words(**vars(it)) for it in differences.words(plain(old), plain(new))]
        )
        for index, (old, new) in enumerate(zip(before, after, strict=True))
        if old != new
    ]


def _history(book: Book, rows: Sequence[Row]) -> list[PageVersion]:
    return [
        PageVersion(
            version=version(row.segments),
            time=row.written_at or book.created_at,
            author=row.author or ("Somebody" if row.cause == "correction" else "Octavo"),
            cause=row.cause,
            translation=row.segments,
            changes=_changes(earlier.segments, row.segments),
        )
        for row, earlier in zip(rows, [*rows[1:], *rows[-1:]], strict=True)
    ]


@requires(Permission.READ)
async def get_page_history(api: Context, actor: Caller, book: OwnBook, number: int) -> Listing[PageVersion]:
    """Its present translation and the 50 before it, newest first."""
    rows = await api.run(read_versions, book, number)
    return Listing(items=await turns.in_thread(_history, book, rows), next_cursor=None)


@requires(Permission.CORRECT)
async def restore_page(
    api: Context,
    actor: Caller,
    book: OwnBook,
    number: int,
    restore: Restore,
    repeats: Idempotency,
    response: Response,
    seen: IfMatch = None,
) -> PageText:
    """Save an earlier translation as a correction. With `If-Match`, changes made since you looked are kept."""
    rows = await api.run(read_versions, book, number)
    if not (earlier := next((row.segments for row in rows if version(row.segments) == restore.version), None)):
        raise Problem(422, "no_such_version", f"The history of page {number} has no such version. Read it again.")
    return await pages.correct_page(api, actor, book, number, Correction(translation=earlier), repeats, response, seen)
