"""Outcomes against notifications. The rule is restated here, as an audit that shared the notifier's could not fault it."""

from collections.abc import Iterator

from octavo_reconciler.checks.subjects import BOOKS, TOLD, WALLETS, followed
from octavo_reconciler.clock import ago
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.domain.wording import count, when
from octavo_reconciler.registry import Page, Subjects, check

OUTCOMES = """(VALUES
    ('BookCompleted', NULL, 'book_complete', NULL),
    ('BookFailed', NULL, 'book_failed', NULL),
    ('BookRejected', NULL, 'book_rejected', NULL),
    ('BookCancelled', NULL, 'book_cancelled', NULL),
    ('BookExpiring', NULL, 'book_expiring', NULL),
    ('BookReady', 'batch_finished', 'batch_finished', NULL),
    ('NotesReady', NULL, 'notes_ready', 'job_id'),
    ('CommentAdded', NULL, 'comment_added', 'comment_id'),
    ('BookPaused', 'credit', 'needs_credit', 'job_id'),
    ('BookPaused', 'capacity', 'needs_capacity', 'job_id'),
    ('TopUpConfirmed', NULL, 'top_up_confirmed', 'top_up_id'),
    ('TopUpInReview', NULL, 'top_up_in_review', 'top_up_id'),
    ('TopUpFailed', NULL, 'top_up_failed', 'top_up_id'),
    ('TopUpExpired', 'unpaid_after_review', 'top_up_failed', 'top_up_id'),
    ('TopUpExpired', 'closed_by_operator', 'top_up_not_credited', 'top_up_id'),
    ('AutoTopUpStopped', NULL, 'auto_top_up_stopped', NULL),
    ('RefundSucceeded', NULL, 'refund_succeeded', 'adjustment_id'),
    ('RefundFailed', NULL, 'refund_failed', 'adjustment_id'),
    ('PaymentReversed', NULL, 'payment_reversed', NULL),
    ('PaymentRestored', NULL, 'payment_restored', NULL)) o (type, reason, kind, subject)"""
_REMEDY = (
    "Delete this key's row from `notifier.cursors` and restart the notifier. It reads the log again, and adds only what is "
    "missing."
)


def _untold(page: Page, owner: str, topic: str) -> Iterator[Observation]:
    for row in page.rows(f"""
        SELECT k.id, e.* FROM unnest(%(ids)s::uuid[]) k (id), LATERAL (
            SELECT e.workspace_id, e.sequence, o.kind
            FROM {owner}.events_view e JOIN {OUTCOMES} ON o.type = e.type AND (o.reason IS NULL OR o.reason = data ->> 'reason')
            WHERE e.key = k.id AND e.sequence <= {followed("notifier", topic, "k.id")} AND NOT EXISTS (
                SELECT FROM notifier.notifications_view n WHERE n.kind = o.kind AND n.workspace_id = e.workspace_id
                AND n.subject = coalesce(e.data ->> o.subject, e.key || '/' || e.sequence) OFFSET 0)
            OFFSET 0) e"""):
        yield Observation(
            row.id, row.workspace_id, f"The customer was not told: event {row.sequence} has no {row.kind} notification."
        )


@check(Cadence.FIVE_MINUTES, BOOKS, promise=TOLD, remedy=_REMEDY)
def book_outcome_untold(page: Page) -> Iterator[Observation]:
    """An outcome of a book has no notification."""
    return _untold(page, "pipeline", "book.events")


@check(Cadence.HOUR, WALLETS, promise=TOLD, remedy=_REMEDY)
def payment_outcome_untold(page: Page) -> Iterator[Observation]:
    """An outcome of a top-up, refund or dispute has no notification."""
    return _untold(page, "billing", "wallet.events")


@check(
    Cadence.FIVE_MINUTES,
    Subjects.named("mail"),
    remedy="Check OCTAVO_SMTP_URL and the mail server. What is waiting goes out by itself once it answers.",
)
def mail_not_leaving(page: Page) -> Iterator[Observation]:
    """The mail server has long been taking nothing."""
    for row in page.rows(f"""
        SELECT count(*) AS waiting, min(created_at) AS since FROM notifier.deliveries_view
        WHERE channel = 'email' AND due_at IS NOT NULL AND created_at < {ago("stuck_seconds")}
          AND (summary_id IS NULL OR attempts <> '[]')  -- a summary is meant to wait
        HAVING count(*) > 0 AND NOT EXISTS (
            SELECT FROM notifier.deliveries_view WHERE channel = 'email' AND state = 'delivered'
            AND created_at > {ago("stuck_seconds")})"""):
        yield Observation(
            "mail",
            None,
            f"The mail server has not taken {count(row.waiting, 'message')}, the oldest from {when(row.since)}.",
        )
