"""What books cost the operator and what they earned, added up by day, book, tier and engine.

Sums, since a row for each call would be the largest table, and nothing asks about one call.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from octavo_database import Transaction, columns, records
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_events import PageTranslated
from octavo_translation.catalogue import DEFAULT_ENGINE, Catalogue
from octavo_translation.usage import Usage

_NO_BOOK = "00000000-0000-0000-0000-000000000000"
_SUMS = [field.name for field in fields(Usage)] + ["cost_micros"]


@dataclass(frozen=True)
class Purpose:
    engine: str
    step: str = "canary"
    tier: str = ""
    book_id: str = _NO_BOOK


def record_usage(tx: Transaction, catalogue: Catalogue, used: Iterable[tuple[Purpose, Usage]]) -> None:
    """At this moment's rates, so that a new rate does not change what earlier work cost."""
    totals: dict[Purpose, Usage] = defaultdict(Usage)
    for purpose, usage in used:
        totals[purpose].add(usage)
    tx.execute(
        f"""INSERT INTO usage AS u (book_id, tier, engine, step, {", ".join(_SUMS)})
            SELECT book_id, tier, engine, step, {", ".join(_SUMS)} FROM json_populate_recordset(NULL::usage, %(rows)s::json)
            ON CONFLICT (book_id, day, tier, engine, step)
            DO UPDATE SET {", ".join(f"{name} = u.{name} + excluded.{name}" for name in _SUMS)}""",
        rows=records(
            vars(purpose) | vars(usage) | {"cost_micros": catalogue.engines[purpose.engine].cost.micros(usage)}
            for purpose, usage in totals.items()
        ),
    )


def record_sales(tx: Transaction, default_tier: str, events: Sequence[Message[object]]) -> None:
    """A page's price counts for the engine that translated it. Before the dispatches, which name that, are removed."""
    sold = [(it.key, it.body.page, it.body.price_micros) for it in events if isinstance(it.body, PageTranslated)]
    if sold:
        tx.execute(
            """INSERT INTO sales AS s (book_id, tier, engine, pages, revenue_micros)
               SELECT sold.book_id, coalesce(nullif(split_part(d.route, ' ', 1), '-'), %(tier)s),
                      coalesce(d.engine, %(engine)s), count(*), sum(price)
               FROM unnest(%(book)s::uuid[], %(page)s::int[], %(price)s::bigint[]) sold (book_id, page, price)
               LEFT JOIN LATERAL (SELECT route, engine FROM dispatches WHERE (book_id, page) = (sold.book_id, sold.page)
                                  ORDER BY turn DESC LIMIT 1) d ON true
               GROUP BY 1, 2, 3
               ON CONFLICT (book_id, day, tier, engine)
               DO UPDATE SET pages = s.pages + excluded.pages, revenue_micros = s.revenue_micros + excluded.revenue_micros""",
            tier=default_tier,
            engine=DEFAULT_ENGINE,
            **columns("book page price", sold),
        )
