"""How often a consumer commits. A transaction costs as much as dozens of messages, so in a flood they should gather."""

from dataclasses import dataclass

BURST = 5
"""Transactions that may follow each other at once after a quiet spell: more than the steps of one request."""


@dataclass
class Gathering:
    """Each transaction is paid for with so many seconds of rest, and time spent waiting for messages counts as rest."""

    seconds: float
    _saved: float = float("inf")

    def idled(self, seconds: float) -> None:
        self._saved += seconds

    def rest(self) -> float:
        """Seconds to wait after a transaction."""
        left = min(self._saved, BURST * self.seconds) - self.seconds
        self._saved = max(0, left)
        return max(0, -left)
