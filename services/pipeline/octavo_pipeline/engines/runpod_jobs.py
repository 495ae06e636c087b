"""One job at the endpoint, from submission to its ending."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from octavo_pipeline.domain import answers
from octavo_pipeline.domain.answers import Answer, Ending, Misconfigured, Transient, Waiting
from octavo_pipeline.domain.timing import Forecast
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.engines.runpod_api import RunPod
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime import faults
from octavo_runtime.backoff import backoff

_BLIND_RESENDS = 3
_BLIND_POLLS = 4
_BETWEEN_HELD_POLLS = 0.1  # an earlier release's worker answers at once


class Jobs:
    """`on_call` is told when submissions or polls fail, and when they work again."""

    def __init__(self, client: RunPod, settings: DispatchSettings, on_call: Callable[[bool], None]) -> None:
        self._client, self._settings, self._on_call = client, settings, on_call
        self.forecast = Forecast()
        self.open = 0

    async def run_until_ended(self, job: RemoteJob, payload: bytes) -> Ending:
        """Submits it, unless it has an ID already. It keeps its ID if it may still be alive at the endpoint."""
        ahead, job.completed_id = self.open, None
        self.open += 1
        try:
            if job.id is None and (refused := await self._submit(job, payload)):
                return refused
            return await self._follow(job, ahead)
        finally:
            self.open -= 1

    async def cancel(self, job: RemoteJob) -> None:
        """If RunPod cannot be told in time, the job's time to live ends it."""
        job.count_unfinished_call()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._settings.cancel_seconds):
                failures = 0
                while job.id and answers.trouble(await self._client.cancel(job.id)) == Transient():
                    await self._back_off(failures := failures + 1)
        job.forget()

    async def _submit(self, job: RemoteJob, payload: bytes) -> Misconfigured | None:
        blind = 0
        while True:
            await self._client.turn("run")
            faults.point("pipeline.dispatch.before_submit")
            call = asyncio.create_task(self._run(job, payload))
            try:
                answer = await asyncio.shield(call)
            finally:
                await call  # even when given up: only the answer tells which job to cancel
            self._on_call(answer.status != 429 and answers.trouble(answer) == Transient())
            if job.id:
                return None
            if isinstance(problem := answers.trouble(answer), Misconfigured):
                return problem
            if answer.status != 429:
                # The job may exist, and each resend may be another one to pay for. So wait out an outage by asking
                # for health, and resend ever more rarely if it is only submissions that fail.
                blind += 1
                await self._back_off(blind)
                if await self._reachable() > 1:
                    blind = 0
                elif blind >= _BLIND_RESENDS:
                    await asyncio.sleep(backoff(blind - _BLIND_RESENDS + 1, self._settings.runpod_poll_seconds, 300))

    async def _run(self, job: RemoteJob, payload: bytes) -> Answer:
        answer = await self._client.run(payload)
        if isinstance(remote_id := answer.body.get("id"), str) and remote_id.isprintable() and remote_id:
            faults.point("pipeline.dispatch.after_submit")
            job.id = remote_id
            job.changed()
        return answer

    async def _follow(self, job: RemoteJob, ahead: int) -> Ending:
        assert job.id is not None
        attached = time.monotonic()
        began, queued, failures = None, False, 0
        while True:
            wait = self.forecast.wait(age=time.monotonic() - attached, ahead=ahead, began=began, seen_queued=queued)
            wait = _BETWEEN_HELD_POLLS if self._client.holds_polls else wait
            await asyncio.sleep(min(wait, self._settings.runpod_poll_seconds))
            answer = await self._client.status(job.id)
            if answer.status == 404 and (problem := answers.trouble(await self._client.health())):
                meaning: Ending | Transient | Waiting = problem
            else:
                # After an outage the result may have expired unread, which is not the page's fault.
                meaning = answers.of_status(answer, seen_running=began is not None and not failures)
            age = time.monotonic() - attached
            if failures > _BLIND_POLLS and meaning != Transient():
                self._on_call(False)
            match meaning:
                case Transient():
                    if failures >= _BLIND_POLLS and answer.status != 429:
                        job.running = False  # as far as anyone can tell, so that it may move to another engine
                        self._on_call(True)
                    await self._back_off(failures := failures + 1)
                case Waiting(running=True):
                    began, queued, failures = min(age, answer.seconds("delayTime") or began or age), False, 0
                    job.began()
                    job.running_since = attached + began
                    if age - began > 2 * self._settings.runpod_execution_seconds:  # RunPod should have ended it
                        await self.cancel(job)
                        return answers.Failed("job_timed_out")
                case Waiting():
                    queued, failures = True, 0
                    if age > self._settings.runpod_queue_seconds:
                        health = await self._client.health()
                        if not answers.trouble(health):
                            await self.cancel(job)
                            return answers.past_queue_deadline(health)
                case _:
                    ran = answer.seconds("executionTime")
                    job.running_since = None
                    if ran is not None or isinstance(meaning, answers.Completed | answers.Failed):
                        job.count_call(ran or 0)
                    if isinstance(meaning, answers.Completed):
                        job.completed_id = job.id
                        if ran is not None:
                            self.forecast.learn(queued=answer.seconds("delayTime") or 0, ran=ran, ahead=ahead)
                    if not isinstance(meaning, Misconfigured) or meaning.code == "model_refused":
                        job.id = None  # nothing is left to cancel
                    job.running = False
                    return meaning

    async def _reachable(self) -> int:
        """Waits until the endpoint answers, and returns the number of calls that took."""
        calls = 1
        while answers.trouble(await self._client.health()) == Transient():
            await self._back_off(calls := calls + 1)
        return calls

    async def _back_off(self, failures: int) -> None:
        await asyncio.sleep(backoff(failures, first=0.1, most=self._settings.runpod_poll_seconds))
