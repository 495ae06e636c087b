"""Gathers the pages that are waiting into one batch for each core."""

import asyncio
import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from octavo_translation import languages
from octavo_translation.page import PageInput
from octavo_translation.settings import SMALL_MODEL_PAIRS, LanguageSettings
from octavo_worker.engine import EngineError
from octavo_worker.prepare import model_folder
from octavo_worker.settings import SmallModelSettings
from octavo_worker.small_model import pages
from octavo_worker.small_model.model import Model

Order = tuple[PageInput, Future[list[str]]]

# Sentences of like length finish together, and sixteen pages have enough of them to fill the model's batches.
_PAGES_PER_BATCH = 16
_LINGER_SECONDS = 0.03  # pages come in one by one, and the first must not start a batch alone
_MOST_THREADS = 8


class SmallModel:
    def __init__(self, settings: SmallModelSettings) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = settings.model_threads or min(cores, _MOST_THREADS)
        self.concurrency = threads * _PAGES_PER_BATCH
        self._model = Model(model_folder(settings.model), threads, settings.model_beam)
        self._threads = ThreadPoolExecutor(threads)
        self._waiting: SimpleQueue[Order] = SimpleQueue()
        self._prefix = settings.model_prefix
        offer = LanguageSettings.load()
        self._pairs = offer.pairs() if offer.language_pairs else SMALL_MODEL_PAIRS

    async def run(self, page: PageInput) -> dict[str, Any]:
        if page.task != "translate":
            raise EngineError("misconfigured", f"The small model cannot {page.task}. Give that step to an LLM.")
        return {"segments": await self.translate(page)}

    async def translate(self, page: PageInput) -> list[str]:
        # Asked for a language that it lacks, T5 answers in German.
        if refusal := languages.refusal(self._pairs, page.source_language, page.target_language):
            raise EngineError("misconfigured", refusal)
        answer: Future[list[str]] = Future()
        self._waiting.put((page, answer))
        self._threads.submit(self._take_batch)
        return await asyncio.wrap_future(answer)

    def _take_batch(self) -> None:
        batch: list[Order] = []
        with suppress(Empty):
            while len(batch) < _PAGES_PER_BATCH:
                page, answer = self._waiting.get(bool(batch), _LINGER_SECONDS)
                if answer.set_running_or_notify_cancel():
                    batch.append((page, answer))
        self._fill(batch)

    def _fill(self, batch: list[Order]) -> None:
        try:
            translations = pages.translate(self._model, self._prefix, [page for page, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for order in batch:  # one page's fault must not cost the others an attempt
                    self._fill([order])
        else:
            for (_, answer), translation in zip(batch, translations, strict=True):
                answer.set_result(translation)
