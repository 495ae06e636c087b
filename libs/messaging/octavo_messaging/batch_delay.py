"""How often a consumer commits. A transaction costs as much as dozens of messages, so under load batches should grow."""

from dataclasses import dataclass

BURST = 5
"""Large batches that may follow each other at once after a quiet spell."""
LARGE = 10
"""Messages in a batch. Smaller ones earn a shorter rest, so a trickle is never held up."""


@dataclass
class BatchDelay:
    """A short wait after each batch, in which the next one grows. Time already spent waiting for messages counts toward it."""

    seconds: float
    _saved: float = float("inf")

    def idled(self, seconds: float) -> None:
        self._saved += seconds

    def rest(self, messages: int) -> float:
        """Seconds to wait after a batch."""
        left = min(self._saved, BURST * self.seconds) - self.seconds * min(1, messages / LARGE)
        self._saved = max(0, left)
        return max(0, -left)
