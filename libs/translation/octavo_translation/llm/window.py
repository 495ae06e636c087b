"""How many requests a server is sent at once. One that works through them in turn, as Ollama does, would time them all out."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

_ANSWERS_TO_GROW = 8


@dataclass
class Concurrency:
    """What went on at the server during one request."""

    most_open: int
    answered: int = 0

    @property
    def crowded(self) -> bool:
        """Whether the others can be the cause of its failure. They are not if several rounds of them overtook it."""
        return self.most_open > 1 and self.answered < 2 * self.most_open


class Window:
    def __init__(self, most: int, timeout_seconds: float) -> None:
        self._most, self._size, self._timeout_seconds = most, most, timeout_seconds
        self._open: dict[int, Concurrency] = {}
        self._wanting_quiet = 0
        self._quick_answers = 0
        self._changed = asyncio.Event()

    @property
    def size(self) -> int:
        return 1 if self._wanting_quiet else self._size

    @asynccontextmanager
    async def place(self, *, alone: bool) -> AsyncIterator[Concurrency]:
        """Waits for room, before any time-out begins."""
        concurrency = Concurrency(1)
        self._wanting_quiet += alone
        try:
            while len(self._open) >= self.size or (self._wanting_quiet and not alone):
                await self._changed.wait()
            self._open[id(concurrency)] = concurrency
            for other in self._open.values():
                other.most_open = max(other.most_open, len(self._open))
            yield concurrency
        finally:
            self._open.pop(id(concurrency), None)
            self._wanting_quiet -= alone
            self._changed.set()
            self._changed = asyncio.Event()

    def answered(self, since: float) -> None:
        """It grows again while one more request would still leave half of the time-out to spare."""
        for other in self._open.values():
            other.answered += 1
        quick = (time.monotonic() - since) * (self._size + 1) / self._size < self._timeout_seconds / 2
        self._quick_answers = self._quick_answers + 1 if quick else 0
        if self._quick_answers >= max(_ANSWERS_TO_GROW, self._size) and self._size < self._most:
            self._size, self._quick_answers = self._size + 1, 0

    def shrink(self, concurrency: Concurrency, *, timed_out: bool) -> None:
        """For a request that failed beside others, and then succeeded alone."""
        managed = min(concurrency.answered, concurrency.most_open) if timed_out else concurrency.most_open
        self._size, self._quick_answers = min(self._size, max(1, managed // 2)), 0
