"""When to call the endpoint: polls timed from how long its jobs take, and a pace learnt from its 429s."""

from dataclasses import dataclass

_SOONEST = 0.01


@dataclass
class Forecast:
    """Learns from the endpoint's own timings, so that polling late cannot make the next poll later still."""

    run_seconds: float = 0
    queue_seconds_per_job: float = 0
    samples: int = 0

    def learn(self, *, queued: float, ran: float, ahead: int) -> None:
        self.samples += 1
        weight = max(0.1, 1 / self.samples)
        self.run_seconds += weight * (ran - self.run_seconds)
        if ahead:
            self.queue_seconds_per_job += weight * (queued / ahead - self.queue_seconds_per_job)

    def wait(self, *, age: float, ahead: int, began: float | None, seen_queued: bool) -> float:
        """Seconds to the next poll of a job that had `ahead` jobs before it, and `began` to run at that age."""
        expected = (ahead * self.queue_seconds_per_job if began is None else began) + self.run_seconds
        least = self.run_seconds * (0.75 if seen_queued else 0.1)
        return max(expected - age + _SOONEST, least, _SOONEST, (age - expected) * 0.7)


@dataclass
class Pace:
    """No limit until the endpoint says 429; then slower at each refusal, and faster again while it says nothing."""

    gap: float = 0
    slowed_at: float = float("-inf")

    def refused(self, *, sent_at: float, now: float) -> None:
        if sent_at > self.slowed_at:  # calls already on their way say nothing of the new pace
            self.gap, self.slowed_at = min(2, max(self.gap * 1.6, 0.004)), now

    def accepted(self) -> None:
        self.gap *= 0.75 if self.gap > 0.2 else 0.98
        if self.gap < 0.001:
            self.gap = 0
