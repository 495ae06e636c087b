"""One step of one page at one engine, from its lease until there is a verdict."""

import asyncio
from dataclasses import dataclass, field
from typing import NamedTuple

from prometheus_client import Counter

from octavo_pipeline.domain.answers import Completed, Failed, Lost, Misconfigured, NoCapacity
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.domain.steps import Draft
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.engines.monitor import Monitor
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime.backoff import backoff
from octavo_translation import gate, protocol
from octavo_translation.page import PageInput
from octavo_translation.protocol import Verdict

OUTCOMES = Counter("octavo_runpod_outcomes", "How jobs at the engines ended", ["outcome"])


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
    """What a draft was made for. One that was made for another tier, or before a redo, is not used."""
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
    """None when it was withdrawn before this process leased it."""
    job: RemoteJob
    losses: int = 0
    stored_remote_id: str | None = None
    verdict: Verdict | None = None
    """With none it goes back to the queue."""
    running: asyncio.Task[None] = field(init=False)
    stopping: bool = False


async def perform(task: Task, page: PageInput, engine: Monitor, settings: DispatchSettings) -> Verdict:
    """Waits out all trouble that is not the page's own. The dispatcher stops it if another engine can do better."""
    job, shortages = task.job, 0
    while task.losses < settings.runpod_losses:
        await engine.usable()
        ending = await engine.run(page, job)
        if isinstance(ending, Completed):
            verdict = protocol.judge(page, "octavo", ending.output)
            if not isinstance(verdict, gate.Refused):
                OUTCOMES.labels("completed").inc()
                if not isinstance(verdict, gate.Accepted):
                    return verdict
                if verdict.segments != page.segments:
                    engine.proved_sound()
                # Unchanged is right for a list of names, but it is also what an engine that only copies gives.
                elif not await engine.is_sound():
                    job.changed()
                    continue
                return verdict
            ending = Failed(verdict.code)
        OUTCOMES.labels(type(ending).__name__.lower()).inc()
        job.changed()
        match ending:
            case Failed(code):
                if await engine.is_sound():
                    return gate.Refused(code)
            case Misconfigured("no_workers"):
                engine.failed(ending)  # a canary would wait out the whole queue deadline to learn the same
            case Misconfigured():
                if await engine.is_sound():  # only this page meets it
                    await engine.client.cancel(job)
                    task.losses += 1
            case NoCapacity(retry_after):
                engine.note("turned_away")
                shortages += 1
                await asyncio.sleep(max(retry_after, backoff(shortages, first=1, most=settings.canary_seconds)))
            case Lost():
                task.losses += 1
    return gate.Refused("job_lost")
