"""The small model's speed on a book's first pages, and the gate's.

python -m bench.small_model [BOOK]     default: Jekyll and Hyde from OCTAVO_CORPUS, else the sample book
"""

import asyncio
import os
import sys
import time
from collections import Counter
from pathlib import Path

import octavo_documents
from octavo_segments import plain
from octavo_translation import gate
from octavo_translation.page import PageInput
from octavo_worker.settings import SmallModelSettings
from octavo_worker.small_model.engine import SmallModel

SAMPLE = Path(__file__).parent.parent / "samples" / "the-last-ferry.epub"
PAGES = 40


async def translate(engine: SmallModel, pages: list[PageInput]) -> list[list[str]]:
    slots = asyncio.Semaphore(engine.concurrency)

    async def one(page: PageInput) -> list[str]:
        async with slots:
            return await engine.translate(page)

    return await asyncio.gather(*map(one, pages))


def main() -> None:
    corpus = os.environ.get("OCTAVO_CORPUS")
    book = Path(sys.argv[1]) if sys.argv[1:] else Path(corpus, "jekyll-hyde.epub") if corpus else SAMPLE
    pages = [PageInput("en", "de", page.segments) for page in octavo_documents.read(book, name=book.name).pages][:PAGES]
    words = sum(len(plain(segment).split()) for page in pages for segment in page.segments)
    settings = SmallModelSettings.load()
    engine = SmallModel(settings)

    started, used = time.monotonic(), time.process_time()
    translations = asyncio.run(translate(engine, pages))
    seconds, cpu_seconds = time.monotonic() - started, time.process_time() - used
    print(f"{settings.model}, beam {settings.model_beam}, on {book.name}: {len(pages)} pages, {words:,} words")
    print(f"{words / seconds:.0f} words/s (target on two cores: 600), {words / cpu_seconds:.0f} words per CPU second")

    used = time.process_time()
    verdicts = list(map(gate.check, pages, translations))
    milliseconds = 1000 * (time.process_time() - used) / len(pages)
    refused = Counter(verdict.code for verdict in verdicts if isinstance(verdict, gate.Refused))
    flags = Counter(flag for verdict in verdicts if isinstance(verdict, gate.Accepted) for flag in verdict.flags)
    print(f"gate: refused {refused.total()} {dict(refused)}, flagged {dict(flags)}, {milliseconds:.2f} ms a page")


if __name__ == "__main__":
    main()
