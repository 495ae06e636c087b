"""Work whose size a customer sets is done in turns, so that one workspace cannot take all threads or processes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class Turns:
    def __init__(self, each: int) -> None:
        self._each = each
        self._waiting: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def of(self, workspace_id: str) -> AsyncIterator[None]:
        """Waits while this workspace has `each` pieces of such work under way on this replica."""
        own = self._waiting.setdefault(workspace_id, asyncio.Semaphore(self._each))
        async with own:
            yield
