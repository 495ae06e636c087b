"""Reading, correcting and redoing pages."""

import math
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field, StrictBool

import octavo_segments
from octavo_api import books
from octavo_api.books import Book, OwnBook
from octavo_api.context import Context
from octavo_api.idempotency import Idempotency
from octavo_api.problems import Problem, not_found
from octavo_api.routes.books import ACCEPTED
from octavo_api.shapes import NUMBER, Body, Listing, Money, Paging, Resource, Text
from octavo_database import Row, Transaction
from octavo_messaging.messages.book_commands import CorrectPages, RedoPage
from octavo_translation import gate

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Pages"])
PageState = Literal["pending", "processing", "translated", "excluded", "failed"]

_REASONS = gate.REASONS | {
    "worker_failed": "The translating worker reported an error.",
    "job_cancelled": "The GPU provider cancelled the job.",
    "job_timed_out": "The job ran out of time.",
    "job_vanished": "The GPU provider lost the job while it ran.",
    "job_lost": "The GPU provider lost the job several times.",
    "page_too_large": "The page, with its glossary, is too large to send.",
    "internal_error": "A fault on our side.",
}


class Page(Resource):
    number: int
    chapter: int
    state: PageState
    attempts: int
    """How many have failed."""
    characters: int
    price: Money
    error: str | None
    flags: list[str]
    """Why a proofreader should look at it."""
    by_hand: bool


class PageText(Page):
    source: list[str]
    translation: list[str] | None
    redo_price: Money


class Chapter(Resource):
    number: int
    title: str
    first_page: int
    last_page: int
    translated: int
    excluded: int
    price: Money


def _page(row: Row) -> Page:
    error = row.error and _REASONS.get(row.error, row.error)
    return Page.model_validate({**row._mapping, "price": row.price_micros, "error": error})


@router.get("/pages")
async def list_pages(
    api: Context,
    book: OwnBook,
    window: Paging,
    state: PageState | None = None,
    chapter: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
    flag: Annotated[Text | None, Query(description=f"`any`, or one of: {', '.join(gate.FLAGS)}.")] = None,
) -> Listing[Page]:
    """In reading order, without their text."""
    if flag and flag != "any" and flag not in gate.FLAGS:
        raise Problem(422, "unknown_flag", f"There is no such flag. Use `any`, or one of: {', '.join(gate.FLAGS)}.")
    (after,) = window.after(NUMBER, (0,))
    query = """SELECT number, chapter, state, attempts, characters, price_micros, error, flags, by_hand FROM pipeline.pages_view
               WHERE book_id = %(id)s AND number > %(after)s AND state = coalesce(%(state)s, state)
                 AND chapter = coalesce(%(chapter)s, chapter)
                 AND (%(flag)s::text IS NULL OR %(flag)s = ANY(flags) OR %(flag)s = 'any' AND flags <> '{}')
               ORDER BY number LIMIT %(limit)s"""
    values = {"id": book.id, "after": after, "state": state, "chapter": chapter, "flag": flag or None}
    rows = await api.run(lambda tx: tx.all(query, limit=window.limit + 1, **values))
    return window.listing(rows, _page, lambda row: (row.number,))


@router.get("/chapters")
async def list_chapters(api: Context, book: OwnBook) -> Listing[Chapter]:
    """All of them, each with its pages and their price."""

    def read(tx: Transaction) -> list[Chapter]:
        titles = tx.value("SELECT chapters FROM pipeline.details_view WHERE book_id = %(id)s", id=book.id)
        rows = tx.all(
            """SELECT chapter AS number, min(number) AS first_page, max(number) AS last_page, sum(price_micros)::bigint AS price,
                      count(*) FILTER (WHERE state = 'translated') AS translated,
                      count(*) FILTER (WHERE state = 'excluded') AS excluded
               FROM pipeline.pages_view WHERE book_id = %(id)s GROUP BY chapter ORDER BY chapter""",
            id=book.id,
        )
        return [Chapter(**row._mapping, title=titles[row.number - 1]) for row in rows]

    return Listing(items=await api.run(read) if book.pages.total else [], next_cursor=None)


def read_page(tx: Transaction, book: Book, number: int) -> PageText:
    row = 0 < number <= book.pages.total and tx.first(
        """SELECT p.*, (SELECT character_price_micros FROM pipeline.books_view WHERE id = book_id)
           FROM pipeline.pages_view p WHERE book_id = %(id)s AND number = %(number)s""",
        id=book.id,
        number=number,
    )
    if not row:
        raise not_found("page")
    redo_price = math.ceil(row.all_characters * row.character_price_micros)
    return PageText(**dict(_page(row)), source=row.source, translation=row.translation, redo_price=redo_price)


@router.get("/pages/{number}")
async def get_page(api: Context, book: OwnBook, number: int) -> PageText:
    """Its source and its translation, segment by segment."""
    return await api.run(read_page, book, number)


def check_correction(number: int, source: list[str], translation: list[str]) -> None:
    if len(translation) != len(source):
        detail = (
            f"Page {number} has {len(source)} segments, and this has {len(translation)}. Send one for each, in order."
        )
        raise Problem(422, "bad_correction", detail)
    for index, (original, segment) in enumerate(zip(source, translation, strict=True), 1):
        fault = octavo_segments.fault(original, segment)
        if not octavo_segments.plain(segment).strip():
            fault = "it is empty"
        if fault:
            raise Problem(
                422, "bad_correction", f"Segment {index} of page {number} cannot be stored: {fault}. Mend it."
            )


class Correction(Body):
    translation: list[Text] = Field(examples=[["Sie war <m1>sehr</m1> müde."]])


@router.put("/pages/{number}", responses={202: {"model": PageText, "description": "Accepted, and not yet stored."}})
async def correct_page(
    api: Context, book: OwnBook, number: int, correction: Correction, repeats: Idempotency, response: Response
) -> PageText:
    """Write the page's translation by hand. It is free, and nothing overwrites it."""
    page = await api.run(read_page, book, number)
    check_correction(number, page.source, correction.translation)
    await books.command(api, repeats, response, book, CorrectPages([number]), {str(number): correction.translation})
    if response.status_code == 202:
        return page.model_copy(update={"translation": correction.translation})
    return await api.run(read_page, book, number)


class Redo(Body):
    note: Annotated[Text, Field(max_length=2000)] | None = None
    """What the model should do differently."""
    discard_correction: StrictBool = False
    """Needed for a page that was corrected by hand."""


@router.post("/pages/{number}/redo", responses=ACCEPTED)
async def redo_page(
    api: Context, book: OwnBook, number: int, repeats: Idempotency, response: Response, redo: Redo | None = None
) -> Book:
    """Translate the page again, for its `redo_price`. Its present translation stays until the new one is accepted."""
    await api.run(read_page, book, number)
    redo = redo or Redo()
    return await books.command(
        api, repeats, response, book, RedoPage(number, redo.discard_correction), {"note": redo.note}
    )
