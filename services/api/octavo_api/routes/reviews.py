"""What the edit and check steps did to a page, for its proofreader."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from octavo_api import turns
from octavo_api.books import Book, OwnBook
from octavo_api.context import Context
from octavo_api.domain import differences, doubts
from octavo_api.problems import Problem, not_found
from octavo_api.shapes import Resource
from octavo_database import Row, Transaction
from octavo_segments import plain

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Pages"])


class Words(Resource):
    change: differences.Change
    text: str = Field(examples=["Sie war "])


class Edit(Resource):
    segment: int
    """The paragraph's index, from 0."""
    before: str = Field(examples=["Sie war <m1>sehr</m1> schläfrig."])
    after: str = Field(examples=["Sie war <m1>sehr</m1> müde."])
    """As the edit step left it. A person may have changed it since."""
    difference: list[Words]
    """Word by word, as plain text."""


class PageReview(Resource):
    doubts: list[doubts.Doubt]
    edits: list[Edit]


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


@router.get("/pages/{number}/review")
async def get_page_review(api: Context, book: OwnBook, number: int) -> PageReview:
    """The check's doubts about its paragraphs, and what the edit changed. Both are empty in a tier without those steps."""
    if not (row := await api.run(_read, book, number)):
        raise not_found("page")
    edits = await turns.in_thread(_edits, row.edits) if row.edits else []
    return PageReview(doubts=doubts.of_page(row.doubts or (), row.hand_segments), edits=edits)
