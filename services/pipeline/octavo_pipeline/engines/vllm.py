"""An engine that runs RunPod's stock vLLM worker: each chat request travels as one job."""

from itertools import count
from typing import Any

from octavo_pipeline.domain import answers
from octavo_pipeline.domain.answers import Completed, Ending, Failed
from octavo_pipeline.engines.client import RemoteJob
from octavo_pipeline.engines.runpod import RunPodClient
from octavo_pipeline.settings import DispatchSettings
from octavo_translation import protocol
from octavo_translation.catalogue import Engine
from octavo_translation.llm.model import Model
from octavo_translation.llm.replies import EngineError, Reply
from octavo_translation.page import PageInput


class _NoReply(Exception):
    """The job ended before it reached the model's server."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class VllmClient(RunPodClient):
    def __init__(self, engine: Engine, settings: DispatchSettings) -> None:
        super().__init__(engine, settings)
        self._model = Model(engine)

    async def run(self, page: PageInput, job: RemoteJob) -> Ending:
        requests = count()

        async def send(body: dict[str, Any]) -> Reply:
            given = protocol.vllm_input(body | ({"model": self._engine.model} if self._engine.model else {}))
            # Only a job for the whole page has its ID stored: whoever takes over must not take a part for the whole.
            if next(requests) == 0 and self._model.takes_whole(page):
                return _reply(await self._run_job(given, job))
            await self.cancel(job)
            part = RemoteJob(usage=job.usage)
            part.changed = lambda: job.began() if part.running else None
            try:
                return _reply(await self._run_job(given, part))
            finally:
                await self.cancel(part)
                job.forget()  # no longer running, so it can move to another engine

        try:
            return Completed(await self._model.run(page, send, job.usage))
        except _NoReply as no_reply:
            return no_reply.ending
        except EngineError as error:
            return answers.of_llm_error(error.kind)


def _reply(ending: Ending) -> Reply:
    match ending:
        case Completed([completion] | (dict() as completion)):
            return Reply(200, completion)
        case Completed():
            raise _NoReply(Failed("malformed"))
        case Failed(error=error) if found := protocol.VLLM_ERROR.search(error):
            return Reply(int(found[1]), error[found.end() :])
    raise _NoReply(ending)
