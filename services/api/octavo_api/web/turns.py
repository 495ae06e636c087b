"""Work whose size a customer sets is done in turns, so that one workspace cannot take all threads or processes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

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


_threads = Turns(1)


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Off the event loop, and for each workspace one piece at a time."""
    async with _threads.of(workspace.get()):
        return await asyncio.to_thread(work, *args, **kwargs)
