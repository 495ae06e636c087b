"""The daily figures that the analytics service keeps."""

from datetime import date
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator.schemas import Analytics, Figures, Group
from octavo_api.web.context import Context
from octavo_api.web.periods import Since, Until, period
from octavo_api.web.shapes import NUMBER, Paging, Window
from octavo_database import Row, Transaction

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


@requires(Permission.OPERATE)
async def get_analytics(
    api: Context,
    actor: OperatorCaller,
    window: Paging,
    by: Annotated[list[Grouping] | None, Query(description="Repeat it to combine. The default is all three.")] = None,
    since: Since = None,
    until: Until = None,
    workspace_id: UUID | None = None,
) -> Analytics:
    """Work, money and failures by day (UTC), workspace and language pair, oldest first. A quiet day has no item."""
    return await api.run(read_analytics, window, by or list(_COLUMNS), since, until, workspace_id)
