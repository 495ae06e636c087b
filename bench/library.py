"""The console's busiest pages in a workspace of 10,000 books and a million ledger entries, beside a nearly empty one.

Each has a stack of its own, and they are asked in turn. The small one has just enough books to fill a page.
"""

import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from signal import SIGSTOP

from bench.audit import copy
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants
from tests.support.stack import Stack
from tests.support.visitor import Visitor

PAGES = 99  # with its hold, a hundred ledger entries to a book
ROUNDS = 60
TARGET = 1.5


def fill(stack, count):
    """Each page's request, by name."""
    customer = stack.customer()
    book = customer.book(PAGES)
    book.translate()
    invariants.hold(stack)
    stack.signal("reconciler", SIGSTOP)  # the copies were never paid for, and `bench.audit` measures the checks
    copy(stack, book, count - 1, same_workspace=True)
    [(entries,)] = stack.sql("SELECT count(*) FROM billing.entries")
    print(f"{count:,} books and {entries:,} ledger entries")
    browser = Visitor(stack.url, customer.key).http
    return {
        "The library": lambda: browser.get("/"),
        "A book's page": lambda: browser.get(f"/books/{book.id}"),
        "The wallet and its statement": lambda: browser.get("/wallet"),
        "GET /v1/books": lambda: customer.http.get("/v1/books?limit=30"),
        "GET /v1/wallet/entries": lambda: customer.http.get("/v1/wallet/entries?limit=30"),
    }


def milliseconds(request):
    started = time.perf_counter()
    request().raise_for_status()
    return (time.perf_counter() - started) * 1000


def main():
    with ExitStack() as ending:
        endpoint = ending.enter_context(closing(RunPod()))
        settings = {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY}
        folder = Path(ending.enter_context(tempfile.TemporaryDirectory()))
        stacks = {
            n: ending.enter_context(Stack(folder / str(n), settings, ["--without=analytics"])) for n in (31, 10_000)
        }
        small, large = (fill(stack, count) for count, stack in stacks.items())
        worst = 0
        for name in small:
            rounds = [(milliseconds(small[name]), milliseconds(large[name])) for _ in range(ROUNDS)]
            few, many = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name}: {few:.1f} and {many:.1f} ms, {many / few:.2f} times (target: {TARGET})")
            worst = max(worst, many / few)
    raise SystemExit(worst > TARGET)


if __name__ == "__main__":
    main()
