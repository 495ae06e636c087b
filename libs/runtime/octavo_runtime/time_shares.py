"""A process runs Python on one core, so heavy work on any thread slows all others. Each workspace gets a share of the time."""

import time
from collections.abc import Callable

SHARE = 0.1
BURST_SECONDS = 4
"""So much heavy work goes without a rest, which is more than a usual book ever needs."""


class TimeShares:
    """For one thread, or under a lock."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._repaid_at: dict[str, float] = {}

    def spend(self, workspace_id: str, seconds: float) -> None:
        """For work that has just ended."""
        now = self._clock()
        repaid_at = max(self._repaid_at.get(workspace_id, 0), now - seconds) + seconds / SHARE
        self._repaid_at = {name: at for name, at in self._repaid_at.items() if at > now} | {workspace_id: repaid_at}

    def wait_seconds(self, workspace_id: str) -> float:
        return max(0, self._repaid_at.get(workspace_id, 0) - self._clock() - BURST_SECONDS / SHARE)
