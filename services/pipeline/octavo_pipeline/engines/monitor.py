"""Whether an engine is sound. A failure counts against a page only once the engine is seen to translate other text."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from octavo_pipeline import engines
from octavo_pipeline.domain import remedies
from octavo_pipeline.domain.answers import Completed, Ending, Failed, Misconfigured
from octavo_pipeline.domain.health import Health, Shortage, Status
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime.backoff import backoff
from octavo_translation import gate, protocol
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
        self._open = self._faults = 0
        self._answered = False
        self._proof = asyncio.Event()
        self._probe: asyncio.Task[None] | None = None

    @property
    def status(self) -> Status:
        return self._health.status(time.monotonic())

    async def run(self, page: PageInput, job: RemoteJob) -> Ending:
        self._open, self.used = self._open + 1, True
        try:
            ending = await self.client.run(page, job)
        finally:
            self._open -= 1
        if isinstance(ending, Completed):
            self._answered = True
            self._health.clear_shortages()
        return ending

    def note(self, shortage: Shortage, holds: bool = True) -> None:
        self._health.note(shortage, holds, time.monotonic())

    def proved_sound(self) -> None:
        if self._health.fault:
            log.info("An engine works again", extra={"engine": self.name})
        self._health.recover()
        self._proof.set()
        self._proof = asyncio.Event()

    def failed(self, fault: Misconfigured) -> None:
        if fault != self._health.fault:
            remedy = remedies.of_engine(self._catalogue, self.name, fault.code)
            log.error(remedy, extra={"engine": self.name, "code": fault.code})
        self._health.fail(fault, time.monotonic())
        self._faults += 1
        self.probe()

    async def usable(self) -> None:
        if self._health.fault:
            await self._proof.wait()

    async def is_sound(self) -> bool:
        """Waits until it next translates something. True if it showed no fault meanwhile, so the blame is the page's."""
        proof, faults = self._proof, self._faults - bool(self._health.fault)
        if self._open:  # another page may save the cost of a canary
            with suppress(TimeoutError):
                await asyncio.wait_for(proof.wait(), min(2 * self.client.usual_seconds + 0.2, 30))
        if not proof.is_set():
            self.probe()
            await proof.wait()
        return faults == self._faults

    def probe(self) -> None:
        """Send the canary until something succeeds."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._send_canaries())

    async def _send_canaries(self) -> None:
        canary, job, failures = canary_of(self._catalogue, self.name), RemoteJob(), 0
        while True:
            ending = await self.run(canary, job)
            self._on_canary(job.usage)
            job.usage = Usage()
            match ending:
                case Completed(output) if not isinstance(protocol.judge(canary, "octavo", output), gate.Refused):
                    self.proved_sound()
                    return
                case Completed() | Failed():
                    self.failed(Misconfigured("worker_broken"))
                case Misconfigured():
                    self.failed(ending)
                case _:
                    self.note("turned_away")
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
