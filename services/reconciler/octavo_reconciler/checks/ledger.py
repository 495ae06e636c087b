"""The ledger against the pages delivered, the holds and the balances."""

from collections.abc import Iterator

from octavo_payments.money import usd
from octavo_reconciler.checks.subjects import BOOKS, MONEY_ADDS_UP, PAY_ONCE, WALLETS, billing_has_caught_up, followed
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import count
from octavo_reconciler.registry import Page, Subjects, check

_CHARGES = "FROM billing.entries_view WHERE book_id = b.id AND kind = 'charge' AND account = 'revenue'"
_DELIVERED = f"""FROM pipeline.events_view WHERE key = b.id AND type = 'PageTranslated'
                 AND sequence <= {followed("billing", "book.events", "b.id")}"""


@check(
    Cadence.FIVE_MINUTES,
    BOOKS,
    promise=PAY_ONCE,
    remedy="The customer has had these pages for less than their price. Compare the book's events with its ledger entries "
    "to find out why, then acknowledge this.",
)
def page_not_billed(page: Page) -> Iterator[Observation]:
    """A translated page was not charged its price."""
    # Differences of sets, which cost the same whatever the planner believes of a book's size.
    for row in page.rows(f"""
        SELECT b.id, b.workspace_id, free.* FROM pipeline.books_view b, LATERAL (
            SELECT count(DISTINCT page) AS pages, min(page) AS first FROM (
                SELECT page FROM (
                    SELECT id, (data ->> 'page')::int AS page, (data ->> 'price_micros')::bigint {_DELIVERED}
                    EXCEPT SELECT caused_by, page, amount_micros {_CHARGES}) unpaid
                UNION ALL (
                    -- A new edition has pages that came translated from the last.
                    SELECT number FROM pipeline.pages_view
                    WHERE book_id = b.id AND state = 'translated' AND NOT by_hand AND price_micros > 0
                      AND b.previous_book_id IS NULL AND {billing_has_caught_up("b.id")}
                    EXCEPT SELECT page {_CHARGES})) pages) free
        WHERE b.id = ANY(%(ids)s::uuid[]) AND pages > 0"""):
        summary = f"The price of {count(row.pages, 'translated page')} was not charged, from page {row.first}."
        yield Observation(row.id, row.workspace_id, summary)


@check(
    Cadence.FIVE_MINUTES,
    BOOKS,
    promise=PAY_ONCE,
    remedy="Grant the amount as credit and acknowledge this: the ledger is never edited. Then report the fault.",
)
def charge_without_page(page: Page) -> Iterator[Observation]:
    """A charge has no delivered page behind it, is above the page's price, or repeats another."""
    for row in page.rows(f"""
        SELECT b.id, b.workspace_id, wrong.* FROM pipeline.books_view b, LATERAL (
            SELECT count(*) AS charges, sum(amount_micros)::bigint AS micros FROM (
                SELECT job_id, page, amount_micros {_CHARGES} AND amount_micros > 0
                EXCEPT ALL
                SELECT DISTINCT (data ->> 'job_id')::uuid, (data ->> 'page')::int, (data ->> 'price_micros')::bigint
                {_DELIVERED}) charges) wrong
        WHERE b.id = ANY(%(ids)s::uuid[]) AND charges > 0"""):
        summary = f"No delivered page accounts for {count(row.charges, 'charge')}, of {usd(row.micros)} in all."
        yield Observation(row.id, row.workspace_id, summary)


@check(
    Cadence.MINUTE,
    Subjects("SELECT job_id FROM billing.holds_view WHERE state <> 'closed'"),
    promise=MONEY_ADDS_UP,
    remedy="Billing has followed the book's log to its end, so this hold will not free itself. Grant its amount as credit "
    "so that the customer is not kept waiting, and report the fault.",
)
def hold_without_job(page: Page) -> Iterator[Observation]:
    """A hold has outlived its job."""
    for row in page.rows(f"""
        SELECT * FROM billing.holds_view h WHERE job_id = ANY(%(ids)s::uuid[]) AND state <> 'closed'
        AND NOT EXISTS (SELECT FROM pipeline.jobs_view j WHERE j.id = h.job_id AND closed_at IS NULL OFFSET 0)
        AND {billing_has_caught_up("h.book_id")}"""):
        summary = f"{usd(row.remaining_micros)} is held for book {row.book_id}, whose job is not open."
        yield Observation(row.job_id, row.workspace_id, summary)


@check(
    Cadence.HOUR,
    WALLETS,
    promise=MONEY_ADDS_UP,
    remedy="The ledger is the truth. Set the wallet's row in `billing.wallets` to the ledger's figures, and report the fault.",
)
def balance_drift(page: Page) -> Iterator[Observation]:
    """A wallet differs from its ledger or its holds, or is overdrawn with no reversal."""
    for row in page.rows("""
        SELECT w.*, l.*, (SELECT coalesce(sum(remaining_micros), 0)::bigint FROM billing.holds_view
                          WHERE workspace_id = w.workspace_id AND state <> 'closed') AS holds
        FROM billing.wallets_view w, LATERAL (
            SELECT coalesce(sum(amount_micros), 0)::bigint AS total,
                   coalesce(sum(amount_micros) FILTER (WHERE account IN ('available', 'held')), 0)::bigint AS balance,
                   coalesce(sum(amount_micros) FILTER (WHERE account = 'held'), 0)::bigint AS held,
                   bool_or(kind = 'reversal') AS reversed
            FROM billing.entries_view WHERE workspace_id = w.workspace_id) l
        WHERE w.workspace_id = ANY(%(ids)s::uuid[])"""):
        if row.total:
            summary = f"The ledger sums to {usd(row.total)} and not to zero."
        elif row.balance_micros != row.balance:
            summary = f"The balance is {usd(row.balance_micros)}, but the ledger adds up to {usd(row.balance)}."
        elif not row.held_micros == row.held == row.holds:
            summary = (
                f"The wallet shows {usd(row.held_micros)} as held, but it is {usd(row.held)} by the ledger "
                f"and {usd(row.holds)} by the holds."
            )
        elif row.balance < row.held and not row.reversed:
            summary = f"The wallet is overdrawn by {usd(row.held - row.balance)}, and no dispute or refund explains it."
        else:
            continue
        yield Observation(row.workspace_id, row.workspace_id, summary)
