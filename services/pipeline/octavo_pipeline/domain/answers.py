"""How a job at an engine can end, and what each of RunPod's answers means. Only `Failed` can cost a page an attempt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from octavo_translation import protocol


@dataclass(frozen=True)
class Answer:
    status: int
    """The HTTP status; 0 when nothing readable came back."""
    body: Mapping[str, Any]

    def seconds(self, field: str) -> float | None:
        value = self.body.get(field)
        return value / 1000 if isinstance(value, int | float) and 0 <= value < 1e12 else None


@dataclass(frozen=True)
class Completed:
    output: object


@dataclass(frozen=True)
class Failed:
    code: str
    error: str = field(default="", compare=False, repr=False)
    """As the worker gave it. It may quote the book."""


@dataclass(frozen=True)
class Misconfigured:
    code: str


@dataclass(frozen=True)
class Transient:
    """Ask again."""


@dataclass(frozen=True)
class Waiting:
    running: bool


@dataclass(frozen=True)
class NoCapacity:
    """Submit again later, however often it takes."""

    retry_after: float = 0


@dataclass(frozen=True)
class Lost:
    """It vanished before it was seen to run. Submit again, a few times."""


Ending = Completed | Failed | Misconfigured | NoCapacity | Lost

_REFUSALS = {401: "key_refused", 403: "key_refused", 402: "no_funds", 404: "no_endpoint"}


def trouble(answer: Answer) -> Transient | Misconfigured | None:
    """Of any call: None if it went through."""
    if answer.status in (0, 408, 429) or answer.status >= 500:
        return Transient()
    if answer.status >= 300:
        return Misconfigured(_REFUSALS.get(answer.status, "unexpected_answer"))
    return None


def of_status(answer: Answer, *, seen_running: bool) -> Ending | Transient | Waiting:
    """A 404 is read as a job that is gone: the caller must first make sure that the endpoint itself is there."""
    if answer.status == 404:
        return Failed("job_vanished") if seen_running else Lost()
    if problem := trouble(answer):
        return problem
    match answer.body.get("status"):
        case "COMPLETED":
            return Completed(answer.body.get("output"))
        case "FAILED":
            error = str(answer.body.get("error"))
            kinds: dict[str, Ending] = {"capacity": NoCapacity(), "misconfigured": Misconfigured("model_refused")}
            return kinds.get(protocol.failure(error), Failed("worker_failed", error))
        case "CANCELLED":
            return Failed("job_cancelled")
        case "TIMED_OUT":
            return Failed("job_timed_out") if seen_running or "executionTime" in answer.body else Lost()
        case "IN_PROGRESS" | "RUNNING":
            return Waiting(running=True)
        case "IN_QUEUE":
            return Waiting(running=False)
    return Misconfigured("unexpected_answer")


def of_llm_error(kind: protocol.Failure, retry_after: float = 0) -> Ending:
    if kind == "capacity":
        return NoCapacity(retry_after)
    return Misconfigured("server_refused") if kind == "misconfigured" else Failed("worker_failed")


def _workers(health: Answer) -> set[str]:
    """The states that at least one worker is in. They overlap, so they are never summed."""
    workers = health.body.get("workers")
    return {state for state, count in workers.items() if count} if isinstance(workers, dict) else set()


def throttled(health: Answer) -> bool:
    workers = _workers(health)
    return "throttled" in workers and not workers & {"running", "ready", "initializing"}


def past_queue_deadline(health: Answer) -> Misconfigured | NoCapacity:
    workers = _workers(health)
    takes_nothing = "ready" in workers and not workers & {"running", "initializing"}
    return Misconfigured("no_workers") if workers <= {"unhealthy"} or takes_nothing else NoCapacity()
