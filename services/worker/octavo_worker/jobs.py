"""The local endpoint's queue. Like RunPod's, it forgets old results, and the pipeline resubmits what a restart loses."""

import asyncio
import logging
import threading
import time
import uuid
from collections import Counter, OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import prometheus_client

from octavo_runtime.backoff import backoff
from octavo_worker.engine import Engine
from octavo_worker.handler import handle
from octavo_worker.prepare import ModelUnavailable

log = logging.getLogger(__name__)
ENDED = prometheus_client.Counter("octavo_worker_jobs", "Jobs that ended", ["status"])
OPEN = prometheus_client.Gauge("octavo_worker_open_jobs", "Jobs that are queued or running")
SECONDS = prometheus_client.Histogram(
    "octavo_worker_job_seconds", "Time to translate a page", buckets=(0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300)
)


@dataclass
class Job:
    id: str
    input: object
    timeout_seconds: float
    ttl_seconds: float
    report: dict[str, Any]
    """The answer to `/status`."""
    submitted: float = field(default_factory=time.monotonic)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    work: "asyncio.Task[dict[str, Any]] | None" = None


class Jobs:
    def __init__(self, load: Callable[[], Engine], result_seconds: float) -> None:
        self.engine: Engine | None = None
        self.counts: Counter[str] = Counter()
        self._load = load
        self._load_failures = 0
        self._result_seconds = result_seconds
        self._jobs: dict[str, Job] = {}
        self._waiting: OrderedDict[str, Job] = OrderedDict()
        self._arrivals = asyncio.Event()

    def submit(self, given: object, timeout_seconds: float, ttl_seconds: float) -> Job:
        job_id = str(uuid.uuid4())
        job = Job(job_id, given, timeout_seconds, ttl_seconds, {"id": job_id, "status": "IN_QUEUE"})
        self._jobs[job_id] = self._waiting[job_id] = job
        self.counts["IN_QUEUE"] += 1
        OPEN.inc()
        self._arrivals.set()
        return job

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def cancel(self, job: Job) -> None:
        self._waiting.pop(job.id, None)
        self._end(job, "CANCELLED")
        if job.work:
            job.work.cancel()

    def health(self) -> dict[str, dict[str, int]]:
        running = self.counts["IN_PROGRESS"]
        idle = self.engine.concurrency - running if self.engine else 0
        states = {"completed": "COMPLETED", "failed": "FAILED", "inProgress": "IN_PROGRESS", "inQueue": "IN_QUEUE"}
        return {
            "jobs": {name: self.counts[status] for name, status in states.items()} | {"retried": 0},
            "workers": {
                "idle": idle,
                "ready": idle,
                "running": running,
                "throttled": 0,
                "initializing": int(not self.engine and not self._load_failures),
                "unhealthy": int(not self.engine and self._load_failures > 0),
            },
        }

    async def run(self) -> None:
        while not self.engine:
            try:
                self.engine = await _in_background(self._load)
            except Exception as error:
                self._load_failures += 1
                reason = str(error) if isinstance(error, ModelUnavailable) else "Check OCTAVO_MODEL."
                log.exception("The engine could not be loaded", extra={"reason": reason})
                await asyncio.sleep(backoff(self._load_failures, first=2, most=60))
        log.info("Ready", extra={"engine": type(self.engine).__name__, "concurrency": self.engine.concurrency})
        await asyncio.gather(*(self._work(self.engine) for _ in range(self.engine.concurrency)))

    async def _work(self, engine: Engine) -> None:
        while True:
            while not self._waiting:
                self._arrivals.clear()
                await self._arrivals.wait()
            await self._run_job(engine, self._waiting.popitem(last=False)[1])

    async def _run_job(self, engine: Engine, job: Job) -> None:
        started = time.monotonic()
        if started - job.submitted > job.ttl_seconds:
            self._end(job, "TIMED_OUT")
            return
        self._move(job, "IN_PROGRESS", delayTime=round(1000 * (started - job.submitted)))
        job.work = work = asyncio.create_task(handle(engine, {"id": job.id, "input": job.input}))
        await asyncio.wait([work], timeout=job.timeout_seconds)
        seconds = time.monotonic() - started
        SECONDS.observe(seconds)
        output = {"error": "executionTimeout exceeded"} if work.cancel() or work.cancelled() else work.result()
        if "error" in output:
            self._end(job, "FAILED", error=output["error"], executionTime=round(1000 * seconds))
        else:
            self._end(job, "COMPLETED", output=output, executionTime=round(1000 * seconds))

    def _move(self, job: Job, status: str, **facts: object) -> None:
        self.counts[job.report["status"]] -= 1
        self.counts[status] += 1
        job.report.update(facts, status=status)

    def _end(self, job: Job, status: str, **facts: object) -> None:
        if job.ended.is_set():
            return
        self._move(job, status, **facts)
        job.input = None
        job.ended.set()
        OPEN.dec()
        ENDED.labels(status).inc()
        asyncio.get_running_loop().call_later(self._result_seconds, self._jobs.pop, job.id)


async def _in_background(load: Callable[[], Engine]) -> Engine:
    """On a daemon thread, so that a download never holds up an exit."""
    loaded: Future[Engine] = Future()

    def work() -> None:
        try:
            loaded.set_result(load())
        except Exception as error:
            loaded.set_exception(error)

    loaded.set_running_or_notify_cancel()
    threading.Thread(target=work, name="load", daemon=True).start()
    return await asyncio.wrap_future(loaded)
