"""When to call the endpoint: polls timed from how long its jobs take, and a pace learnt from its 429s."""

from dataclasses import dataclass

from octavo_runtime.backoff import backoff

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
        queued = ahead * self.queue_seconds_per_job
        # A queue's time is a rough guess, so aim at the middle of the run: seen running, a job's end can be timed exactly.
        start = max(0, queued - self.run_seconds / 2) if began is None else began
        expected = start + self.run_seconds
        least = self.run_seconds * (0.75 if seen_queued else 0.1)
        overdue = (age - expected) * (2 if seen_queued else 0.7)  # one that is still queued has its whole run before it
        return max(expected - age + _SOONEST, least, _SOONEST, overdue)


@dataclass
class Pace:
    """No limit until the endpoint says 429; then slower at each spell of refusals, and a tenth faster each second after."""

    gap: float = 0
    free_at: float = 0
    refusals: int = 0
    refused_at: float = float("-inf")

    def refused(self, *, sent_at: float, now: float, retry_after: float = 0) -> None:
        if sent_at <= self.refused_at:  # it was already on its way, and says nothing of the new pace
            return
        # A spent allowance refuses any pace until it is renewed, so the rest of a spell only lengthens the pause.
        if not self.refusals:
            self.gap = min(2, max(self.gap * 1.5, 0.004))
        self.refusals, self.refused_at = self.refusals + 1, now
        self.free_at = now + max(backoff(self.refusals, first=0.05, most=2), min(retry_after, 60))

    def accepted(self, *, sent_at: float) -> None:
        if sent_at > self.refused_at:
            self.refusals = 0
        self.gap = self.gap * (1 - self.gap / 10) if self.gap > 0.001 else 0
