"""What follows from an attempt to deliver."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from octavo_runtime.backoff import backoff

State = Literal["pending", "delivered", "failed", "dropped"]


@dataclass(frozen=True, slots=True)
class Outcome:
    state: State
    """`pending` is a failure that may pass; `dropped`, that there is no longer anywhere to send it."""
    detail: str
    """In our own words, for the log that the workspace reads: never what the other side wrote."""
    retry_after_seconds: float = 0


def of_status(status: int, retry_after: str = "") -> Outcome:
    if 200 <= status < 300:
        return Outcome("delivered", f"HTTP {status}")
    if status == 410:
        return Outcome("failed", "HTTP 410: the endpoint says that it is gone for good.")
    if 300 <= status < 400:
        return Outcome("pending", f"HTTP {status}: redirects are not followed. Give the endpoint its final URL.")
    return Outcome(
        "pending", f"HTTP {status}", int(retry_after) if retry_after.isdecimal() and len(retry_after) < 9 else 0
    )


def next_step(
    outcome: Outcome, attempts: int, age: timedelta, *, first: float, most: float, patience: timedelta
) -> tuple[State, float | None]:
    """The delivery's state after so many attempts, and the seconds until the next one."""
    if outcome.state != "pending":
        return outcome.state, None
    if age >= patience:
        return "failed", None
    return "pending", min(most, max(backoff(attempts, first, most), outcome.retry_after_seconds))
