"""One leased page, until there is something to report of it."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from prometheus_client import Counter

from octavo_pipeline.dispatch.client import PAYLOAD_BYTES, RunPod
from octavo_pipeline.dispatch.endpoint import Endpoint
from octavo_pipeline.dispatch.jobs import Jobs, RemoteJob
from octavo_pipeline.domain.answers import Completed, Failed, Lost, Misconfigured, NoCapacity
from octavo_pipeline.settings import RunPodSettings
from octavo_runtime.backoff import backoff
from octavo_translation import gate, protocol, splitting
from octavo_translation.page import PageInput

OUTCOMES = Counter("octavo_runpod_outcomes", "How jobs at the endpoint ended", ["outcome"])


class Claim(NamedTuple):
    """A dispatch, and the lease under which this process has it."""

    book_id: str
    page: int
    turn: int
    lease_id: str


@dataclass(eq=False)
class Flight:
    id: Claim
    workspace_id: str
    trace: str | None
    page: PageInput | None
    """None when it was withdrawn before this process leased it."""
    kept: list[str | None] | None
    job: RemoteJob
    losses: int
    stored_remote_id: str | None = None
    result: gate.Accepted | gate.Refused | None = None
    task: asyncio.Task[None] = field(init=False)
    stopping: bool = False


async def translate(
    flight: Flight, client: RunPod, jobs: Jobs, endpoint: Endpoint, settings: RunPodSettings
) -> gate.Accepted | gate.Refused:
    assert flight.page is not None
    ask = partial(_ask, flight, client, jobs, endpoint, settings)
    if settings.runpod_worker == "vllm" and not splitting.fits(flight.page, settings.vllm_characters):
        await jobs.cancel(flight.job)  # a job that was taken over may be for any of the parts
        return await splitting.in_parts(flight.page, settings.vllm_characters, ask)
    return await ask(flight.page)


async def _ask(
    flight: Flight, client: RunPod, jobs: Jobs, endpoint: Endpoint, settings: RunPodSettings, page: PageInput
) -> gate.Accepted | gate.Refused:
    job, shortages = flight.job, 0
    payload = client.payload(protocol.job_input(page, settings.runpod_worker))
    if len(payload) > PAYLOAD_BYTES:
        return gate.Refused("page_too_large")
    while flight.losses < settings.runpod_losses:
        await endpoint.usable()
        ending = await jobs.see_through(job, payload)
        if isinstance(ending, Completed):
            verdict = protocol.judge(page, settings.runpod_worker, ending.output)
            if isinstance(verdict, gate.Accepted):
                OUTCOMES.labels("completed").inc()
                if verdict.segments != page.segments:
                    endpoint.succeeded()
                # Unchanged is right for a list of names, but it is also what a worker that only copies gives.
                elif not await endpoint.vouch():
                    job.changed()
                    continue
                return verdict
            ending = Failed(verdict.code)
        OUTCOMES.labels(type(ending).__name__.lower()).inc()
        match ending:
            case Failed(code):
                if await endpoint.vouch():
                    return gate.Refused(code)
            case Misconfigured("no_workers"):
                endpoint.failed(ending)  # a canary would wait out the whole queue deadline to learn the same
            case Misconfigured():
                if await endpoint.vouch():  # only this page meets it
                    await jobs.cancel(job)
                    flight.losses += 1
            case NoCapacity():
                endpoint.turned_away()
                await asyncio.sleep(backoff(shortages := shortages + 1, first=1, most=settings.canary_seconds))
            case Lost():
                flight.losses += 1
        job.changed()
    return gate.Refused("job_lost")
