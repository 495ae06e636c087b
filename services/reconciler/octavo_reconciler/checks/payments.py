"""Top-ups, refunds and disputes, against the ledger and against what their providers say."""

from collections.abc import Iterator

from octavo_messaging.messages.wallet_commands import RequestPoll, ResumeAdjustment
from octavo_payments.money import usd
from octavo_reconciler.checks.subjects import MONEY_ADDS_UP, PAID_IS_CREDITED
from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import review, when, words
from octavo_reconciler.registry import Page, Subjects, check

_TOP_UPS = Subjects(
    "SELECT id FROM billing.top_ups_view",
    "SELECT id FROM billing.top_ups_view WHERE poll_asked_at > %(since)s ORDER BY poll_asked_at DESC",
)
_THESE = "FROM billing.top_ups_view t WHERE t.id = ANY(%(ids)s::uuid[])"
_RULED_ON = "EXISTS (SELECT FROM billing.top_up_history_view WHERE top_up_id = t.id AND operator IS NOT NULL OFFSET 0)"


@check(
    Cadence.MINUTE,
    Subjects("SELECT id FROM billing.top_ups_view WHERE state = 'needs_review'"),
    remedy="Compare its evidence with the provider's dashboard, then confirm or expire it among the reviews. The provider is "
    "still being asked, and a clear answer closes this by itself.",
)
def top_up_in_review(page: Page) -> Iterator[Observation]:
    """A provider's answer about a top-up is missing, or conflicts with what was ordered."""
    for row in page.rows(f"SELECT * {_THESE} AND state = 'needs_review'"):
        cause, remedy = review(row.reason, row.provider)
        yield Observation(
            row.id, row.workspace_id, f"A top-up of {usd(row.amount_micros)} needs review: {cause}.", remedy
        )


@check(
    Cadence.MINUTE,
    Subjects("SELECT id FROM billing.top_ups_view WHERE state = 'confirmed' AND reason IS NOT NULL"),
    kind="event",
    remedy="Refund the other payment at the provider, or grant it as credit. Then settle the review and resolve this.",
)
def second_payment(page: Page) -> Iterator[Observation]:
    """A top-up that was credited has been paid a second time."""
    for row in page.rows(f"SELECT * {_THESE} AND state = 'confirmed' AND reason IS NOT NULL"):
        summary = (
            f"A top-up of {usd(row.amount_micros)} was credited once, and {words(row.provider)} has another payment."
        )
        yield Observation(row.id, row.workspace_id, summary)


@check(
    Cadence.MINUTE,
    Subjects("SELECT id FROM billing.top_ups_view WHERE state = 'pending'"),
    promise=PAID_IS_CREDITED,
    remedy="A new poll has been asked for. If this stays, see that billing and the reconciler both have the provider's "
    "settings, and read their logs.",
)
def top_up_stale(page: Page) -> Iterator[Observation]:
    """A top-up is still pending, long after it should have ended or gone to review."""
    overdue = f"review_at < {ago('stale_top_up_seconds')}"
    for row in page.rows(f"SELECT * {_THESE} AND state = 'pending' AND {overdue}"):
        summary = f"A top-up of {usd(row.amount_micros)} is still pending, and was due to end by {when(row.review_at)}."
        yield Observation(row.id, row.workspace_id, summary, repair=RequestPoll(row.id))


@check(
    Cadence.FIVE_MINUTES,
    _TOP_UPS,
    promise=PAID_IS_CREDITED,
    remedy="Search the provider's dashboard for the top-up's ID. Until the two are linked, a refund or dispute of it goes unseen.",
)
def top_up_unlinked(page: Page) -> Iterator[Observation]:
    """A top-up was credited, and nothing ties it to a payment at its provider."""
    for row in page.rows(f"SELECT * {_THESE} AND state = 'confirmed' AND reference IS NULL AND NOT {_RULED_ON}"):
        summary = f"A top-up of {usd(row.amount_micros)} is confirmed, with no reference at {words(row.provider)}."
        yield Observation(row.id, row.workspace_id, summary)


@check(
    Cadence.FIVE_MINUTES,
    _TOP_UPS,
    promise=PAID_IS_CREDITED,
    remedy="Check the payment at its provider, grant any credit that is missing, acknowledge this and report the fault.",
)
def top_up_miscredited(page: Page) -> Iterator[Observation]:
    """A top-up's credit in the ledger is not its amount if it is confirmed, or not nothing if it is not."""
    credited = """(SELECT coalesce(sum(amount_micros), 0)::bigint FROM billing.entries_view
                   WHERE top_up_id = t.id AND workspace_id = t.workspace_id AND kind = 'top_up' AND account = 'available')"""
    for row in page.rows(f"SELECT *, {credited} AS credited {_THESE}"):
        if row.credited != (row.amount_micros if row.state == "confirmed" else 0):
            top_up = f"A top-up of {usd(row.amount_micros)} is {words(row.state)}"
            yield Observation(row.id, row.workspace_id, f"{top_up}, but {usd(row.credited)} was credited.")


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT id FROM billing.adjustments_view WHERE state IN ('requested', 'processing') AND kind = 'refund'"),
    remedy="Billing has been told to resume it, under the same key. If this stays, look the refund up at the provider.",
)
def adjustment_stale(page: Page) -> Iterator[Observation]:
    """A refund has not reached its provider, or has been with it for days."""
    for row in page.rows(f"""
        SELECT * FROM billing.adjustments_view WHERE id = ANY(%(ids)s::uuid[]) AND created_at < CASE state
            WHEN 'requested' THEN {ago("stale_refund_seconds")} WHEN 'processing' THEN {ago("stale_processing_days")} END"""):
        where = "has not reached the provider" if row.state == "requested" else "is still pending at the provider"
        summary = f"A refund of {usd(row.amount_micros)}, asked for at {when(row.created_at)}, {where}."
        yield Observation(row.id, row.workspace_id, summary, repair=ResumeAdjustment(row.id))


@check(
    Cadence.FIVE_MINUTES,
    Subjects("SELECT id FROM billing.adjustments_view"),
    promise=MONEY_ADDS_UP,
    remedy="The wallet has credit that was paid back, or lacks credit that was returned. Check the adjustment at its "
    "provider, and report the fault.",
)
def reversal_not_in_ledger(page: Page) -> Iterator[Observation]:
    """A refund or dispute on record has not moved the ledger by its amount."""
    for row in page.rows("""
        SELECT *, (SELECT coalesce(-sum(amount_micros), 0)::bigint FROM billing.entries_view
                   WHERE top_up_id = a.top_up_id AND adjustment_id = a.id AND account = 'available') AS debited
        FROM billing.adjustments_view a WHERE id = ANY(%(ids)s::uuid[])"""):
        if row.debited != (0 if row.state == "failed" else row.amount_micros):
            fate = "took no money in the end" if row.state == "failed" else f"takes {usd(row.amount_micros)}"
            summary = f"A {words(row.kind)} {fate}, but {usd(row.debited)} was debited from the wallet."
            yield Observation(row.id, row.workspace_id, summary)


@check(
    Cadence.FIVE_MINUTES,
    _TOP_UPS,
    promise=PAID_IS_CREDITED,
    remedy="A new poll has been asked for, from which billing books any payment, refund or dispute that it missed. If this "
    "stays, compare the top-up with the provider's dashboard.",
)
def provider_drift(page: Page) -> Iterator[Observation]:
    """What a provider says it has kept of a top-up is not what the ledger says."""
    for row in page.rows(f"""
        SELECT t.id, t.workspace_id, t.provider, greatest(p.paid_micros - p.reversed_micros, 0) AS theirs,
               greatest(l.net + CASE WHEN t.state = 'confirmed' THEN t.tax_micros + t.added_tax_micros ELSE 0 END - (
                   SELECT coalesce(sum(tax_micros), 0)::bigint FROM billing.adjustments_view
                   WHERE top_up_id = t.id AND debited_micros > 0), 0) AS ours
        FROM billing.top_ups_view t JOIN polls_view p ON p.top_up_id = t.id, LATERAL (
            SELECT coalesce(sum(amount_micros), 0)::bigint AS net, max(created_at) AS moved_at FROM billing.entries_view
            WHERE top_up_id = t.id AND account = 'available') l
        WHERE t.id = ANY(%(ids)s::uuid[]) AND p.top_up_id = ANY(%(ids)s::uuid[])
          AND (t.state IN ('expired', 'failed') OR t.state = 'confirmed' AND t.reason IS NULL) AND NOT {_RULED_ON}
          AND p.answered_at > coalesce(l.moved_at + %(provider_lag_seconds)s * interval '1s', '-infinity')
          AND NOT EXISTS (SELECT FROM billing.adjustments_view WHERE top_up_id = t.id AND state = 'requested' OFFSET 0)
          -- An answer that billing has yet to hear is lag.
          AND t.workspace_id::text NOT IN (
              SELECT key FROM pending_commands_view c WHERE attachment IS NOT NULL
              AND NOT EXISTS (SELECT FROM billing.outcomes_view o WHERE o.id = c.id OFFSET 0))"""):
        if row.theirs != row.ours:
            summary = (
                f"{words(row.provider)} has kept {usd(row.theirs)} of this top-up, but the ledger has {usd(row.ours)}."
            )
            yield Observation(row.id, row.workspace_id, summary, repair=RequestPoll(row.id))
