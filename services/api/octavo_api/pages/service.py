"""Reading, correcting and redoing pages."""

import math
from typing import Annotated

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.pages import reviews
from octavo_api.pages.domain import corrections
from octavo_api.pages.schemas import Chapter, Correction, Page, PageRun, PageState, PageText, Redo
from octavo_api.web import versions
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import Conflict, Problem, not_found
from octavo_api.web.shapes import NUMBER, Listing, Paging, Text
from octavo_api.web.versions import EditConflict, IfMatch
from octavo_database import Row, Transaction
from octavo_messaging.messages.book_commands import CorrectPages, EditPages, RedoPage
from octavo_segments.versions import merge_segments, version
from octavo_translation import gate

_REASONS = gate.REASONS | {
    "worker_failed": "The translating worker reported an error.",
    "job_cancelled": "The GPU provider cancelled the job.",
    "job_timed_out": "The job ran out of time.",
    "job_vanished": "The GPU provider lost the job while it ran.",
    "job_lost": "The GPU provider lost the job several times.",
    "page_too_large": "The page, with its glossary, is too large to send.",
    "internal_error": "A fault on our side.",
}


def _page(row: Row) -> Page:
    error = row.error and _REASONS.get(row.error, row.error)
    return Page.model_validate({**row._mapping, "price": row.price_micros, "error": error})


@requires(Permission.READ)
async def list_pages(
    api: Context,
    actor: Caller,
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


@requires(Permission.READ)
async def list_chapters(api: Context, actor: Caller, book: OwnBook) -> Listing[Chapter]:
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
        """SELECT p.*, h.hand_segments, (SELECT character_price_micros FROM pipeline.books_view WHERE id = book_id)
           FROM pipeline.pages_view p JOIN pipeline.hand_segments_view h USING (book_id, number)
           WHERE book_id = %(id)s AND number = %(number)s""",
        id=book.id,
        number=number,
    )
    if not row:
        raise not_found("page")
    return PageText(
        **dict(_page(row)),
        source=row.source,
        translation=row.translation,
        kept=None if row.translation else row.kept,
        hand_segments=row.hand_segments,
        version=version(row.translation or row.kept or [None] * len(row.source)),
        redo_price=math.ceil(row.all_characters * row.character_price_micros),
    )


def segments_at(tx: Transaction, book: Book, page: PageText, seen: str) -> list[str | None] | None:
    """The page's translation as it was at that version, or None if that is no longer known."""
    if seen == page.version:
        return page.segments
    earlier = tx.values(
        """SELECT segments FROM pipeline.earlier_translations_view WHERE book_id = %(id)s AND number = %(number)s
           UNION ALL SELECT kept FROM pipeline.pages_view WHERE book_id = %(id)s AND number = %(number)s AND kept IS NOT NULL""",
        id=book.id,
        number=page.number,
    )
    known: list[list[str | None]] = [*earlier, [None] * len(page.source)]
    return next((segments for segments in known if version(segments) == seen), None)


@requires(Permission.READ)
async def get_page(api: Context, actor: Caller, book: OwnBook, number: int, response: Response) -> PageText:
    """Its source and its translation, segment by segment."""
    page = await api.run(read_page, book, number)
    versions.tag(response, page.version)
    return page


def check_correction(number: int, source: list[str], translation: list[str]) -> None:
    if fault := corrections.fault(number, source, translation):
        raise Problem(422, "bad_correction", fault)


def _refuse_conflicts(page: PageText, base: list[str | None] | None, yours: list[str]) -> None:
    theirs = page.segments
    merged, indexes = merge_segments(base, yours, theirs)
    if indexes:
        conflicts = [Conflict(key=index, yours=yours[index], theirs=theirs[index]) for index in indexes]
        raise EditConflict(f"Page {page.number}", conflicts, merged, page.version)


async def _edit(
    api: Api, repeats: Repeats, response: Response, book: Book, page: PageText, sent: "Correction", seen: str
) -> None:
    """The pipeline has the last word, since the page may change while the command is on its way."""
    yours, base = sent.translation, await api.run(segments_at, book, page, seen)
    _refuse_conflicts(page, base, yours)
    attachment = sent.attachment(page.number, {"base": base or page.segments, "translation": yours})
    try:
        await books.command(api, repeats, response, book, EditPages([page.number]), attachment)
    except Problem as refusal:
        if refusal.code == "edit_conflict":
            _refuse_conflicts(await api.run(read_page, book, page.number), base, yours)
        raise


@requires(Permission.CORRECT)
async def correct_page(
    api: Context,
    actor: Caller,
    book: OwnBook,
    number: int,
    correction: Correction,
    repeats: Idempotency,
    response: Response,
    seen: IfMatch = None,
) -> PageText:
    """Write the page's translation by hand, for free. With `If-Match`, other people's changes to it are kept."""
    page = await api.run(read_page, book, number)
    if correction.dismiss_doubts:
        await api.run(reviews.require_doubts, book, number, correction.dismiss_doubts)
    check_correction(number, page.source, correction.translation)
    if seen is None:
        attachment = correction.attachment(number, correction.translation)
        await books.command(api, repeats, response, book, CorrectPages([number]), attachment)
    else:
        await _edit(api, repeats, response, book, page, correction, seen)
    if response.status_code == 202:
        return page.model_copy(update={"translation": correction.translation})
    return await get_page(api, actor, book, number, response)


@requires(Permission.SPEND)
async def redo_page(
    api: Context,
    actor: Caller,
    book: OwnBook,
    number: int,
    repeats: Idempotency,
    response: Response,
    redo: Redo | None = None,
    seen: IfMatch = None,
) -> Book:
    """Translate the page again, for its `redo_price`. Its present translation stays until the new one is accepted."""
    page = await api.run(read_page, book, number)
    redo = redo or Redo()
    changed = Problem(412, "edit_conflict", f"Page {number} has changed since you read it. Read it again, then decide.")
    if seen is not None and seen != page.version and not repeats.key:  # under a key, this redo may have changed it
        raise changed
    attachment = {"note": redo.note} | ({} if seen is None else {"version": seen})
    try:
        return await books.command(api, repeats, response, book, RedoPage(number, redo.discard_correction), attachment)
    except Problem as refusal:
        raise (changed if refusal.code == changed.code else refusal) from None


@requires(Permission.READ)
async def get_page_map(api: Context, actor: Caller, book: OwnBook) -> Listing[PageRun]:
    """Runs of neighbouring pages that are in the same state, in reading order."""
    query = """SELECT min(number) AS first_page, max(number) AS last_page, state, flagged FROM (
                   SELECT *, number - row_number() OVER (PARTITION BY state, flagged ORDER BY number) AS run
                   FROM (SELECT number, state, flags <> '{}' AS flagged FROM pipeline.pages_view WHERE book_id = %(id)s) pages
               ) runs GROUP BY state, flagged, run ORDER BY 1"""
    rows = await api.run(lambda tx: tx.all(query, id=book.id))
    return Listing(items=[PageRun(**row._mapping) for row in rows], next_cursor=None)
