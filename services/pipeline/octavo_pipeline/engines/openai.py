"""An engine that the pipeline calls itself, with OpenAI's chat protocol. A call cannot be taken over, only made again."""

import time
from typing import Any

from octavo_pipeline.domain import answers
from octavo_pipeline.domain.answers import Completed, Ending
from octavo_pipeline.domain.timing import Forecast
from octavo_pipeline.engines.client import Client, RemoteJob
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime import faults
from octavo_translation.catalogue import Engine
from octavo_translation.llm.model import Model
from octavo_translation.llm.replies import EngineError, Meaning, Reply
from octavo_translation.llm.server import Server
from octavo_translation.page import PageInput


class OpenAiClient(Client):
    def __init__(self, engine: Engine, settings: DispatchSettings) -> None:
        super().__init__()
        self._server = Server(engine, engine.api_key())
        self._model = Model(engine)
        self._forecast = Forecast()

    async def run(self, page: PageInput, job: RemoteJob) -> Ending:
        async def send(body: dict[str, Any]) -> Reply:
            faults.point("pipeline.dispatch.before_submit")
            job.began()
            since, reply = time.monotonic(), None
            try:
                return (reply := await self._server.send(body))
            finally:
                if reply is None or reply.status:  # one that is given up has used the engine too
                    job.count_call(time.monotonic() - since)

        began = time.monotonic()
        try:
            output = await self._model.run(page, send, job.usage)
        except EngineError as error:
            if error.kind == "capacity":
                self.observe("failing", error.reply is not None and error.reply.meaning != Meaning.BUSY)
            return answers.of_llm_error(error.kind, error.reply.retry_after if error.reply else 0)
        finally:
            job.id, job.running = None, False
        self._forecast.learn(queued=0, ran=time.monotonic() - began, ahead=0)
        return Completed(output)

    async def cancel(self, job: RemoteJob) -> None:
        """Closing the connection has done it."""
        job.forget()

    async def check_health(self, seconds: float) -> None:
        """A refusal is a sign of life too: not every server lists its models, or does so for our key."""
        status = (await self._server.models(seconds)).status
        self.observe("unreachable", status in (0, 408, 502, 503, 504))

    async def close(self) -> None:
        await self._server.close()

    @property
    def window(self) -> int:
        return self._model.chat.window.size

    @property
    def usual_seconds(self) -> float:
        return self._forecast.run_seconds
