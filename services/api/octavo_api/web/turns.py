"""Work whose size a customer sets is done in turns, so that one workspace cannot take all threads or processes."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

from octavo_runtime.time_shares import TimeShares

P = ParamSpec("P")
T = TypeVar("T")

workspace: ContextVar[str | None] = ContextVar("workspace", default=None)
"""That of the request being served, once it is known."""


class Turns:
    def __init__(self, each: int) -> None:
        self._each = each
        self._waiting: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def of(self, workspace_id: str | None) -> AsyncIterator[None]:
        """Waits while this workspace has `each` pieces of such work under way on this replica."""
        if workspace_id is None:
            yield
            return
        async with self._waiting.setdefault(workspace_id, asyncio.Semaphore(self._each)):
            yield


class HeavyTurns(Turns):
    """One piece at a time, with a rest for a workspace that has had its share of this replica's time."""

    def __init__(self) -> None:
        super().__init__(1)
        self._shares = TimeShares()

    @asynccontextmanager
    async def of(self, workspace_id: str | None) -> AsyncIterator[None]:
        async with super().of(workspace_id):
            await asyncio.sleep(self._shares.wait_seconds(workspace_id or ""))
            began = time.monotonic()
            try:
                yield
            finally:
                self._shares.spend(workspace_id or "", time.monotonic() - began)


_threads = Turns(1)


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Off the event loop, and for each workspace one piece at a time."""
    async with _threads.of(workspace.get()):
        return await asyncio.to_thread(work, *args, **kwargs)
