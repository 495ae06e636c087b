"""Gives a repeated request the ID of the first. Whatever a route then does is idempotent by that ID."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Annotated

import pydantic_core
from fastapi import Depends, Header, Request

from octavo_api.web.context import Api, Context
from octavo_api.web.problems import RETRY_SOON, Problem
from octavo_database import Transaction
from octavo_messaging.envelope import new_id


def fingerprint(*parts: object) -> bytes:
    return hashlib.sha256(pydantic_core.to_json(parts)).digest()


@dataclass(frozen=True)
class Repeats:
    api: Api
    route: str
    key: str | None = None

    @asynccontextmanager
    async def identify(self, caller: str, payload: object, *, derive: bool = False) -> AsyncIterator[str]:
        """With `derive`, the same payload soon after is a repeat even with no key: for requests that state cannot tell apart."""
        digest = fingerprint(self.route, payload)
        if self.key is None:
            yield await self.api.run(_recent, caller, digest, self.api.settings.repeat_seconds) if derive else new_id()
            return
        request_id = await self.api.run(_begin, caller, self.key, digest, self.api.settings.in_flight_seconds)
        try:
            yield request_id
        finally:
            with suppress(Problem):  # then the key frees itself
                await self.api.run(_end, caller, self.key)


def _recent(tx: Transaction, caller: str, digest: bytes, seconds: float) -> str:
    request_id: str = tx.value(
        """INSERT INTO requests AS r (caller, key, fingerprint, id, expires_at)
           VALUES (%(caller)s, %(key)s, %(digest)s, gen_random_uuid(), now() + %(seconds)s * interval '1s')
           ON CONFLICT (caller, key) DO UPDATE SET (id, expires_at) = (
               CASE WHEN r.expires_at > now() THEN r.id ELSE excluded.id END,
               CASE WHEN r.expires_at > now() THEN r.expires_at ELSE excluded.expires_at END)
           RETURNING id""",
        caller=f"{caller} with no key",
        key=digest.hex(),
        digest=digest,
        seconds=seconds,
    )
    return request_id


def _begin(tx: Transaction, caller: str, key: str, digest: bytes, seconds: float) -> str:
    first = tx.first(
        """INSERT INTO requests AS r (caller, key, fingerprint, id) VALUES (%(caller)s, %(key)s, %(digest)s, gen_random_uuid())
           ON CONFLICT (caller, key) DO UPDATE SET id = r.id RETURNING id, fingerprint, busy_until > now() AS busy""",
        caller=caller,
        key=key,
        digest=digest,
    )
    if first.fingerprint != digest:
        raise Problem(
            422, "key_reused", "This Idempotency-Key was used for another request. Use a new key for this one."
        )
    if first.busy:
        raise Problem(
            409, "in_flight", "The request with this Idempotency-Key is still running. Repeat it shortly.", RETRY_SOON
        )
    _end(tx, caller, key, seconds)
    return str(first.id)


def _end(tx: Transaction, caller: str, key: str, in_seconds: float | None = None) -> None:
    statement = "UPDATE requests SET busy_until = now() + %(s)s::float * interval '1s' WHERE (caller, key) = (%(caller)s, %(key)s)"
    tx.execute(statement, caller=caller, key=key, s=in_seconds)


_KEY = Header(
    alias="Idempotency-Key", max_length=255, description="Repeats with this key have the effect of one request."
)


async def _repeats(api: Context, request: Request, key: Annotated[str | None, _KEY] = None) -> Repeats:
    return Repeats(api, f"{request.method} {request.url.path}", key or None)


Idempotency = Annotated[Repeats, Depends(_repeats)]
