"""The statement: every payment, and one charge for each book."""

from datetime import date
from typing import Annotated, Literal

from fastapi import Header, Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.wallet.schemas import StatementEntry
from octavo_api.web import attachments
from octavo_api.web.context import Context
from octavo_api.web.periods import period
from octavo_api.web.shapes import Listing, Paging, Window
from octavo_database import Row, Transaction

_DESCRIPTIONS = {
    "top_up": "Top-up",
    "grant": "Credit",
    "charge": "A deleted book",
    "refund": "Refund",
    "refund_returned": "Credit back from a refund that failed",
    "reversal": "Payment refunded or disputed at the provider",
    "reversal_returned": "Credit back from a refund or dispute that was undone",
    "lapse": "Granted credit that lapsed",
}
_PAYMENTS = """SELECT id, created_at, kind, amount_micros, book_id, pages, top_up_id, adjustment_id, reason
               FROM billing.payments_view WHERE workspace_id = %(id)s"""
_BOOKS = """SELECT id, created_at, 'charge', amount_micros, id AS book_id, pages, NULL::uuid, NULL::uuid, NULL
            FROM billing.book_charges_view WHERE workspace_id = %(id)s"""
_IN_PERIOD = "created_at >= %(since)s AND created_at < %(until)s::date + 1"
_BOOKS_IN_PERIOD = f"""
    SELECT book_id AS id, min(created_at) AS created_at, 'charge', -sum(amount_micros)::bigint, book_id, count(*),
           NULL::uuid, NULL::uuid, NULL
    FROM billing.entries_view WHERE workspace_id = %(id)s AND account = 'revenue' AND {_IN_PERIOD} GROUP BY book_id"""
_OF_BOOKS = """
    SELECT b.id, coalesce(title, file_name) AS title, target_language, coalesce(
        (SELECT string_agg(DISTINCT tier, ', ') FROM pipeline.sales_view
         WHERE book_id = b.id AND day BETWEEN %(since)s AND %(until)s),
        (SELECT tier FROM pipeline.book_work_view WHERE id = b.id), 'standard') AS tier
    FROM pipeline.books_view b WHERE b.id = ANY(%(ids)s::uuid[])"""
_EVERYTHING = Window(limit=2**31)


def read(
    tx: Transaction,
    workspace_id: str,
    window: Window = _EVERYTHING,
    since: date | None = None,
    until: date | None = None,
) -> Listing[StatementEntry]:
    parts = (f"{_PAYMENTS} AND {_IN_PERIOD}", _BOOKS_IN_PERIOD) if since or until else (_PAYMENTS, _BOOKS)
    since, until = period(since or date.min, until or date.max, date.max)
    rows: Listing[Row] = window.by_time(tx, parts, lambda row: row, id=workspace_id, since=since, until=until)
    books = {it.id: it for it in tx.all(_OF_BOOKS, ids=[row.book_id for row in rows.items], since=since, until=until)}
    return Listing(items=[_entry(row, books.get(row.book_id)) for row in rows.items], next_cursor=rows.next_cursor)


def _entry(row: Row, book: Row) -> StatementEntry:
    return StatementEntry(
        **row._mapping,
        time=row.created_at,
        amount=row.amount_micros,
        description=(book and book.title) or row.reason or _DESCRIPTIONS[row.kind],
        refund_id=row.adjustment_id,
        language=book and book.target_language,
        tier=book and book.tier,
    )


def as_csv(tx: Transaction, workspace_id: str, since: date | None = None, until: date | None = None) -> bytes:
    return attachments.as_csv(StatementEntry, read(tx, workspace_id, _EVERYTHING, since, until).items)


@requires(Permission.TOP_UP)
async def list_entries(
    api: Context,
    actor: Caller,
    window: Paging,
    format: Literal["json", "csv"] | None = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
    since: Annotated[date | None, Query(description="The first day (UTC) of a period.")] = None,
    until: Annotated[date | None, Query(description="Its last day.")] = None,
) -> Listing[StatementEntry] | Response:
    """The statement, newest first. CSV is not paged.

    A book's charges are one entry, dated by its first job. In a period it has only the pages that were charged then.
    """
    if format == "csv" or (format is None and accept.startswith("text/csv")):
        return attachments.csv_file("statement.csv", await api.run(as_csv, actor.workspace_id, since, until))
    return await api.run(read, actor.workspace_id, window, since, until)
