"""The subjects, and the promises, that several checks share."""

from octavo_reconciler.registry import Subjects

BOOKS = Subjects(
    "SELECT id FROM pipeline.books_view",
    "SELECT key FROM pipeline.streams_view WHERE changed_at > %(since)s ORDER BY changed_at DESC",
)
WALLETS = Subjects(
    "SELECT workspace_id FROM billing.wallets_view",
    "SELECT key FROM billing.streams_view WHERE changed_at > %(since)s ORDER BY changed_at DESC",
)

NO_WEDGE = "No book is stuck"
PAY_ONCE = "A page is paid for once, and only if delivered"
MONEY_ADDS_UP = "Money adds up"
PAID_IS_CREDITED = "A payment is credited once"
ONE_WRITER = "A book has one job and one gapless log"
TOLD = "Every outcome is told"
DELETED_IS_GONE = "Deleted text stays deleted"


def followed(service: str, topic: str, key: str) -> str:
    """SQL for the last of a key's events that a service has applied. What lies beyond is lag, and is not audited."""
    return f"coalesce((SELECT sequence FROM {service}.cursors_view WHERE (topic, key) = ('{topic}', {key})), 0)"


def billing_has_caught_up(book: str) -> str:
    head = f"coalesce((SELECT sequence FROM pipeline.streams_view WHERE key = {book}), 0)"
    return f"{followed('billing', 'book.events', book)} >= {head}"
