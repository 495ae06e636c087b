"""The catalogue, and each of its engines, which is sent one sentence by the pipeline's own code."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress

from octavo.diagnosis.servers import TIMEOUT_SECONDS
from octavo.local.home import Home
from octavo.local.ports import LOOPBACK
from octavo.output import dollars, plain
from octavo.settings import CommandSettings
from octavo_pipeline.domain import remedies
from octavo_pipeline.domain.answers import Completed, Ending, Failed, Misconfigured
from octavo_pipeline.domain.health import Shortage
from octavo_pipeline.engines import connect
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.engines.monitor import canary_of
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime.settings import BadSetting
from octavo_translation import catalogue, gate, protocol
from octavo_translation.catalogue import Catalogue, Engine

Result = tuple[bool, str]
"""Whether all is well, and what to tell the operator."""
_WORKER_KEY = "_OCTAVO_WORKER_KEY"


def summary() -> str:
    loaded = catalogue.load()
    loaded.require_keys()
    tiers = ", ".join(f"{it.name} at {dollars(it.price)}" for it in loaded.offers)
    origin = f"{len(loaded.engines)} engine(s)" if loaded.from_file else "none is set, so the settings give one engine"
    return f"{origin}; {tiers} for a million characters"


def try_each(seconds: float) -> Iterator[tuple[str, bool, str]]:
    """All at once. None if the catalogue cannot be read, which `summary` has said."""
    try:
        loaded = catalogue.load()
    except BadSetting:
        return
    # The defaults, but for the waits, which would keep an operator at the terminal for minutes.
    waits = dict.fromkeys(("runpod_request_seconds", "cancel_seconds"), TIMEOUT_SECONDS) | {"runpod_poll_seconds": 1}
    settings = DispatchSettings.model_construct().model_copy(update=waits)

    async def try_all() -> list[Result]:
        return await asyncio.gather(*(_Trial(loaded, name, seconds).run(settings) for name in loaded.engines))

    for name, (ok, detail) in zip(loaded.engines, asyncio.run(try_all()), strict=True):
        yield f"engine {name}" if loaded.from_file else "engine", ok, detail


def _at_local_worker(engine: Engine) -> Engine | None:
    home = Home(CommandSettings.load().home)
    if not (port := (home.running() or {}).get("ports", {}).get("worker")):
        return None
    os.environ[_WORKER_KEY] = engine.api_key() or home.remembered().get("worker_key", "")
    return engine.model_copy(update={"url": f"http://{LOOPBACK}:{port}/v2/local", "api_key_env": _WORKER_KEY})


class _Trial:
    def __init__(self, loaded: Catalogue, name: str, seconds: float) -> None:
        self._catalogue, self._name, self._seconds = loaded, name, seconds
        self._engine, self._sentence = loaded.engines[name], canary_of(loaded, name)
        self._job = RemoteJob()
        self._shortages: dict[Shortage, bool] = {}

    async def run(self, settings: DispatchSettings) -> Result:
        if not (engine := self._engine if self._engine.url else _at_local_worker(self._engine)):
            advice = "" if self._catalogue.from_file else "; set OCTAVO_LLM_URL or OCTAVO_RUNPOD_URL for real work"
            return True, f"the small model, for trying things out; not tried, as no local worker is running{advice}"
        client, queued, began = connect(engine, settings), engine.kind != "openai", time.monotonic()
        client.observe = self._shortages.__setitem__
        try:
            if queued:  # or a submission to a dead address would be sent again until the time is up
                await client.check_health(TIMEOUT_SECONDS)
                if self._shortages.get("unreachable"):
                    return self._fault(None, "It does not answer.")
            with suppress(TimeoutError):
                ending = await asyncio.wait_for(client.run(self._sentence, self._job), self._seconds)
                return self._judge(ending, time.monotonic() - began)
            if queued:
                await client.check_health(TIMEOUT_SECONDS)
            return self._explain_silence()
        finally:
            await client.cancel(self._job)
            await client.close()

    def _judge(self, ending: Ending, seconds: float) -> Result:
        match ending:
            case Completed(output):
                verdict, source = protocol.judge(self._sentence, "octavo", output), self._sentence.segments[0]
                if isinstance(verdict, gate.Refused):
                    return self._fault("worker_broken", f"Its answer was refused ({verdict.code}).")
                if isinstance(verdict, gate.Accepted):
                    return True, plain(f"“{source}” is “{verdict.segments[0]}” ({seconds:.1f} s)")
                return True, f"checked a translation of “{source}” ({seconds:.1f} s)"
            case Failed():
                return self._fault("worker_broken")
            case Misconfigured(code):
                return self._fault(code)
        if self._shortages.get("failing"):
            return self._fault(None, "It does not answer, or answers with errors.")
        return False, "It turned the sentence away. Check its rate limit and its load, and try again."

    def _explain_silence(self) -> Result:
        waited = f"after {self._seconds:g} s"
        if self._shortages.get("unreachable") or self._shortages.get("failing"):
            return self._fault(None, "It does not answer, or answers with errors.")
        if not self._job.id or self._job.running:
            return False, f"No translation {waited}. A model that is loading needs longer: try `--wait 300`."
        if self._shortages.get("throttled"):
            return False, f"RunPod has no GPU for it {waited}, so its job is cancelled. Allow it more kinds of GPU."
        return True, (
            f"is starting, or busy: the sentence was still queued {waited}, so its job is cancelled. `--wait 600` sees "
            "it through a cold start; if that does not, check its max workers and its logs"
        )

    def _fault(self, code: str | None, cause: str = "") -> Result:
        return False, f"{cause} {remedies.of_engine(self._catalogue, self._name, code)}".strip()
