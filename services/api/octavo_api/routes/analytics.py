"""The daily figures that the analytics service keeps."""

from datetime import date
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query

from octavo_api.auth import OPERATOR
from octavo_api.context import Context
from octavo_api.periods import Since, Until, period
from octavo_api.shapes import NUMBER, Listing, Money, Paging, Resource, Window
from octavo_database import Row, Transaction

router = APIRouter(prefix="/v1")

Grouping = Literal["day", "workspace", "pair"]
_COLUMNS: dict[Grouping, list[str]] = {
    "day": ["day"],
    "workspace": ["workspace_id"],
    "pair": ["source_language", "target_language"],
}
_COUNTS = (
    "pages",
    "characters",
    "failed_attempts",
    "failed_pages",
    "completed_books",
    "failed_books",
    "rejected_books",
)
_AMOUNTS = ("revenue", "gpu_cost", "paid", "refunded", "granted")
_SUMS = ", ".join(
    f"coalesce(sum({name}), 0)::bigint AS {name}"
    for name in (*_COUNTS, *(f"{amount}_micros" for amount in _AMOUNTS), "gpu_milliseconds", "finish_milliseconds")
)
_CHOSEN = """FROM analytics.figures_view
             WHERE day BETWEEN %(since)s AND %(until)s AND (%(workspace)s::uuid IS NULL OR workspace_id = %(workspace)s)"""


class Figures(Resource):
    pages: int
    """Translated and charged."""
    characters: int
    revenue: Money
    """The price of those pages, whether the credit was bought or given."""
    gpu_seconds: float
    """The time of every call to an engine, failed attempts included."""
    gpu_cost: Money
    """What those calls cost, at each engine's own rates for tokens and time."""
    margin: Money
    """Revenue less that cost."""
    failed_attempts: int
    failed_pages: int
    completed_books: int
    """Each counts once, when it first completes."""
    failed_books: int
    rejected_books: int
    seconds_to_finish: float | None
    """The mean time from a book's first start to its completion, pauses included."""
    paid: Money
    """Top-ups. Like `refunded` and `granted`, they belong to no language pair."""
    refunded: Money
    """Refunds and disputes, less those that were undone."""
    granted: Money


class Group(Figures):
    """What it is not grouped by is null. So are the workspace and languages of the sentences that test the engines."""

    day: date | None = None
    workspace_id: str | None = None
    source_language: str | None = None
    target_language: str | None = None


class Analytics(Listing[Group]):
    since: date
    until: date
    total: Figures
    """Of the whole period, and not only of this page of items."""


def _group(row: Row) -> Group:
    return Group(
        **row._mapping,
        **{amount: getattr(row, f"{amount}_micros") for amount in _AMOUNTS},
        margin=row.revenue_micros - row.gpu_cost_micros,
        gpu_seconds=row.gpu_milliseconds / 1000,
        seconds_to_finish=round(row.finish_milliseconds / row.completed_books) / 1000 if row.completed_books else None,
    )


def read_analytics(
    tx: Transaction,
    window: Window,
    by: list[Grouping],
    since: date | None = None,
    until: date | None = None,
    workspace_id: UUID | None = None,
) -> Analytics:
    since, until = period(since, until, tx.now.date())
    chosen = {"since": since, "until": until, "workspace": workspace_id}
    keys = ", ".join(column for grouping, columns in _COLUMNS.items() if grouping in by for column in columns)
    (skipped,) = window.after(NUMBER, (0,))
    rows = tx.all(
        f"""SELECT {keys}, {_SUMS}, row_number() OVER (ORDER BY {keys}) AS place {_CHOSEN}
            GROUP BY {keys} ORDER BY {keys} OFFSET %(skipped)s LIMIT %(limit)s""",
        skipped=skipped,
        limit=window.limit + 1,
        **chosen,
    )
    total = Figures(**dict(_group(tx.first(f"SELECT {_SUMS} {_CHOSEN}", **chosen))))
    listing = window.listing(rows, _group, lambda row: (row.place,))
    return Analytics(**dict(listing), since=since, until=until, total=total)


@router.get("/admin/analytics", dependencies=[OPERATOR], tags=["Operator"])
async def get_analytics(
    api: Context,
    window: Paging,
    by: Annotated[list[Grouping] | None, Query(description="Repeat it to combine. The default is all three.")] = None,
    since: Since = None,
    until: Until = None,
    workspace_id: UUID | None = None,
) -> Analytics:
    """Work, money and failures by day (UTC), workspace and language pair, oldest first. A quiet day has no item."""
    return await api.run(read_analytics, window, by or list(_COLUMNS), since, until, workspace_id)
