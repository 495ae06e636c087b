"""Several engines and all four steps, through the public API on the real stack, at the default settings.

`python -m bench.engines [pool] [failover] [steps] [novel]` runs just those. `novel` needs a book: the first EPUB in
OCTAVO_CORPUS whose name has "jekyll".
"""

import os
import statistics
import sys
import tempfile
import time
from collections import Counter, deque
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path

from aiohttp import web

from bench.pipeline import WINDOW, Bench
from tests.standins.llm import Llm
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants
from tests.support.stack import Stack
from tests.support.waiting import eventually


class Capped(RunPod):
    """Takes 100 submissions in any second, as RunPod does."""

    def __init__(self):
        self._taken = deque(maxlen=100)
        super().__init__(workers=WINDOW)

    def _submit(self, request, job_input):
        if len(self._taken) == 100 and time.monotonic() - self._taken[0] < 1:
            return web.json_response({}, status=429)
        self._taken.append(time.monotonic())
        return super()._submit(request, job_input)


def gpu(name, endpoint, more=""):
    return f'[engines.{name}]\nkind = "runpod"\nurl = "{endpoint.url}"\napi_key_env = "OCTAVO_RUNPOD_API_KEY"\n{more}\n'


def tier(name, translate, more=""):
    return f"[tiers.{name}]\nprice = 10\ntranslate = {translate}\n{more}\n"


@contextmanager
def shop(catalogue):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "catalogue.toml").write_text(catalogue)
        settings = {"OCTAVO_CATALOGUE": str(path), "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_FAULT_FOLDER": ""}
        with Stack(Path(folder), settings) as stack:
            yield stack
            invariants.hold(stack)


def timed(stack, name, count, pages, finished):
    """Seconds from the first `process` to the last `complete`. `finished` counts at the stand-ins, which costs nothing."""
    books = [stack.customer("10000").book(pages, tier=name) for _ in range(count)]
    before, started = finished(), time.perf_counter()
    for book in books:
        book.customer.http.post(f"{book.path}/process").raise_for_status()
    while finished() - before < count * pages:
        time.sleep(0.02)
    for book in books:
        while book.state != "complete":
            time.sleep(0.02)
    return time.perf_counter() - started


def pool():
    with ExitStack() as running:
        free, *capped = map(running.enter_context, [RunPod(workers=WINDOW), *(Capped() for _ in range(4))])
        catalogue = gpu("free", free, f"window = {WINDOW}") + tier("one", ["free"])
        catalogue += "".join(gpu(f"gpu{n}", endpoint, 'pool = "gpus"') for n, endpoint in enumerate(capped))
        stack = running.enter_context(shop(catalogue + tier("pooled", [f"gpu{n}" for n in range(4)])))
        bench = Bench(stack, free)
        bench.translate(bench.books(2, 200))  # warms the JVM and the connections

        def rate(name, endpoints):
            return 4000 / timed(stack, name, 8, 500, lambda: sum(len(it.jobs) for it in endpoints))

        rounds = [(rate("one", [free]), rate("pooled", capped)) for _ in range(3)]
        one, pooled = map(statistics.median, zip(*rounds, strict=True))
        print(f"Four endpoints at 100 a second: {pooled:.0f} pages/s; one with no limit {one:.0f}")
        print(f"  {pooled / min(400, one):.2f} of the lesser of 400 and that; shares {[len(it.jobs) for it in capped]}")


def failover():
    for how in ("refuses connections", "answers 503", "stops answering", "is an LLM server that stops answering"):
        first, second = Llm() if "LLM" in how else RunPod(workers=8, latency=0.5), RunPod(workers=8, latency=0.5)
        entry = f'[engines.first]\nkind = "openai"\nurl = "{first.url}"\n' if "LLM" in how else gpu("first", first)
        if "LLM" in how:
            first.latency = lambda body: 0.5
        with first, second, shop(entry + gpu("second", second) + tier("standard", ["first", "second"])) as stack:
            book = stack.customer().book(120)
            quote = book.status["quote"]
            book.do("process")
            eventually(lambda book=book: book.status["pages"]["translated"] >= 16)
            if how == "refuses connections":
                first.close()
            elif how == "answers 503":
                first.mode = 503
            else:
                first.hang()
            went = time.perf_counter()
            eventually(lambda second=second: any(not job.open for job in list(second.jobs.values())))
            seconds = time.perf_counter() - went
            assert book.wait_for("complete")["charged"] == quote and not any(page["attempts"] for page in book.pages)
            print(f"The first engine {how}: the next has translated a page after {seconds:.1f} s", flush=True)


def steps():
    with RunPod(workers=32, latency=1) as endpoint:
        more = "\n".join(f'{step} = ["gpu"]' for step in ("read", "edit", "check"))
        with shop(gpu("gpu", endpoint) + tier("publish", ["gpu"], more)) as stack:
            seconds = timed(
                stack, "publish", 1, 1280, lambda: sum(it.task == "check" for it in list(endpoint.jobs.values()))
            )
        calls = Counter(job.task for job in endpoint.jobs.values())
        print(
            f"1,280 pages in four steps, 32 workers at 1 s: {seconds:.1f} s, {seconds * 32 / calls.total():.3f} times the limit"
        )
        print(f"  Jobs: {dict(calls)}")


def novel():
    """The first engine is stopped half-way, and the real small model does the rest."""
    if not (found := sorted(Path(os.environ.get("OCTAVO_CORPUS") or os.devnull).glob("*jekyll*.epub"))):
        print("No novel to translate: set OCTAVO_CORPUS.")
        return
    first = RunPod(workers=2, latency=0.2)
    with shop(gpu("first", first) + '[engines.here]\nkind = "local"\n' + tier("standard", ["first", "here"])) as stack:
        customer = stack.customer()
        book = customer.upload(found[0].read_bytes(), found[0].name)
        quote, pages = Decimal(book.status["quote"]), book.status["pages"]["total"]
        book.do("process")
        eventually(lambda: book.status["pages"]["translated"] >= pages // 2)
        first.close()
        eventually(lambda: book.state == "complete", "the small model", 900)
        eventually(lambda: customer.wallet["balance"] == 100 - quote)
        sold = stack.sql("SELECT engine, sum(pages)::int FROM pipeline.sales_view GROUP BY 1 ORDER BY 1")
        attempts = sum(page["attempts"] for page in book.pages)
        print(
            f"{found[0].name}: quoted ${quote}, charged ${book.status['charged']}; pages {dict(sold)}; {attempts} attempts spent"
        )


if __name__ == "__main__":
    for workload in sys.argv[1:] or ("pool", "failover", "steps", "novel"):
        {"pool": pool, "failover": failover, "steps": steps, "novel": novel}[workload]()
        sys.stdout.flush()
