"""Keeps keys and sessions that do not exist from costing a query each.

An address may be a proxy's or a whole office's, so one that sends too many is not shut out. Its secrets wait a moment, and
are then screened in one query: those that exist go on as usual.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from ipaddress import IPv6Address, ip_network

from octavo_api.web.domain.buckets import Allowance, Buckets
from octavo_database import Row

host: ContextVar[str] = ContextVar("host", default="")
"""Where the request being served came from."""
_GATHER_SECONDS = 0.25
_EXISTING = """SELECT array(SELECT digest FROM api_keys WHERE digest = ANY(%(digests)s)
                            UNION ALL SELECT digest FROM passes WHERE digest = ANY(%(digests)s)) AS digests"""
LookUp = Callable[..., Awaitable[Row]]


def address() -> str:
    """What counts as one client: with IPv6, a subscriber has a whole /64."""
    text = host.get()
    try:
        return str(IPv6Address(text).ipv4_mapped or ip_network((text, 64), strict=False)) if ":" in text else text
    except ValueError:
        return text


class UnknownSecrets:
    """Each replica counts alone, on its event loop."""

    def __init__(self, allowance: Allowance) -> None:
        self._buckets = Buckets(allowance, time.monotonic)
        self._waiting: set[bytes] = set()
        self._screening: asyncio.Task[set[bytes]] | None = None

    async def find(self, look_up: LookUp, query: str, digest: bytes, **values: object) -> tuple[Row, float]:
        """The row for `%(digest)s`, or None; and how long the client should wait, if it is over its limit."""
        client = address()
        wait = self._buckets.wait_seconds(client)
        if wait and not await self._exists(look_up, digest):
            return None, wait
        row = await look_up(query, digest=digest, **values)
        if row is None:
            self._buckets.add(client)
        return row, 0

    async def _exists(self, look_up: LookUp, digest: bytes) -> bool:
        self._waiting.add(digest)
        self._screening = self._screening or asyncio.create_task(self._screen(look_up))
        return digest in await asyncio.shield(self._screening)

    async def _screen(self, look_up: LookUp) -> set[bytes]:
        await asyncio.sleep(_GATHER_SECONDS)
        digests, self._waiting, self._screening = list(self._waiting), set(), None
        return set((await look_up(_EXISTING, digests=digests)).digests)
