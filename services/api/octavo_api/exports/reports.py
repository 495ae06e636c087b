"""A book's report, as JSON or as one HTML file."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.console import rendering
from octavo_api.exports.domain import report
from octavo_api.exports.responses import file_name
from octavo_api.exports.schemas import Report
from octavo_api.notes import store as note_store
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import not_found
from octavo_database import Row, Transaction
from octavo_translation.notes import corrected

_PAGES_PER_READ = 200


def _guides(tx: Transaction, book: Book) -> tuple[Row, dict[str, str], note_store.Stored]:
    row = tx.first(
        """SELECT w.steps, d.terms AS proposed, now()
           FROM pipeline.book_work_view w JOIN pipeline.details_view d ON d.book_id = w.id WHERE w.id = %(id)s""",
        id=book.id,
    )
    if not row:
        raise not_found("book")
    return row, note_store.glossary_in_force(tx, book), note_store.Stored.load(tx, book.id)


def _pages(tx: Transaction, book: Book, after: int) -> list[report.Page]:
    rows = tx.all(
        """SELECT number, source, translation, flags, by_hand, hand_segments,
                  coalesce(json_array_length(edits), 0), coalesce(doubts, '[]')
           FROM (SELECT * FROM pipeline.pages_view WHERE book_id = %(id)s AND number BETWEEN %(first)s AND %(last)s) p
                JOIN (SELECT * FROM pipeline.hand_segments_view WHERE number BETWEEN %(first)s AND %(last)s) h
                    USING (book_id, number)
                LEFT JOIN (SELECT * FROM pipeline.page_reviews_view WHERE number BETWEEN %(first)s AND %(last)s) r
                    USING (book_id, number)
           WHERE translation IS NOT NULL ORDER BY number""",
        id=book.id,
        first=after + 1,
        last=after + _PAGES_PER_READ,
    )
    return [report.Page(*row) for row in rows]


def _report(
    book: Book, row: Row, glossary: dict[str, str], noted: note_store.Stored, pages: list[report.Page]
) -> Report:
    spellings = corrected(noted.read, noted.corrections).spellings() if book.reads else {}
    found = report.findings(pages, book.target_language, glossary, spellings, (term for term, _ in row.proposed or ()))
    return Report(
        **dict(found),
        **book.model_dump(include={"title", "source_language", "target_language", "tier"}),
        book_id=book.id,
        steps=row.steps,
        total_pages=book.pages.total,
        created_at=row.now,
    )


async def written(api: Api, book: Book, write: Callable[[Report], str]) -> str:
    """It reads the whole book, so it waits its turn as a download does, and is made and written in a thread."""
    books.require_pages(book)
    async with api.export_turns.of(book.workspace_id), api.exports:
        row, glossary, noted = await api.run(_guides, book)
        pages = []
        for after in range(0, book.pages.total, _PAGES_PER_READ):
            pages += await api.run(_pages, book, after)
        return await asyncio.to_thread(lambda: write(_report(book, row, glossary, noted, pages)))


@requires(Permission.READ)
async def get_report(
    api: Context,
    actor: Caller,
    book: OwnBook,
    format: Annotated[Literal["json", "html"], Query(description="`html` is one file, to hand to an editor.")] = "json",
) -> Response:
    """On the pages translated so far: the steadiness of names and terms, doubts, flags, edits and people's reviews."""
    if format == "json":
        return Response(await written(api, book, Report.model_dump_json), media_type="application/json")
    page = await written(api, book, lambda it: rendering.text("exports/report_file", report=it))
    saved_as = f"attachment; filename*=utf-8''{quote(file_name(book, 'report.html'), safe='')}"
    return Response(page, headers={"Content-Disposition": saved_as}, media_type="text/html")
