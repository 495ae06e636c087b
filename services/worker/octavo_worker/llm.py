"""Translates through an OpenAI-compatible server."""

from dataclasses import replace

from octavo_translation import glossary, prompt
from octavo_translation.gate import Refused
from octavo_translation.page import PageInput
from octavo_translation.splitting import fits, split
from octavo_worker.chat import Chat, TooLong
from octavo_worker.engine import EngineError
from octavo_worker.settings import LlmSettings

_LOST_COUNT = ("missing_segments", "extra_segments", "malformed")


class LlmEngine:
    def __init__(self, settings: LlmSettings) -> None:
        self.concurrency = settings.llm_concurrency
        self._most_characters = settings.llm_characters
        self._chat = Chat(settings)

    async def translate(self, page: PageInput) -> list[str] | Refused:
        """What is too much for the model is halved. The first part that fails ends it, so a bad model costs little."""
        if not page.segments:
            return []
        halves = split(page)
        if not halves or fits(page, self._most_characters):
            try:
                answer = await self._ask(page)
            except TooLong:
                if not halves:
                    raise EngineError(
                        "misconfigured", "The model's context is too small for one sentence. Give it 4,096 tokens."
                    ) from None
            else:
                if not halves or not isinstance(answer, Refused) or not _less_may_help(page, answer):
                    return answer
        if isinstance(first := await self.translate(halves.first), Refused):
            return first
        if isinstance(second := await self.translate(halves.second), Refused):
            return second
        return halves.join(first, second)

    async def _ask(self, page: PageInput) -> list[str] | Refused:
        page = replace(page, glossary=glossary.on_page(page.glossary, page.segments))
        answer = prompt.read(await self._chat.complete(prompt.request(page)))
        if isinstance(answer, list) and len(answer) != len(page.segments):
            return Refused("missing_segments" if len(answer) < len(page.segments) else "extra_segments")
        return answer


def _less_may_help(page: PageInput, refused: Refused) -> bool:
    return refused.code == "cut_off" or (len(page.segments) > 1 and refused.code in _LOST_COUNT)
