"""What books earned, and what the engines' work on them cost."""

from datetime import date
from typing import Literal

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator import workspaces
from octavo_api.operator.schemas import BookCost, Earnings, Margin, Margins, StepCost
from octavo_api.web.context import Context
from octavo_api.web.periods import Since, Until, period
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import NUMBER, Paging, Window, identifier
from octavo_database import Row, Transaction

MarginGrouping = Literal["book", "tier", "engine"]
_COLUMNS: dict[MarginGrouping, str] = {"book": "book_id, workspace_id", "tier": "tier", "engine": "engine"}
_ENTRIES = """(SELECT book_id, workspace_id, day, tier, engine, pages, revenue_micros, 0 AS calls, 0 AS cost_micros
               FROM pipeline.sales_view
               UNION ALL
               SELECT book_id, workspace_id, day, tier, engine, 0, 0, calls, cost_micros FROM pipeline.usage_view
              ) entries WHERE day BETWEEN %(since)s AND %(until)s"""
_SUMS = """coalesce(sum(pages), 0)::bigint AS pages, coalesce(sum(calls), 0)::bigint AS calls,
           coalesce(sum(revenue_micros), 0)::bigint AS revenue, coalesce(sum(cost_micros), 0)::bigint AS cost"""


def _book_cost(tx: Transaction, book_id: str, default_tier: str) -> BookCost:
    book = tx.first(
        f"""SELECT id AS book_id, state, coalesce(tier, %(tier)s) AS tier, charged_micros AS revenue,
                   workspace_id, workspace_name, workspace_email
            FROM pipeline.books_view JOIN pipeline.book_work_view USING (id)
            LEFT JOIN {workspaces.CUSTOMERS} USING (workspace_id) WHERE id = %(id)s""",
        id=book_id,
        tier=default_tier,
    )
    if book is None:
        raise not_found("book")
    counts = ("calls", "input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")
    rows = tx.all(
        f"""SELECT engine, step, {", ".join(f"sum({name})::bigint AS {name}" for name in counts)},
                   sum(milliseconds)::float / 1000 AS seconds, sum(cost_micros)::bigint AS cost
            FROM pipeline.usage_view WHERE book_id = %(id)s
            GROUP BY engine, step ORDER BY array_position('{{read,translate,edit,check}}', step), engine""",
        id=book_id,
    )
    cost = sum(row.cost for row in rows)
    items = [StepCost(**row._mapping) for row in rows]
    return BookCost(**book._mapping, cost=cost, margin=book.revenue - cost, items=items)


@requires(Permission.OPERATE)
async def get_book_cost(api: Context, actor: OperatorCaller, book_id: str) -> BookCost:
    """One book's revenue, and its cost by engine and step. A deleted book still has them."""
    return await api.run(_book_cost, identifier(book_id, "book"), api.default_tier)


def _margins(tx: Transaction, window: Window, by: MarginGrouping, since: date | None, until: date | None) -> Margins:
    since, until = period(since, until, tx.now.date())
    keys, (skipped,) = _COLUMNS[by], window.after(NUMBER, (0,))
    rows = tx.all(
        f"""SELECT *, revenue - cost AS margin, row_number() OVER (ORDER BY revenue - cost, {keys}) AS place
            FROM (SELECT {keys}, {_SUMS} FROM {_ENTRIES} GROUP BY {keys}) groups
            ORDER BY place OFFSET %(skipped)s LIMIT %(limit)s""",
        since=since,
        until=until,
        skipped=skipped,
        limit=window.limit + 1,
    )
    known = workspaces.by_id(tx, {row.workspace_id for row in rows}) if by == "book" else {}

    def show(row: Row) -> Margin:
        customer = known.get(row._mapping.get("workspace_id"))
        return Margin(**row._mapping, workspace_name=customer and customer.workspace_name)

    sums = tx.first(f"SELECT {_SUMS} FROM {_ENTRIES}", since=since, until=until)
    total = Earnings(**sums._mapping, margin=sums.revenue - sums.cost)
    return Margins(**dict(window.listing(rows, show, lambda row: (row.place,))), since=since, until=until, total=total)


@requires(Permission.OPERATE)
async def list_margins(
    api: Context,
    actor: OperatorCaller,
    window: Paging,
    by: MarginGrouping = "book",
    since: Since = None,
    until: Until = None,
) -> Margins:
    """Revenue, cost and margin in a period, by book, tier or engine. The worst margin comes first."""
    return await api.run(_margins, window, by, since, until)
