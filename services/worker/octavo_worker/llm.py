"""Does every step through an OpenAI-compatible server."""

from typing import Any

from octavo_translation import catalogue
from octavo_translation.gate import Refused
from octavo_translation.llm.model import Model
from octavo_translation.llm.server import Server
from octavo_translation.page import PageInput
from octavo_translation.settings import LlmSettings
from octavo_translation.usage import Usage


class LlmEngine:
    def __init__(self, settings: LlmSettings) -> None:
        self.concurrency = settings.llm_concurrency
        engine, key = catalogue.Engine.model_validate(catalogue.llm_entry(settings)), settings.llm_api_key
        self._server = Server(engine, key.get_secret_value().strip() if key else "")
        self._model = Model(engine, settings.llm_patience_seconds)

    async def run(self, page: PageInput) -> dict[str, Any]:
        usage = Usage()
        output = await self._model.run(page, self._server.send, usage)
        return output | {"usage": usage.tokens()} if usage.input_tokens else output

    async def translate(self, page: PageInput) -> list[str] | Refused:
        output = await self.run(page)
        return Refused(output["refused"]) if "refused" in output else list(output["segments"])

    async def close(self) -> None:
        await self._server.close()
