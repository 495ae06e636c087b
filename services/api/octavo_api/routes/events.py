"""A book's event log, as a list or as a stream."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request
from fastapi.responses import StreamingResponse

from octavo_api.auth import Bearer, caller
from octavo_api.books import OwnBook
from octavo_api.context import Api, Context
from octavo_api.problems import Problem
from octavo_api.shapes import NUMBER, Listing, Paging, Resource
from octavo_database import Row, Transaction
from octavo_payments.money import dollars

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Books"])
_BATCH = 500
_KEEP_ALIVE_SECONDS = 15
_GATHER_SECONDS = 0.1
Allowed = Callable[[], Awaitable[object]]
"""Gives nothing, or raises a `Problem`, once the key, token or session that opened a stream has ended."""


class Event(Resource):
    id: str
    sequence: int
    type: str
    time: datetime
    data: dict[str, Any]


def _read(tx: Transaction, book_id: str, after: int, limit: int) -> Sequence[Row]:
    query = "SELECT * FROM pipeline.events_view WHERE key = %(id)s AND sequence > %(after)s ORDER BY sequence LIMIT %(limit)s"
    return tx.all(query, id=book_id, after=after, limit=limit)


def _event(row: Row) -> Event:
    data = {}
    for name, value in row.data.items():
        if name.endswith("_micros"):
            value = [dollars(amount) for amount in value] if isinstance(value, list) else dollars(value)
        data[name.removesuffix("_micros")] = value
    kind = re.sub(r"(?<!^)(?=[A-Z])", "_", row.type).lower()
    return Event(id=row.id, sequence=row.sequence, type=kind, time=row.time, data=data)


@router.get("/events", response_model=Listing[Event], responses={200: {"content": {"text/event-stream": {}}}})
async def list_events(
    api: Context,
    book: OwnBook,
    window: Paging,
    request: Request,
    bearer: Bearer,
    last_event_id: Annotated[int, Header(ge=0, lt=2**31, description="Resume a stream after this sequence.")] = 0,
) -> Listing[Event] | StreamingResponse:
    """All that has happened to the book, numbered from 1 without gaps. `Accept: text/event-stream` follows it live."""
    (after,) = window.after(NUMBER, (0,))
    if "text/event-stream" in request.headers.get("accept", ""):
        return stream(api, book.id, max(after, last_event_id), lambda: caller(api, bearer))
    return window.listing(await api.run(_read, book.id, after, window.limit + 1), _event, lambda row: (row.sequence,))


def stream(api: Api, book_id: str, after: int, allowed: Allowed) -> StreamingResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(_stream(api, book_id, after, allowed), 200, headers, "text/event-stream")


async def _stream(api: Api, book_id: str, after: int, allowed: Allowed) -> AsyncIterator[str]:
    # In an outage the stream just ends, and the client resumes it.
    with api.changes.watch(book_id) as changed, suppress(Problem):
        yield "retry: 2000\n\n"
        while not api.changes.closed:
            events = [_event(row) for row in await api.run(_read, book_id, after, _BATCH)]
            if not await allowed():  # after the read, so that nothing later than a revocation is sent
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
