"""Money over time: what was paid in and taken back, and what pages earned and cost."""

from datetime import date
from typing import Literal

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator.schemas import DatedTakings, Takings, TakingsOverTime
from octavo_api.web.context import Context
from octavo_api.web.periods import Since, Until, period
from octavo_api.web.problems import Problem
from octavo_database import Transaction

Step = Literal["day", "month"]
_MOST_DAYS = {"day": 366, "month": 7320}
_TAKINGS = """
    SELECT start::date AS day, coalesce(paid, 0)::bigint AS paid, coalesce(refunded, 0)::bigint AS refunded,
           coalesce(disputed, 0)::bigint AS disputed, coalesce(revenue, 0)::bigint AS revenue, coalesce(cost, 0)::bigint AS cost
    FROM generate_series(date_trunc(%(by)s, %(since)s), %(until)s, ('1 ' || %(by)s)::interval) start
    LEFT JOIN (SELECT date_trunc(%(by)s, paid_at) AS start, sum(amount_micros) FILTER (WHERE cause = 'top_up') AS paid,
                      -sum(amount_micros) FILTER (WHERE cause IN ('refund', 'provider_refund')) AS refunded,
                      -sum(amount_micros) FILTER (WHERE cause = 'dispute') AS disputed
               FROM billing.invoices_view WHERE paid_at >= %(since)s AND paid_at < %(until)s + 1 GROUP BY 1) payments USING (start)
    LEFT JOIN (SELECT date_trunc(%(by)s, day) AS start, sum(revenue_micros) AS revenue, sum(gpu_cost_micros) AS cost
               FROM analytics.figures_view WHERE day BETWEEN %(since)s AND %(until)s GROUP BY 1) work USING (start)
    ORDER BY start"""


def _read(tx: Transaction, by: Step, since: date | None, until: date | None) -> TakingsOverTime:
    since, until = period(since, until, tx.now.date())
    if (until - since).days >= _MOST_DAYS[by]:
        raise Problem(422, "bad_period", "A period has at most a year by day, or twenty years by month. Shorten it.")
    items = [
        DatedTakings(**it._mapping, net=it.paid - it.refunded - it.disputed, margin=it.revenue - it.cost)
        for it in tx.all(_TAKINGS, by=by, since=since, until=until)
    ]
    total = Takings(**{name: sum(getattr(it, name) for it in items) for name in Takings.model_fields})
    return TakingsOverTime(items=items, next_cursor=None, since=since, until=until, total=total)


@requires(Permission.OPERATE)
async def get_takings(
    api: Context, actor: OperatorCaller, by: Step = "day", since: Since = None, until: Until = None
) -> TakingsOverTime:
    """Payments, refunds, disputes, revenue, cost and margin for each day or month (UTC), oldest first."""
    return await api.run(_read, by, since, until)
