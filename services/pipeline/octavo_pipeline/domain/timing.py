"""When to call the endpoint: polls timed from how long its jobs take, and a pace learnt from its 429s."""

from dataclasses import dataclass

_SOONEST = 0.01
_NEAR_LIMIT_SECONDS = 6
_LASTING_CALLS = 50
_SHORTEST_SPELL_SECONDS = 0.4
_FIRST_GAP = 0.007  # RunPod allows 100 to 200 calls a second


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
    """No limit until the endpoint says 429; then slower at each spell of refusals, and faster again each second after.

    It slows no further than to a little above the rate that it managed since the last spell, and at first speeds up
    gently, so that it stays close to the limit.
    """

    gap: float = 0
    free_at: float = 0
    refusals: int = 0
    refused_at: float = float("-inf")
    spell_began: float = float("-inf")
    accepted_since: int = 0

    def reserve(self, now: float) -> float:
        """When the next call may go. Times are handed out ahead, so that a caller who wakes late delays nobody."""
        at = max(now, self.free_at)
        self.free_at = at + self.gap
        return at

    def refused(self, *, sent_at: float, now: float, retry_after: float = 0) -> None:
        if sent_at <= self.refused_at:  # it was already on its way, and says nothing of the new pace
            return
        # A spent allowance refuses any pace until it is renewed, so the rest of a spell only lengthens the pause.
        if not self.refusals and now - self.spell_began > _SHORTEST_SPELL_SECONDS:
            managed = (now - self.spell_began) / max(1, self.accepted_since)
            # A pace that lasted is nearly right, and idle time since then makes `managed` look slower than the limit.
            most = self.gap * (1.04 if self.accepted_since > _LASTING_CALLS else 1.2)
            self.gap = min(2, max(min(0.9 * managed, most), self.gap * 1.02, _FIRST_GAP))
            self.spell_began, self.accepted_since = now, 0
        pause = min(2, (now - self.spell_began) / 5) if self.refusals else 0
        self.refusals, self.refused_at = self.refusals + 1, now
        self.free_at = now + max(pause, self.gap, min(retry_after, 60))

    def accepted(self, *, sent_at: float) -> None:
        if sent_at > self.refused_at:
            self.refusals = 0
        self.accepted_since += 1
        each_second = 0.02 if sent_at - self.refused_at < _NEAR_LIMIT_SECONDS else 0.1
        self.gap = self.gap * (1 - self.gap * each_second) if self.gap > 0.001 else 0
