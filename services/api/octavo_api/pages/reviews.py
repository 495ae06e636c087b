"""What the edit and check steps did to a page, for its proofreader."""

from typing import Any

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.pages.domain import differences, doubts
from octavo_api.pages.schemas import Edit, PageReview, Words
from octavo_api.web import turns
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem, not_found
from octavo_database import Row, Transaction
from octavo_segments import plain


def _read(tx: Transaction, book: Book, number: int) -> Row:
    return 0 < number <= book.pages.total and tx.first(
        """SELECT hand_segments, edits, doubts
           FROM pipeline.hand_segments_view LEFT JOIN pipeline.page_reviews_view USING (book_id, number)
           WHERE book_id = %(id)s AND number = %(number)s""",
        id=book.id,
        number=number,
    )


def require_doubts(tx: Transaction, book: Book, number: int, indexes: list[int]) -> None:
    row = _read(tx, book, number)
    doubted = {it.segment for it in doubts.of_page(row.doubts or (), ())} if row else set()
    if others := set(indexes) - doubted:
        detail = (
            f"Page {number} has no doubt about paragraph {min(others) + 1}. Read its doubts again. Nothing was saved."
        )
        raise Problem(422, "no_such_doubt", detail)


def _edits(stored: list[dict[str, Any]]) -> list[Edit]:
    return [
        Edit(
            segment=it["segment"] - 1,
            before=it["before"],
            after=it["after"],
            difference=[Words(**vars(run)) for run in differences.words(plain(it["before"]), plain(it["after"]))],
        )
        for it in stored
    ]


@requires(Permission.READ)
async def get_page_review(api: Context, actor: Caller, book: OwnBook, number: int) -> PageReview:
    """The check's doubts about its paragraphs, and what the edit changed. Both are empty in a tier without those steps."""
    if not (row := await api.run(_read, book, number)):
        raise not_found("page")
    edits = await turns.in_thread(_edits, row.edits) if row.edits else []
    return PageReview(doubts=doubts.of_page(row.doubts or (), row.hand_segments), edits=edits)
