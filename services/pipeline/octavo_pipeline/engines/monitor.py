"""Runs jobs at one engine and keeps track of its health. It sends the canaries that `domain/blame.py` needs."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from octavo_pipeline import engines
from octavo_pipeline.domain import blame, remedies
from octavo_pipeline.domain.answers import Completed, Ending, Failed, Misconfigured
from octavo_pipeline.domain.blame import Ruling, Run
from octavo_pipeline.domain.health import Health, Shortage, Status
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime.backoff import backoff
from octavo_translation import detector, protocol
from octavo_translation.catalogue import Catalogue
from octavo_translation.page import PageInput
from octavo_translation.usage import Usage

log = logging.getLogger(__name__)


def canary_of(catalogue: Catalogue, name: str) -> PageInput:
    engine = catalogue.engines[name]
    only_checks = engine.kind == "local" and catalogue.steps_of(name) == ["check"]
    return protocol.canary(*(engine.languages or [("en", "de")])[0], "check" if only_checks else "translate")


class Monitor:
    """`on_canary` is told what each canary consumed."""

    def __init__(
        self, catalogue: Catalogue, name: str, settings: DispatchSettings, on_canary: Callable[[Usage], None]
    ) -> None:
        self.name, self._catalogue, self._settings, self._on_canary = name, catalogue, settings, on_canary
        self.client = engines.connect(catalogue.engines[name], settings)
        self.client.observe = self.note
        self.used = False
        """Set by each job."""
        self._health = Health(settings.failover_seconds, settings.capacity_seconds)
        self._open = 0
        self._answered = False
        self._logged_fault: Misconfigured | None = None
        self._job_ended = asyncio.Event()
        self._probe: asyncio.Task[None] | None = None

    @property
    def status(self) -> Status:
        return self._health.status(time.monotonic())

    async def run(self, page: PageInput, job: RemoteJob) -> Ending:
        self._open, self.used = self._open + 1, True
        try:
            ending = await self.client.run(page, job)
        except Exception:  # it may be an answer that breaks every call, so it is judged like any other failure
            log.exception("A call to an engine failed", extra={"engine": self.name})
            return Failed("internal_error")
        finally:
            self._open -= 1
        self._answered |= isinstance(ending, Completed)
        return ending

    async def try_page(self, page: PageInput, job: RemoteJob, *, last_loss: bool) -> tuple[Ending, Ruling]:
        """Waits while the engine has a fault, runs the job, and waits until it is known whose fault a failure is."""
        # A job that was taken over while running is followed at once: until it ends, it cannot move to another engine.
        while self._health.fault and not job.running:
            await self._job_ended.wait()
        run = await self._timed(page, job)
        ruling = await detector.without_blocking(partial(blame.of_page, self._health, run, last_loss=last_loss))
        self._after_job()
        if ruling.if_sound or ruling.verdict is None:
            job.changed()
        return run.ending, Ruling() if ruling.if_sound and not await self._was_sound(run) else ruling

    def note(self, shortage: Shortage, holds: bool = True) -> None:
        self._health.note(shortage, holds, time.monotonic())

    async def _timed(self, page: PageInput, job: RemoteJob) -> Run:
        began, resumed = time.monotonic(), job.id is not None
        return Run(page, await self.run(page, job), began, time.monotonic(), resumed)

    def _after_job(self) -> None:
        fault = self._health.fault
        if fault and fault != self._logged_fault:
            remedy = remedies.of_engine(self._catalogue, self.name, fault.code)
            log.error(remedy, extra={"engine": self.name, "code": fault.code})
        elif self._logged_fault and not fault:
            log.info("An engine works again", extra={"engine": self.name})
        self._logged_fault = fault
        if fault:
            self.probe()
        self._job_ended.set()
        self._job_ended = asyncio.Event()

    async def _was_sound(self, run: Run) -> bool:
        with suppress(TimeoutError):  # another page may save the cost of a canary
            async with asyncio.timeout(min(2 * self.client.usual_seconds + 0.2, 30)):
                while self._open and blame.was_sound(self._health, run) is None:
                    await self._job_ended.wait()
        while (sound := blame.was_sound(self._health, run)) is None:
            self.probe()
            await self._job_ended.wait()
        return sound

    def probe(self) -> None:
        """Send the canary until something succeeds."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._send_canaries())

    async def _send_canaries(self) -> None:
        canary, job, failures = canary_of(self._catalogue, self.name), RemoteJob(), 0
        while True:
            run = await self._timed(canary, job)
            passed = await detector.without_blocking(partial(blame.of_canary, self._health, run))
            self._on_canary(job.usage)
            job.usage = Usage()
            self._after_job()
            if passed:
                return
            job.forget()
            await asyncio.sleep(backoff(failures := failures + 1, first=0.5, most=self._settings.canary_seconds))

    async def watch(self, has_work: Callable[[], bool]) -> None:
        """Checks its health while work is open and none comes back. If its work has moved, the canary finds when it is back."""
        alone, settings = len(self._catalogue.engines) == 1, self._settings
        # An LLM server's own calls show its health, and only a move to another engine cannot wait for their time-out.
        asked = not alone or self._catalogue.engines[self.name].kind != "openai"
        while True:
            self._answered = False
            await asyncio.sleep(min(settings.failover_seconds / 3, settings.capacity_seconds / 4))
            if self._open:
                if asked and not self._answered:
                    await self.client.check_health(settings.failover_seconds / 2)
            elif not has_work() and (self._probe is None or self._probe.done()):
                if alone or self.status.state == "up":
                    self._health.clear_shortages()
                else:
                    self.probe()
