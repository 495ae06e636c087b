"""Does the steps that need only a CPU: it translates with the small model, and checks with an embedding model."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from octavo_translation.languages import base
from octavo_translation.page import PageInput
from octavo_worker.engine import EngineError
from octavo_worker.meaning.model import LANGUAGES, MeaningModel
from octavo_worker.meaning.settings import MeaningSettings
from octavo_worker.prepare import ModelUnavailable
from octavo_worker.settings import SmallModelSettings
from octavo_worker.small_model.engine import SmallModel


class LocalEngine:
    def __init__(self, small: SmallModelSettings, meaning: MeaningSettings) -> None:
        self._translator = SmallModel(small)
        self.concurrency = self._translator.concurrency
        self._settings = meaning
        self._checker: MeaningModel | None = None
        self._loading = threading.Lock()
        self._threads = ThreadPoolExecutor(meaning.meaning_threads)

    async def run(self, page: PageInput) -> dict[str, Any]:
        if page.task != "check":
            return await self._translator.run(page)
        if not {base(page.source_language), base(page.target_language)} <= LANGUAGES:
            return {"refused": "declined"}  # so that the next engine checks it, or the page says that none did
        return await asyncio.wrap_future(self._threads.submit(self._check, page))

    def _check(self, page: PageInput) -> dict[str, Any]:
        with self._loading:  # at first need, since most stacks never check
            try:
                self._checker = self._checker or MeaningModel(self._settings)
            except ModelUnavailable as error:
                raise EngineError("misconfigured", str(error)) from None
        doubts = self._checker.check(page.segments, page.draft or [], page.source_language, page.target_language)
        return {"doubts": [vars(doubt) for doubt in doubts]}
