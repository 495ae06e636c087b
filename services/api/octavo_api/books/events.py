"""A book's event log, as a list or as a stream."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress

from fastapi.responses import StreamingResponse

from octavo_api.access import keys
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.books.schemas import Book, Event
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import NUMBER, Listing, Window, hide_money
from octavo_database import Row, Transaction
from octavo_payments.money import dollars

_BATCH = 500
_KEEP_ALIVE_SECONDS = 15
_GATHER_SECONDS = 0.1
Recheck = Callable[[], Awaitable[Actor | None]]
"""Gives the actor as they are now. It gives None, or raises a `Problem`, once their key, token or session has ended."""


def _read(tx: Transaction, book_id: str, after: int, limit: int) -> Sequence[Row]:
    query = "SELECT * FROM pipeline.events_view WHERE key = %(id)s AND sequence > %(after)s ORDER BY sequence LIMIT %(limit)s"
    return tx.all(query, id=book_id, after=after, limit=limit)


def _event(row: Row) -> Event:
    data = {}
    for name, value in row.data.items():
        if name.endswith("_micros") and hide_money.get():
            value = None
        elif name.endswith("_micros"):
            value = [dollars(amount) for amount in value] if isinstance(value, list) else dollars(value)
        data[name.removesuffix("_micros")] = value
    kind = re.sub(r"(?<!^)(?=[A-Z])", "_", row.type).lower()
    return Event(id=row.id, sequence=row.sequence, type=kind, time=row.time, data=data)


@requires(Permission.READ)
async def listing(api: Api, actor: Actor, book: Book, window: Window) -> Listing[Event]:
    (after,) = window.after(NUMBER, (0,))
    return window.listing(await api.run(_read, book.id, after, window.limit + 1), _event, lambda row: (row.sequence,))


@requires(Permission.READ)
async def stream(api: Api, actor: Actor, book: Book, after: int | None, recheck: Recheck) -> StreamingResponse:
    """With no `after`, it begins at the latest event."""
    if after is None:
        latest = await api.look_up("SELECT sequence FROM pipeline.streams_view WHERE key = %(id)s", id=book.id)
        after = latest.sequence - 1 if latest else 0
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(_stream(api, actor, book.id, after, recheck), 200, headers, "text/event-stream")


async def _stream(api: Api, actor: Actor, book_id: str, after: int, recheck: Recheck) -> AsyncIterator[str]:
    # In an outage the stream just ends, and the client resumes it.
    with api.changes.watch(book_id, keys.change_key(actor.workspace_id)) as changed, suppress(Problem):
        yield "retry: 2000\n\n"
        while not api.changes.closed:
            events = [_event(row) for row in await api.run(_read, book_id, after, _BATCH)]
            if await recheck() != actor:  # after the read, so that nothing later than a revocation is sent
                return
            if events:
                yield "".join(f"id: {event.sequence}\ndata: {event.model_dump_json()}\n\n" for event in events)
                after = events[-1].sequence
                if events[-1].type == "book_deleted":
                    return
            if len(events) < _BATCH:
                if await changed(_KEEP_ALIVE_SECONDS):
                    await asyncio.sleep(_GATHER_SECONDS)
                else:
                    yield ": keep-alive\n\n"
