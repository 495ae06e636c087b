"""Whether the endpoint is sound. A failure counts against a page only once other work is seen to succeed."""

import asyncio
import logging
import time
from contextlib import suppress

from octavo_pipeline.dispatch.client import RunPod
from octavo_pipeline.dispatch.jobs import Jobs, RemoteJob
from octavo_pipeline.domain import answers
from octavo_pipeline.domain.answers import Completed, Failed, Misconfigured, Transient
from octavo_pipeline.settings import RunPodSettings
from octavo_runtime.backoff import backoff
from octavo_translation import gate, protocol
from octavo_translation.page import PageInput

log = logging.getLogger(__name__)


class Endpoint:
    def __init__(self, client: RunPod, jobs: Jobs, settings: RunPodSettings, canary: PageInput) -> None:
        self._client, self._jobs, self._settings, self._canary = client, jobs, settings, canary
        self.fault: Misconfigured | None = None
        self._faults = 0
        self._success = asyncio.Event()
        self._probe: asyncio.Task[None] | None = None
        self._since: dict[str, float] = {}
        """When each kind of shortage began: `throttled`, `unreachable`, or jobs `turned_away`."""

    @property
    def condition(self) -> str:
        lasting = {
            kind for kind, since in self._since.items() if time.monotonic() - since >= self._settings.capacity_seconds
        }
        if self.fault:
            return "misconfigured"
        return "throttled" if lasting - {"unreachable"} else "unreachable" if lasting else "ok"

    def succeeded(self) -> None:
        if self.fault:
            log.info("The endpoint works again")
        self.fault = None
        self._since.clear()
        self._success.set()
        self._success = asyncio.Event()

    def turned_away(self) -> None:
        self._note("turned_away", True)

    def failed(self, fault: Misconfigured) -> None:
        if fault != self.fault:
            log.error(fault.remedy, extra={"code": fault.code})
        self.fault = fault
        self._faults += 1
        self.probe()

    async def usable(self) -> None:
        if self.fault:
            await self._success.wait()

    async def vouch(self) -> bool:
        """Waits for the next success. True if the endpoint showed no fault meanwhile, so the blame is the page's."""
        success, faults = self._success, self._faults - bool(self.fault)
        if self._jobs.open:  # another page may save the cost of a canary
            with suppress(TimeoutError):
                await asyncio.wait_for(success.wait(), min(2 * self._jobs.forecast.run_seconds + 0.2, 30))
        if not success.is_set():
            self.probe()
            await success.wait()
        return faults == self._faults

    def probe(self) -> None:
        """Send the canary until something succeeds."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._send_canaries())

    async def _send_canaries(self) -> None:
        worker, job, failures = self._settings.runpod_worker, RemoteJob(), 0
        payload = self._client.payload(protocol.job_input(self._canary, worker))
        while True:
            match ending := await self._jobs.see_through(job, payload):
                case Completed(output) if isinstance(protocol.judge(self._canary, worker, output), gate.Accepted):
                    self.succeeded()
                    return
                case Completed() | Failed():
                    self.failed(Misconfigured("worker_broken"))
                case Misconfigured():
                    self.failed(ending)
                case _:
                    self.turned_away()
            job.forget()
            await asyncio.sleep(backoff(failures := failures + 1, first=0.5, most=self._settings.canary_seconds))

    async def watch(self, busy: bool) -> None:
        """Tells a throttle from a cold start, which look alike from a job's status."""
        if not (busy or self._jobs.open or (self._probe and not self._probe.done())):
            self._since.clear()
        elif self._jobs.open:
            health = await self._client.health()
            self._note("unreachable", answers.trouble(health) == Transient())
            if not answers.trouble(health):
                self._note("throttled", answers.throttled(health))

    def _note(self, kind: str, holds: bool) -> None:
        if holds:
            self._since.setdefault(kind, time.monotonic())
        else:
            self._since.pop(kind, None)
