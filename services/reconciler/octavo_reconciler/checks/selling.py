"""Invoices, automatic top-ups, refused checkouts and erasures."""

from collections.abc import Iterator

from octavo_payments.money import usd
from octavo_reconciler.checks.subjects import MONEY_ADDS_UP, WALLETS
from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import count, when, words
from octavo_reconciler.registry import Page, Subjects, check


@check(
    Cadence.HOUR,
    WALLETS,
    promise=MONEY_ADDS_UP,
    remedy="Billing issues them by itself, so see that it runs and read its log. If an amount differs, report the fault.",
)
def invoice_missing(page: Page) -> Iterator[Observation]:
    """A payment or refund in the ledger has no invoice or credit note for its amount."""
    for row in page.rows(f"""
        SELECT e.workspace_id, count(*) AS entries FROM billing.entries_view e
        LEFT JOIN billing.invoices_view i ON i.entry_id = e.id
        WHERE e.workspace_id = ANY(%(ids)s::uuid[]) AND e.book_id IS NULL AND e.top_up_id IS NOT NULL AND account = 'available'
          AND coalesce(i.amount_micros <> e.amount_micros, e.created_at < {ago("stale_upkeep_seconds")})
        GROUP BY e.workspace_id"""):
        summary = f"The invoice or credit note is missing or wrong for {count(row.entries, 'payment')} in the ledger."
        yield Observation(row.workspace_id, row.workspace_id, summary)


@check(
    Cadence.HOUR,
    Subjects.named("invoice", "credit_note"),
    promise=MONEY_ADDS_UP,
    remedy="Rows of `billing.invoices` were removed, or a counter was changed. Tell your accountant, and report the fault.",
)
def invoice_numbers(page: Page) -> Iterator[Observation]:
    """A series of invoice numbers has a gap."""
    for row in page.rows("""
        SELECT kind, min(series) AS series FROM (
            SELECT kind, series FROM billing.invoices_view WHERE kind = ANY(%(ids)s)
            GROUP BY kind, series HAVING count(*) <> max(position)) broken GROUP BY kind"""):
        yield Observation(row.kind, None, f"Numbers are missing from the series {row.series}")


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT workspace_id FROM billing.auto_top_ups_view"),
    promise=MONEY_ADDS_UP,
    remedy="See that billing runs, and read its log. Refund any charge that was one too many, and report the fault.",
)
def auto_top_up_wrong(page: Page) -> Iterator[Observation]:
    """An automatic top-up is overdue, or two are open at once."""
    for row in page.rows(f"""
        SELECT workspace_id, stopped IS NULL AND due_at < {ago("stale_upkeep_seconds")} AS overdue, (
            SELECT count(*) FROM billing.top_ups_view t
            WHERE t.workspace_id = a.workspace_id AND automatic AND state IN ('pending', 'needs_review')) AS open
        FROM billing.auto_top_ups_view a WHERE workspace_id = ANY(%(ids)s::uuid[])"""):
        if row.open > 1:
            yield Observation(row.workspace_id, row.workspace_id, f"{row.open} automatic top-ups are open at once.")
        elif row.overdue and not row.open:
            yield Observation(row.workspace_id, row.workspace_id, "A shortfall has had no automatic top-up.")


@check(
    Cadence.MINUTE,
    Subjects.named("stripe", "coinpayments"),
    remedy="Customers cannot pay this way. Mend the account or its key; `octavo doctor` tries a checkout at Stripe.",
)
def checkout_refused(page: Page) -> Iterator[Observation]:
    """A provider refused to make the latest checkout."""
    for row in page.rows("""
        SELECT name, latest.* FROM unnest(%(ids)s::text[]) name, LATERAL (
            SELECT reason, evidence FROM billing.top_ups_view
            WHERE poll_asked_at > now() - interval '1 day' AND provider = name AND flow = 'checkout'
              AND (reference IS NOT NULL OR reason = 'refused_by_provider')
            ORDER BY created_at DESC LIMIT 1) latest
        WHERE reason = 'refused_by_provider'"""):
        said = row.evidence.get("message") or row.evidence["detail"]
        yield Observation(row.name, None, f"{words(row.name)} refuses to make a checkout: {said}")


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT workspace_id FROM billing.closings_view"),
    kind="event",
    remedy="It was paid in coins, or its refund failed. Return it by hand if its payer asks, and resolve this.",
)
def erased_with_credit(page: Page) -> Iterator[Observation]:
    """An erased workspace has paid credit that could not be refunded."""
    for row in page.rows("""
        SELECT workspace_id, balance_micros FROM billing.closings_view JOIN billing.wallets_view USING (workspace_id)
        WHERE workspace_id = ANY(%(ids)s::uuid[]) AND emptied_at IS NOT NULL AND balance_micros >= 10000"""):
        summary = f"An erased workspace still has {usd(row.balance_micros)} that it paid for."
        yield Observation(row.workspace_id, row.workspace_id, summary)


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT id FROM api.erasures_view WHERE finished_at IS NULL"),
    remedy="It goes on by itself once the API, the pipeline, billing and the file store all work. Read their logs.",
)
def erasure_overdue(page: Page) -> Iterator[Observation]:
    """A workspace's erasure has not finished in an hour."""
    for row in page.rows("""
        SELECT * FROM api.erasures_view
        WHERE id = ANY(%(ids)s::uuid[]) AND finished_at IS NULL AND asked_at < now() - interval '1 hour'"""):
        yield Observation(row.id, row.id, f"The erasure that was asked for at {when(row.asked_at)} has not finished.")
