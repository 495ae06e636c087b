"""An engine that runs our worker behind RunPod's queue, or behind the local endpoint."""

import asyncio

from octavo_pipeline.domain import answers
from octavo_pipeline.domain.answers import Answer, Completed, Ending, Failed, Transient
from octavo_pipeline.engines.client import Client, RemoteJob
from octavo_pipeline.engines.runpod_api import PAYLOAD_BYTES, RunPod
from octavo_pipeline.engines.runpod_jobs import Jobs
from octavo_pipeline.settings import DispatchSettings
from octavo_translation import protocol
from octavo_translation.catalogue import Engine
from octavo_translation.page import PageInput


class RunPodClient(Client):
    def __init__(self, engine: Engine, settings: DispatchSettings) -> None:
        super().__init__()
        self._engine = engine
        self._api = RunPod(engine, settings)
        self._jobs = Jobs(self._api, settings, lambda failing: self.observe("failing", failing))

    async def run(self, page: PageInput, job: RemoteJob) -> Ending:
        ending = await self._run_job(protocol.job_input(page), job)
        if isinstance(ending, Completed) and isinstance(ending.output, dict):
            job.usage.count_tokens(ending.output.get("usage"))
        return ending

    async def _run_job(self, job_input: dict[str, object], job: RemoteJob) -> Ending:
        payload = self._api.payload(job_input)
        return (
            Failed("page_too_large") if len(payload) > PAYLOAD_BYTES else await self._jobs.run_until_ended(job, payload)
        )

    async def cancel(self, job: RemoteJob) -> None:
        await self._jobs.cancel(job)

    async def check_health(self, seconds: float) -> None:
        """Also tells a throttle from a cold start, which look alike from a job's status."""
        try:
            health = await asyncio.wait_for(self._api.health(), seconds)
        except TimeoutError:
            health = Answer(0, {})
        self.observe("unreachable", answers.trouble(health) == Transient())
        if not answers.trouble(health):
            self.observe("throttled", answers.throttled(health))

    async def close(self) -> None:
        await self._api.close()

    @property
    def window(self) -> int:
        return self._engine.window

    @property
    def usual_seconds(self) -> float:
        return self._jobs.forecast.run_seconds
