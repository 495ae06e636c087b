"""How soon work goes on after a kill or a credit, with the default timers."""

import tempfile
import time
from pathlib import Path

from tests.standins.runpod import KEY, RunPod
from tests.support.stack import Stack
from tests.support.waiting import eventually


def until_pages_move(book, past):
    """Reports already on their way do not count: more than a window of pages must be accepted."""
    assert past + 2 * 16 < len(book.paragraphs), f"The kill came too late to measure, after {past} pages."
    started = time.perf_counter()
    eventually(lambda: book.status["pages"]["translated"] > past + 2 * 16)
    return time.perf_counter() - started


def after_a_kill(stack, endpoint, victims, *, restarted):
    for book in [stack.customer().book(pages=1) for _ in range(12)]:  # until the last restart's rebalance is over
        book.do("process")
        book.wait_for("complete")
    book = stack.customer().book(pages=300)
    endpoint.workers, endpoint.latency = 16, 0.1
    book.do("process")
    eventually(lambda: book.status["pages"]["translated"] > 50)
    with stack.not_restarted(*(() if restarted else victims)):
        stack.signal(victims)
        moving = until_pages_move(book, book.status["pages"]["translated"])
        started = time.perf_counter()
        book.wait_for("complete")
        finished = moving + time.perf_counter() - started
    stack.wait_until_ready()
    return f"pages move after {moving:.1f} s, done after {finished:.1f} s, {len(endpoint.with_text(book.mark)) - 300} sent again"


def after_a_credit(stack):
    customer = stack.customer(credit="0")
    book = customer.book(pages=1)
    book.do("process")
    book.wait_for("paused_needs_credit")
    started = time.perf_counter()
    customer.credit(1)
    book.wait_for("complete")
    return time.perf_counter() - started


if __name__ == "__main__":
    stand_in = RunPod()
    settings = {"OCTAVO_RUNPOD_URL": stand_in.url, "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_RUNPOD_WINDOW": "16"}
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), settings, ["--replicas", "2"]) as real:
        print(
            f"From a credit to a paused one-page book complete: {max(after_a_credit(real) for _ in range(5)):.2f} s at most"
        )
        print(
            "Both pipelines killed and restarted:",
            after_a_kill(real, stand_in, real.replicas("pipeline"), restarted=True),
        )
        for replica in real.replicas("pipeline"):
            print(f"{replica} killed, and left dead:", after_a_kill(real, stand_in, [replica], restarted=False))
