"""A leaky bucket, kept as one number: the seconds until it is empty. Each request adds 1/rate to that."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import TLRUCache


@dataclass(frozen=True)
class Allowance:
    per_second: float
    burst: int

    @property
    def cost_seconds(self) -> float:
        return 1 / self.per_second

    def wait_seconds(self, backlog_seconds: float) -> float:
        """How long until the bucket has room for one more; 0 if it has now."""
        return max(0, round(backlog_seconds - (self.burst - 1) * self.cost_seconds, 6))


class Buckets:
    """One for each name, in memory. A bucket that has run empty is forgotten."""

    def __init__(self, allowance: Allowance, clock: Callable[[], float]) -> None:
        self.allowance, self._clock = allowance, clock
        self._empty_at: TLRUCache[str, float] = TLRUCache(math.inf, lambda _name, empty_at, _now: empty_at, clock)

    def wait_seconds(self, name: str) -> float:
        return self.allowance.wait_seconds(self._backlog(name))

    def add(self, name: str, count: int = 1, backlog_seconds: float | None = None) -> None:
        """On top of what it holds, or else of a backlog that is known from elsewhere."""
        backlog = self._backlog(name) if backlog_seconds is None else backlog_seconds
        self._empty_at[name] = self._clock() + backlog + count * self.allowance.cost_seconds

    def _backlog(self, name: str) -> float:
        return max(0, self._empty_at.get(name, 0) - self._clock())
