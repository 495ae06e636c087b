"""One step of one page at one engine, from its lease until there is a verdict."""

import asyncio
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from prometheus_client import Counter

from octavo_pipeline.domain import steps
from octavo_pipeline.domain.answers import Completed, NoCapacity
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.domain.steps import Draft
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.engines.monitor import Monitor
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime.backoff import backoff
from octavo_translation.gate import Refused
from octavo_translation.page import PageInput
from octavo_translation.protocol import Verdict

OUTCOMES = Counter("octavo_runpod_outcomes", "How jobs at the engines ended", ["outcome", "engine", "step"])
_outcomes = cache(OUTCOMES.labels)


class Claim(NamedTuple):
    """A dispatch, and the lease under which this process has it."""

    book_id: str
    page: int
    turn: int
    lease_id: str


@dataclass(frozen=True)
class Work:
    """What is known of the page."""

    page: PageInput
    """Its paragraphs that need a translation; for `read`, those of its whole stretch."""
    steps: list[str]
    kept: list[str | None] | None = None
    """From an earlier edition: for each paragraph its translation, or None."""
    draft: Draft | None = None
    basis: str = ""
    """See `steps.basis`."""
    flags: tuple[str, ...] = ()
    typography: str = "none"

    @property
    def step(self) -> str | None:
        return self.draft.step if self.draft else self.page.task


@dataclass(eq=False)
class Task:
    id: Claim
    workspace_id: str
    trace: str | None
    route: Route
    engine: str | None
    """None when the catalogue no longer has the one that it was sent to."""
    work: Work | None
    """None when it was withdrawn before this process leased it, or could not be prepared."""
    job: RemoteJob
    losses: int = 0
    stored_remote_id: str | None = None
    verdict: Verdict | None = None
    """With none it goes back to the queue."""
    running: asyncio.Task[None] = field(init=False)
    stopping: bool = False

    @property
    def completed_id(self) -> str | None:
        """Of the job that gave its verdict."""
        return None if self.verdict is None else self.job.completed_id

    def request(self) -> PageInput | None:
        """What its engine is sent. None if it has no engine or work, or if an earlier turn has done this step."""
        if self.work and self.engine and self.work.step == self.route.step:
            return steps.request(self.work.page, self.work.draft)
        return None


async def perform(task: Task, page: PageInput, engine: Monitor, settings: DispatchSettings) -> Verdict:
    """Waits out all trouble that is not the page's own. The dispatcher stops it if another engine can do better."""
    if not page.segments:
        return steps.of_blank(page)
    job, shortages = task.job, 0
    while True:
        ending, ruling = await engine.try_page(page, job, last_loss=task.losses + 1 >= settings.runpod_losses)
        unusable = isinstance(ending, Completed) and (ruling.verdict is None or isinstance(ruling.verdict, Refused))
        _outcomes("failed" if unusable else type(ending).__name__.lower(), engine.name, page.task).inc()
        if ruling.verdict is not None:
            return ruling.verdict
        if ruling.lost:
            task.losses += 1
            await engine.client.cancel(job)
        if isinstance(ending, NoCapacity):
            shortages += 1
            await asyncio.sleep(max(ending.retry_after, backoff(shortages, first=1, most=settings.canary_seconds)))
