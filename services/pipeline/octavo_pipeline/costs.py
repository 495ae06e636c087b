"""How much work each command of a batch is, judged by the length of its book."""

from octavo_database import Transaction
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import ReplaceSegments, ReportPages

LONG_BOOK_PAGES = 1000
"""A decision that reads this many pages takes some tens of milliseconds."""
REWRITTEN_PAGES = 100
"""So does storing new text in this many."""


def of(tx: Transaction, batch: list[Message[object]]) -> dict[str, float]:
    # By the staged sources, since the command that ends an import reads all pages before the book has any.
    rows = tx.all(
        "SELECT id, (SELECT max(number) FROM sources WHERE book_id = id) FROM unnest(%(ids)s::uuid[]) id",
        ids=list({message.key for message in batch}),
    )
    lengths = {book_id: (pages or 0) / LONG_BOOK_PAGES for book_id, pages in rows}
    costs = {message.id: lengths.get(message.key, 0) for message in batch if not isinstance(message.body, ReportPages)}
    costs |= {it.id: it.body.page_count / REWRITTEN_PAGES for it in batch if isinstance(it.body, ReplaceSegments)}
    # Reports read only their own pages, except for the one that ends a job.
    reports = {it.key: it.id for it in batch if isinstance(it.body, ReportPages) and lengths.get(it.key, 0) >= 1}
    return costs | dict.fromkeys(reports.values(), 1)
