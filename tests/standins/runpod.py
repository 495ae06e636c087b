"""A RunPod queue endpoint on loopback, which can give every kind of answer. It translates by ROT13.

Set `mode` for the whole endpoint: ok, throttled, cold, unhealthy, no_workers, idle (ready workers that take nothing),
or an HTTP status that every call gets. `script(text, ...)` decides the fate of the next jobs that hold that text.
"""

import itertools
import time
import uuid
from collections import Counter, deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.standins.server import Server
from tests.standins.steps import Steps

KEY = "runpod-secret-key"
_WORKERS_WHEN = {
    "throttled": "throttled",
    "cold": "initializing",
    "unhealthy": "unhealthy",
    "no_workers": None,
    "idle": "ready",
}


@dataclass
class Job:
    input: dict
    fate: object
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    submitted: float = field(default_factory=time.monotonic)
    answer: dict = field(default_factory=lambda: {"status": "IN_QUEUE"})
    polls_while_running: int = 0

    @property
    def status(self):
        return self.answer["status"]

    @property
    def task(self):
        return self.input.get("task", "translate")

    @property
    def open(self):
        return self.status in ("IN_QUEUE", "IN_PROGRESS")


class RunPod(Server):
    """Fates: "ok"; "hold" (runs until `release`); "FAILED", "CANCELLED", "TIMED_OUT" (each after running); "never_started"
    (TIMED_OUT in the queue); "lost" (404 from the start); "vanishes" (404 once seen running); "answer_lost" (accepted, but the
    connection is cut); an HTTP status for the submission; a dict, which is the whole answer; or a function from the job's input
    to such a dict.
    """

    def __init__(self, workers=64, latency=0.0):
        self._defaults = workers, latency
        self.jobs = {}
        self._queue = deque()
        self._running = set()
        super().__init__()
        self.url = f"{self.origin}/v2/stand-in"
        self.reset()

    def reset(self):
        self.workers, self.latency = self._defaults
        self.calls_per_second = None
        self.calls = Counter()
        self.steps = Steps()
        self._scripts = []
        self._recent = deque()
        self.mode = "ok"
        self.release()

    @property
    def mode(self):
        return self._mode

    @mode.setter
    def mode(self, mode):
        self._mode = mode
        self._loop.call_soon_threadsafe(self._start_jobs)

    def script(self, text, *fates, then="ok", task=None):
        """A later script outranks an earlier one. The empty text is in every job, the canary too."""
        self._scripts.insert(0, (text, task, itertools.chain(fates, itertools.repeat(then))))

    def release(self, text="", fate="ok"):
        """Ends the held jobs with this text, and holds no more of them."""

        def release():
            for job in self.with_text(text):
                if job.fate == "hold":
                    job.fate = fate
                    if job.status == "IN_PROGRESS":
                        self._finish(job)

        if text:
            self.script(text, then=fate)
        self._loop.call_soon_threadsafe(release)

    def forget(self, text):
        for job in self.with_text(text):
            job.fate, job.answer = "lost", {"status": "GONE"}
            self._running.discard(job.id)

    def with_text(self, text, task=None):
        return [job for job in list(self.jobs.values()) if text in _text(job.input) and task in (None, job.task)]

    async def _serve(self, request):
        operation, _, job_id = request.path.removeprefix("/v2/stand-in/").partition("/")
        self.calls[operation] += 1
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return web.json_response({}, status=401)
        if isinstance(self.mode, int):
            return web.json_response({"error": "refused"}, status=self.mode)
        if self.mode == "garbage":
            return web.Response(text="<html>Bad gateway</html>")
        if self._over_the_limit():
            self.calls[429] += 1
            return web.json_response({}, status=429)
        if (request.method, operation) == ("POST", "run"):
            return self._submit(request, (await request.json())["input"])
        if (request.method, operation) == ("GET", "health"):
            return web.json_response(self._health())
        job = self.jobs.get(job_id)
        if job is None or job.status == "GONE" or operation not in ("status", "cancel"):
            return web.json_response({"error": "not found"}, status=404)
        if operation == "cancel" and job.open:
            job.answer = {"status": "CANCELLED"}
            self._running.discard(job.id)
            self._start_jobs()
        answer = {"id": job.id, **job.answer}
        if job.status == "IN_PROGRESS":
            job.polls_while_running += 1
            if job.fate == "vanishes":
                job.answer = {"status": "GONE"}
                self._running.discard(job.id)
        return web.json_response(answer)

    def _over_the_limit(self):
        if self.calls_per_second is None:
            return False
        now = time.monotonic()
        while self._recent and self._recent[0] < now - 1:
            self._recent.popleft()
        if len(self._recent) < self.calls_per_second:
            self._recent.append(now)
            return False
        return True

    def _submit(self, request, job_input):
        tasks = None, job_input.get("task", "translate")
        scripts = (fates for text, task, fates in self._scripts if text in _text(job_input) and task in tasks)
        fate = next(map(next, scripts), "ok")
        if isinstance(fate, int):
            return web.json_response({"error": "refused"}, status=fate)
        job = Job(job_input, fate)
        self.jobs[job.id] = job
        if fate in ("lost", "never_started"):
            job.answer = {"status": "GONE" if fate == "lost" else "TIMED_OUT"}
        else:
            self._queue.append(job)
            self._start_jobs()
        if fate == "answer_lost":
            request.transport.abort()
        return web.json_response({"id": job.id, "status": "IN_QUEUE"})

    def _start_jobs(self):
        while self._queue and len(self._running) < self.workers and self.mode not in _WORKERS_WHEN:
            job = self._queue.popleft()
            if job.status == "IN_QUEUE":
                job.answer = {"status": "IN_PROGRESS", "delayTime": round((time.monotonic() - job.submitted) * 1000)}
                self._running.add(job.id)
                if job.fate not in ("hold", "vanishes"):
                    self._loop.call_later(self.latency, self._finish, job)

    def _finish(self, job):
        if job.status == "IN_PROGRESS":
            fate = job.fate(job.input) if callable(job.fate) else job.fate
            if fate in ("ok", "answer_lost"):
                output = self.steps.answer(job.task, job.input["segments"], job.input.get("draft"))
                fate = {"status": "COMPLETED", "output": output}
            elif isinstance(fate, str):  # a real worker's traceback quotes the book
                fate = {"status": fate, "error": f"ValueError: {_text(job.input)}"}
            job.answer = job.answer | {"executionTime": round(self.latency * 1000)} | fate
        self._running.discard(job.id)
        self._start_jobs()

    def _health(self):
        workers = dict.fromkeys(("idle", "initializing", "ready", "running", "throttled", "unhealthy"), 0)
        workers["running"] = len(self._running)
        if state := _WORKERS_WHEN.get(self.mode, "ready"):
            workers[state] = self.workers - len(self._running)
        return {"jobs": {"inQueue": len(self._queue), "inProgress": len(self._running)}, "workers": workers}


def _text(job_input):
    return " ".join(job_input["segments"]) if "segments" in job_input else str(job_input)
