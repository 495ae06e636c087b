"""An engine's health, as one dispatcher has seen it. Times are seconds on any steady clock."""

import math
from dataclasses import dataclass, field
from typing import Literal

from octavo_pipeline.domain.answers import Misconfigured

Shortage = Literal["throttled", "turned_away", "failing", "unreachable"]
"""It has no GPU; it refuses work for now; its calls fail; even its health check fails."""
EngineState = Literal["up", "no_capacity", "down", "misconfigured"]
Condition = Literal["ok", "unreachable", "throttled", "misconfigured"]

STATES: tuple[EngineState, ...] = ("up", "no_capacity", "down", "misconfigured")
CONDITIONS: tuple[Condition, ...] = ("ok", "unreachable", "throttled", "misconfigured")


@dataclass(frozen=True)
class Status:
    state: EngineState = "up"
    """Where work goes. It changes within seconds, since moving work costs little."""
    condition: Condition = "ok"
    """What customers are told. It changes only when the trouble has lasted."""
    seconds: float = 0
    """How long the trouble has lasted."""
    unreachable: bool = False
    """Whether even the work that it is running is lost."""
    code: str | None = None


@dataclass
class Health:
    failover_seconds: float
    capacity_seconds: float
    fault: Misconfigured | None = None
    faulty_at: float = -math.inf
    """The last time at which it is known to have had a fault."""
    proven_at: float = -math.inf
    """When the latest job that it translated was sent."""
    _fault_since: float = 0
    _lost_canary: bool = False
    _since: dict[Shortage, float] = field(default_factory=dict)

    def note(self, shortage: Shortage, holds: bool, now: float) -> None:
        if holds:
            self._since.setdefault(shortage, now)
        else:
            self._since.pop(shortage, None)

    def clear_shortages(self) -> None:
        self._since.clear()

    def fail(self, fault: Misconfigured, now: float) -> None:
        self._fault_since = self._fault_since if self.fault else now
        self.fault, self.faulty_at = fault, now

    def lose_canary(self, now: float) -> None:
        """Not for the operator to mend, but it excuses the jobs that it loses until it recovers."""
        self._lost_canary = True
        self.note("failing", True, now)

    def recover(self, now: float, sent_at: float | None) -> None:
        """It has translated a job. `sent_at` is None for one that was taken over."""
        if self.fault or self._lost_canary:
            self.fault, self._lost_canary, self.faulty_at = None, False, now
        if sent_at is not None:
            self.proven_at = max(self.proven_at, sent_at)
        self.clear_shortages()

    def status(self, now: float) -> Status:
        if self.fault:
            return Status("misconfigured", "misconfigured", now - self._fault_since, code=self.fault.code)
        ages = {shortage: now - since for shortage, since in self._since.items()}
        brief = {it for it, age in ages.items() if age >= min(self.failover_seconds, self.capacity_seconds)}
        lasting = {it for it, age in ages.items() if age >= self.capacity_seconds}
        if not brief:
            return Status()
        return Status(
            "down" if brief & {"failing", "unreachable"} else "no_capacity",
            "throttled" if lasting & {"throttled", "turned_away"} else "unreachable" if lasting else "ok",
            max(ages.values()),
            "unreachable" in brief,
        )


def worst(*statuses: Status) -> Status:
    """Replicas act on the worst that any of them has seen, and the one that saw it probes until it has passed."""
    return max(statuses, key=lambda it: (STATES.index(it.state), CONDITIONS.index(it.condition)), default=Status())
