"""Lets requests wait for a book or a wallet to change, holding no database connection while they do."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")
POLL_SECONDS = 2
"""Behind the wake-ups, which are lost while the listener reconnects."""


class Changes:
    def __init__(self) -> None:
        self._watchers: dict[str, set[asyncio.Event]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self.closed = False

    def announce(self, key: str) -> None:
        """From the listener's thread."""
        if self._loop and key in self._watchers:
            self._loop.call_soon_threadsafe(self._wake, key)

    def close(self) -> None:
        """On shutdown, so that streams end instead of holding it up."""
        self.closed = True
        for key in list(self._watchers):
            self.announce(key)

    def _wake(self, key: str) -> None:
        for watcher in self._watchers.get(key, ()):
            watcher.set()

    @contextmanager
    def watch(self, *keys: str) -> Iterator[Callable[[float], Awaitable[bool]]]:
        """Gives a function that waits so many seconds at most, and says whether a key changed since it last returned."""
        self._loop, changed = asyncio.get_running_loop(), asyncio.Event()

        async def wait(seconds: float) -> bool:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), seconds)
            woken = changed.is_set()
            changed.clear()
            return woken

        for key in keys:
            self._watchers.setdefault(key, set()).add(changed)
        try:
            yield wait
        finally:
            for key in keys:
                self._watchers[key].discard(changed)
                if not self._watchers[key]:
                    del self._watchers[key]

    async def until(self, key: str, look: Callable[[], Awaitable[T | None]], seconds: float) -> T | None:
        """What `look` finds, trying again at each change of the key; None if it finds nothing in time."""
        now = asyncio.get_running_loop().time
        deadline = now() + seconds
        with self.watch(key) as wait:
            while (found := await look()) is None and now() < deadline:
                await wait(min(POLL_SECONDS, deadline - now()))
            return found
