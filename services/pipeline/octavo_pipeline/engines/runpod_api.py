"""RunPod's queue API over HTTP. It never raises: what goes wrong is an answer like any other."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote

import pydantic_core
from prometheus_client import Counter

from octavo_pipeline.domain.answers import Answer
from octavo_pipeline.domain.timing import Pace
from octavo_pipeline.settings import DispatchSettings
from octavo_translation.catalogue import Engine

if TYPE_CHECKING:
    from octavo_pipeline.engines.transport import Transport

CALLS = Counter("octavo_runpod_calls", "Calls to the endpoint", ["operation", "status"])
_calls = cache(CALLS.labels)
PAYLOAD_BYTES = 10_000_000


class RunPod:
    def __init__(self, engine: Engine, settings: DispatchSettings) -> None:
        self._settings, self._key = settings, engine.api_key()
        self._base = (engine.url or "").rstrip("/")
        self.holds_polls = engine.kind == "local"
        """Whether it can answer a poll only once the job ends. RunPod cannot."""
        # RunPod limits each operation by itself.
        self._paces: dict[str, Pace] = defaultdict(Pace)

    @cached_property
    def _transport(self) -> "Transport":
        from octavo_pipeline.engines.transport import Transport  # 8 MB, so not before the first call

        return Transport(self._base, self._key, self._settings.runpod_request_seconds)

    def payload(self, job_input: dict[str, object]) -> bytes:
        running, queued = self._settings.runpod_execution_seconds, self._settings.runpod_queue_seconds
        policy = {"executionTimeout": round(running * 1000), "ttl": round((2 * (queued + running) + 1800) * 1000)}
        return pydantic_core.to_json({"input": job_input, "policy": policy})

    async def turn(self, operation: str) -> None:
        """Wait for the pace. Apart from the call, so that a submission can be given up while it is only waiting."""
        pace = self._paces[operation]
        while pace.gap:
            last_refusal = pace.refused_at
            await asyncio.sleep(pace.reserve(now := time.monotonic()) - now)
            if pace.refused_at == last_refusal:  # or else the times that were handed out are void
                return

    async def run(self, payload: bytes) -> Answer:
        return await self._call("POST", "run", "", payload)

    async def status(self, remote_id: str) -> Answer:
        await self.turn("status")
        seconds = min(self._settings.runpod_poll_seconds, self._settings.runpod_request_seconds / 2)
        query = f"?wait={round(1000 * seconds)}" if self.holds_polls else ""
        return await self._call("GET", "status", f"/{quote(remote_id, safe='')}{query}")

    async def cancel(self, remote_id: str) -> Answer:
        await self.turn("cancel")
        return await self._call("POST", "cancel", f"/{quote(remote_id, safe='')}")

    async def health(self) -> Answer:
        await self.turn("health")
        return await self._call("GET", "health", "")

    async def close(self) -> None:
        if "_transport" in vars(self):
            await self._transport.close()

    async def _call(self, method: str, operation: str, tail: str, content: bytes = b"") -> Answer:
        pace, sent_at = self._paces[operation], time.monotonic()
        answer, after = Answer(0, {}), ""
        if reply := await self._transport.send(method, f"/{operation}{tail}", content):
            with suppress(ValueError):
                body = pydantic_core.from_json(reply.content) if 200 <= reply.status < 300 else {}
                if isinstance(body, dict):
                    answer, after = Answer(reply.status, body), reply.retry_after
        _calls(operation, answer.status).inc()
        if answer.status == 429:
            pace.refused(sent_at=sent_at, now=time.monotonic(), retry_after=float(after) if after.isdecimal() else 0)
        elif answer.status:
            pace.accepted(sent_at=sent_at)
        return answer
