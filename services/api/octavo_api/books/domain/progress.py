"""How far a book has got, counting the steps that its undelivered pages have passed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

# A step's rough cost beside a page's translation. One reading serves about seven pages, and a check writes little.
_WEIGHTS = {"read": 0.15, "translate": 1.0, "edit": 1.0, "check": 0.5}


@dataclass(frozen=True)
class Work:
    """The open job's pages that are not delivered yet."""

    steps: Sequence[str] = ("translate",)
    pages_at_step: Mapping[str, int] = field(default_factory=dict)
    """A page at `notes` waits for the reading. One at `read` stands for a stretch that is still to be read."""
    stretches_read: int = 0
    """In this job."""

    @property
    def stretches(self) -> int:
        return self.stretches_read + self.pages_at_step.get("read", 0)

    @property
    def pages_unread(self) -> int:
        return self.pages_at_step.get("notes", 0) + self.pages_at_step.get("read", 0)

    def pages_done(self, *, with_reading: bool = True) -> float:
        """The finished steps, as so many whole pages."""
        weights = {step: _WEIGHTS.get(step, 1.0) for step in self.steps if with_reading or step != "read"}
        done = self.pages_unread * weights.get("read", 0) * self.stretches_read / max(1, self.stretches)
        passed = 0.0
        for step, weight in weights.items():
            done += self.pages_at_step.get(step, 0) * passed
            passed += weight
        return done / passed


def fraction(work: Work, translated: int, included: int) -> float:
    return round(min(1, (translated + work.pages_done()) / included), 4) if included else 0


def seconds_left(work: Work, left: int, delivered: int, seconds: float, since_approval: float | None) -> int | None:
    """At the pace of a job that has `delivered` pages in `seconds`. A wait for approval does not count against it.

    There is none until a page has been translated, since the pace of the reading says little about the rest.
    """
    if not delivered and not work.pages_done(with_reading=False):
        return None
    waited = since_approval is not None and since_approval < seconds
    begun = work.pages_done(with_reading=not waited)
    return round(max(0, left - begun) * min(seconds, since_approval or seconds) / (delivered + begun))
