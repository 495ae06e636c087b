"""Redoing one paragraph, and choosing between its old translation and the new."""

from typing import Annotated

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.comments.store import lock
from octavo_api.pages import service as pages
from octavo_api.pages.schemas import Correction
from octavo_api.review.schemas import Alternative, Choice, ParagraphRedo
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import RETRY_SOON, Problem, not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_api.web.versions import IfMatch
from octavo_database import Row, Transaction
from octavo_messaging.messages.book_commands import RedoParagraph
from octavo_segments import plain

ALL = """
    SELECT a.*, number AS page, choice, CASE
        WHEN choice IS NOT NULL THEN 'chosen' WHEN new IS NOT NULL THEN 'offered'
        WHEN pending AND (SELECT state NOT IN ('cancelling', 'cancelled') FROM pipeline.books_view WHERE id = a.book_id)
        THEN 'pending' ELSE 'dropped' END AS state
    FROM pipeline.alternatives_view a LEFT JOIN choices c ON (c.book_id, c.alternative_id) = (a.book_id, a.id)
    WHERE a.book_id = %(book)s"""


def _shown(row: Row) -> Alternative:
    return Alternative(**row._mapping)


def on_pages(tx: Transaction, book: Book, first: int, last: int) -> list[Alternative]:
    query = f"{ALL} AND number BETWEEN %(first)s AND %(last)s ORDER BY created_at"
    return [_shown(row) for row in tx.all(query, book=book.id, first=first, last=last)]


def _read(tx: Transaction, book: Book, alternative_id: str) -> Alternative:
    if not (row := tx.first(f"{ALL} AND a.id = %(id)s", book=book.id, id=identifier(alternative_id, "alternative"))):
        raise not_found("alternative")
    return _shown(row)


@requires(Permission.SPEND)
async def redo_paragraph(
    api: Context,
    actor: Caller,
    book: OwnBook,
    number: int,
    segment: int,
    repeats: Idempotency,
    response: Response,
    redo: ParagraphRedo | None = None,
) -> Book:
    """Translate one paragraph again, for its `redo_price`. The result is an alternative: the page keeps its text."""
    page = await api.run(pages.read_page, book, number)
    if not 0 <= segment < len(page.source):
        raise not_found("paragraph")
    command = RedoParagraph(number, segment, len(plain(page.source[segment])))
    return await books.command(api, repeats, response, book, command, {"note": redo and redo.note})


@requires(Permission.READ)
async def list_alternatives(
    api: Context,
    actor: Caller,
    book: OwnBook,
    window: Paging,
    page: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> Listing[Alternative]:
    """Each redo of a paragraph, newest first."""
    query = f"{ALL} AND number = coalesce(%(page)s, number)"
    return await api.run(window.by_time, query, _shown, book=book.id, page=page)


@requires(Permission.CORRECT)
async def choose_alternative(
    api: Context, actor: Caller, book: OwnBook, alternative_id: str, choice: Choice, seen: IfMatch = None
) -> Alternative:
    """Free, and can be changed. `new` corrects the paragraph, and `old` undoes that. `If-Match` is the page's version."""
    it = await api.run(_read, book, alternative_id)
    if it.new is None:
        remedy = "Wait until it is offered" if it.state == "pending" else "It cost nothing. Redo the paragraph again"
        raise Problem(409, "no_alternative", f"This redo has no new text to choose. {remedy}.")
    page = await api.run(pages.read_page, book, it.page)
    present = page.segments[it.segment]
    wanted = it.new if choice.use == "new" else it.old if present == it.new else present
    if wanted != present:
        # The edit is made from what the caller saw, so that it conflicts only with a change to this same paragraph.
        base = await api.run(pages.segments_at, book, page, seen or page.version)
        text = [wanted if index == it.segment else other for index, other in enumerate(base or page.segments)]
        correction, outcome = Correction.model_validate({"translation": text}), Response()
        await pages.correct_page(api, actor, book, it.page, correction, Repeats(api, ""), outcome, seen or page.version)
        if outcome.status_code == 202:
            detail = "Saving is taking longer than usual. Choose again in a moment, to be sure."
            raise Problem(503, "unconfirmed_save", detail, RETRY_SOON)

    def record(tx: Transaction) -> Alternative:
        lock(tx, book.id)
        row = {"book_id": book.id, "alternative_id": it.id, "choice": choice.use}
        tx.upsert("choices", "book_id, alternative_id", [row])
        return _read(tx, book, it.id)

    return await api.run(record)
