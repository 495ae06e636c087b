"""Holds, captures and releases, as the books' events call for them."""

from typing import Any

from octavo_billing import wallets
from octavo_database import Transaction
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_events import JobClosed, JobOpened, PageTranslated


def handle(tx: Transaction, batch: list[Message[Any]]) -> None:
    events = [event for event in batch if isinstance(event.body, JobOpened | PageTranslated | JobClosed)]
    if not events:
        return
    with wallets.locked(
        tx,
        (event.workspace_id for event in events),
        jobs={event.body.job_id for event in events},
        # Only a release frees credit, and a waiting request carries a price for every page of its book.
        waiting={event.workspace_id for event in events if isinstance(event.body, JobClosed)},
        traces={event.key: event.trace for event in events},
    ) as locked:
        for event in events:
            locked[event.workspace_id].follow(event.body, event.key, event.id)
