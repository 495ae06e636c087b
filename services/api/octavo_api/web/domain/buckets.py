"""A leaky bucket, kept as one number: the seconds until it is empty. Each request adds 1/rate to that."""

from dataclasses import dataclass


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
