"""The places at one engine, and the tasks that were prefetched: leased before there was a place for them.

A round has a fixed cost, so an engine that ends hundreds of jobs a second is served best by few and large rounds. A task
keeps its place until a crash could no longer make it be sent again, so prefetching adds nothing to what a crash repeats.
"""

import asyncio
from collections import deque

from octavo_pipeline.dispatch.tasks import Task
from octavo_pipeline.engines.client import Client

PREFETCH_SECONDS = 0.4
"""So much work is held at most, which is also the longest that it delays another workspace's first page."""
_LEAST_PREFETCHED = 100


class Window:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._placed: set[Task] = set()
        self.waiting: dict[Task, asyncio.Future[None]] = {}
        """In order of arrival."""
        self._ended: deque[float] = deque()

    async def enter(self, task: Task, *, at_once: bool = False) -> None:
        self.waiting[task] = placed = asyncio.get_running_loop().create_future()
        if at_once:
            self._place(task)
        self._fill()
        await placed

    def leave(self, task: Task) -> None:
        self.waiting.pop(task, None)
        self._placed.discard(task)
        self._fill()

    def count_ended(self, now: float) -> None:
        self._ended.append(now)

    def prefetch(self, now: float) -> int:
        """How many tasks to hold beyond the window, going by the jobs that have just ended."""
        while self._ended and self._ended[0] < now - PREFETCH_SECONDS:
            self._ended.popleft()
        return max(0, len(self._ended) - self._client.window) if len(self._ended) >= _LEAST_PREFETCHED else 0

    def _fill(self) -> None:
        while self.waiting and len(self._placed) < self._client.window:
            self._place(next(iter(self.waiting)))

    def _place(self, task: Task) -> None:
        if not (placed := self.waiting.pop(task)).cancelled():
            self._placed.add(task)
            placed.set_result(None)
