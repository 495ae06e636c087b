"""Every check, and the duties that look like checks but belong to another service."""

from octavo_reconciler.checks import books, ledger, margins, messages, notifications, payments, selling, system
from octavo_reconciler.registry import CHECKS

__all__ = [
    "CHECKS",
    "DUTIES",
    "books",
    "ledger",
    "margins",
    "messages",
    "notifications",
    "payments",
    "selling",
    "system",
]

DUTIES = {
    "expired_leases": ("each service", "Work that a dead process had leased falls due again."),
    "unanswered_commands": ("each service", "A command is sent again until it is answered."),
    "missed_events": ("billing, notifier", "An event that Kafka lost is fetched from its owner's log."),
    "page_retries": ("pipeline", "A failed page is tried again, and a job at the endpoint is re-attached."),
    "endpoint_keep_alive": ("pipeline", "An idle endpoint gets a small job, so that it keeps its workers."),
    "retention": ("pipeline", "A book is warned of its expiry, then deleted."),
    "top_up_deadlines": ("billing", "An unpaid checkout is closed at its provider, then expired."),
    "abandoned_uploads": ("api", "A file whose upload never became a book is removed."),
    "delivery_retries": ("notifier", "Mail and webhooks are tried again, with back-off."),
}
"""By name: the owner, and what it does."""
