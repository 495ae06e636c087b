"""RunPod's HTTP protocol over the local queue, so that the pipeline has one way to reach any worker."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from octavo_runtime import probes
from octavo_worker.jobs import Job, Jobs
from octavo_worker.settings import EndpointSettings

_MOST_BYTES = 10_000_000
_WEEK_MILLISECONDS = 604_800_000


class _Policy(BaseModel):
    execution_timeout: int = Field(600_000, alias="executionTimeout", gt=0, le=_WEEK_MILLISECONDS)
    ttl: int = Field(86_400_000, gt=0, le=_WEEK_MILLISECONDS)


class _Submission(BaseModel):
    input: dict[str, Any]
    policy: _Policy = Field(default_factory=_Policy)


def _wait(request: Request, *, default: int, least: int) -> float:
    """In seconds."""
    wait = request.query_params.get("wait", str(default))
    if not (wait.isdecimal() and len(wait) < 7 and least <= int(wait) <= 300_000):
        raise HTTPException(400, f"wait must be from {least} to 300000 milliseconds.")
    return int(wait) / 1000


async def _report(job: Job, seconds: float) -> Response:
    with suppress(TimeoutError):
        await asyncio.wait_for(job.ended.wait(), seconds)
    return JSONResponse(job.report)


def create_app(jobs: Jobs, settings: EndpointSettings) -> Starlette:
    def authorise(request: Request) -> None:
        if key := settings.runpod_api_key:
            given = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if not hmac.compare_digest(given.encode(), key.get_secret_value().encode()):
                raise HTTPException(401, "Send OCTAVO_RUNPOD_API_KEY as a bearer key.")

    async def submit(request: Request) -> Job:
        authorise(request)
        if jobs.counts["IN_QUEUE"] >= settings.worker_queue:
            raise HTTPException(429, "The queue is full. Send the job again later.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MOST_BYTES:
                raise HTTPException(413, "A job may be at most 10 MB. Send one page at a time.")
        try:
            sent = _Submission.model_validate_json(body)
        except ValidationError:
            raise HTTPException(400, 'Send JSON of the form {"input": {...}}, and a valid policy or none.') from None
        return jobs.submit(sent.input, sent.policy.execution_timeout / 1000, sent.policy.ttl / 1000)

    def find(request: Request) -> Job:
        authorise(request)
        if job := jobs.get(request.path_params["job"]):
            return job
        raise HTTPException(404, "job not found")

    async def run(request: Request) -> Response:
        return JSONResponse((await submit(request)).report)

    async def runsync(request: Request) -> Response:
        seconds = _wait(request, default=90_000, least=1000)
        return await _report(await submit(request), seconds)

    async def status(request: Request) -> Response:
        """RunPod's has no `wait`."""
        return await _report(find(request), _wait(request, default=0, least=0))

    async def cancel(request: Request) -> Response:
        jobs.cancel(job := find(request))
        return JSONResponse({"id": job.id, "status": job.report["status"]})

    async def health(request: Request) -> Response:
        authorise(request)
        return JSONResponse(jobs.health())

    async def probe(request: Request) -> Response:
        stalled = ["jobs"] if request.state.working.done() else []
        code, media_type, body = probes.answer(request.url.path, lambda: stalled, lambda: jobs.engine is not None)
        return Response(body, code, {"Content-Type": media_type})

    async def refuse(_: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return JSONResponse({"error": error.detail}, error.status_code)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, object]]:
        working = asyncio.create_task(jobs.run())
        yield {"working": working}
        working.cancel()

    routes = [
        Route("/v2/{endpoint}/run", run, methods=["POST"]),
        Route("/v2/{endpoint}/runsync", runsync, methods=["POST"]),
        Route("/v2/{endpoint}/status/{job}", status, methods=["GET", "POST"]),
        Route("/v2/{endpoint}/cancel/{job}", cancel, methods=["POST"]),
        Route("/v2/{endpoint}/health", health),
        *(Route(path, probe) for path in ("/healthz", "/readyz", "/metrics")),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: refuse}, lifespan=lifespan)
