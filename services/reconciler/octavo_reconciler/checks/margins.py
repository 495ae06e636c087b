"""Whether the tiers pay for their engines."""

from collections.abc import Iterator

from octavo_payments.money import usd
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import count
from octavo_reconciler.registry import Page, Subjects, check


@check(
    Cadence.HOUR,
    Subjects("SELECT DISTINCT tier FROM pipeline.sales_view"),
    remedy="See `octavo admin margins`. Raise the tier's price or give it cheaper engines, or correct the engines' `cost`. "
    "Books keep the price at which they were quoted.",
)
def tier_below_cost(page: Page) -> Iterator[Observation]:
    """A tier's recently finished books cost more at the engines than they were sold for."""
    # Reading and drafts are paid for before their pages are sold. So a book counts only once no page is left to do, and
    # then with all its days. A tier that is free is meant to be.
    for row in page.rows("""
        SELECT tier, count(*) AS books, sum(pages)::bigint AS pages, sum(revenue)::bigint AS revenue, sum(cost)::bigint AS cost
        FROM (SELECT DISTINCT book_id, tier FROM pipeline.sales_view
              WHERE tier = ANY(%(ids)s::text[]) AND day > current_date - %(margin_days)s::int) recent
        JOIN pipeline.books_view b ON b.id = book_id AND b.pending = 0,
        LATERAL (SELECT sum(s.pages) AS pages, sum(revenue_micros) AS revenue FROM pipeline.sales_view s
                 WHERE (s.book_id, s.tier) = (recent.book_id, recent.tier)) sold,
        LATERAL (SELECT sum(cost_micros) AS cost FROM pipeline.usage_view u
                 WHERE (u.book_id, u.tier) = (recent.book_id, recent.tier)) spent
        GROUP BY tier HAVING sum(pages) >= %(margin_pages)s AND sum(revenue) > 0 AND sum(cost) > sum(revenue)"""):
        sold = f"{count(row.pages, 'page')} of {count(row.books, 'book')}"
        yield Observation(
            row.tier,
            None,
            f"The tier {row.tier} sells below cost: {sold} finished in the last {count(page.settings.margin_days, 'day')} "
            f"earned {usd(row.revenue)} and cost {usd(row.cost)}.",
        )
