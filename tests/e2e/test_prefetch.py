"""A pipeline that leases more pages than the window holds. The quick tests make it do so at any speed."""

import random
from contextlib import contextmanager
from signal import SIGKILL, SIGTERM

import pytest

from tests.conftest import QUICK
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants, metrics
from tests.support.stack import Stack
from tests.support.stories import assert_paid_once
from tests.support.waiting import eventually

WINDOW, PAGES, QUICK_PAGES = 16, 200, 80


def prefetching(stack, seconds=60):
    prelude = (
        f"from octavo_pipeline.dispatch import window as w; w.PREFETCH_SECONDS, w._LEAST_PREFETCHED = {seconds}, 1"
    )
    return stack.replaced("pipeline", prelude)


def leased(book):
    query = "SELECT remote_id FROM pipeline.dispatches WHERE book_id = %s AND state = 'open'"
    return [row.remote_id for row in book.customer.stack.sql(query, book.id)]


def open_jobs(runpod, book):
    return {job.id for job in runpod.with_text(book.mark) if job.open}


def completed_at(stack):
    """The jobs whose results the pipeline has seen."""
    return sum(metrics.samples(stack.url_of("pipeline"), "octavo_runpod_outcomes_total", outcome="completed"))


def stall(runpod, book):
    """The engine does some pages at once, and then holds a window of them, whose IDs are stored."""
    runpod.script(book.mark, *["ok"] * QUICK_PAGES, then="hold")
    book.do("process")
    book.wait_for(translated=QUICK_PAGES)
    eventually(lambda: len(open_jobs(runpod, book) & set(leased(book))) >= WINDOW)


@contextmanager
def stalled_with_prefetched_pages(stack, runpod, book):
    with prefetching(stack) as pipeline:
        stall(runpod, book)
        eventually(lambda: len(leased(book)) == QUICK_PAGES)
        yield pipeline


def test_prefetched_pages_wait_for_the_window_even_after_their_replica_is_killed(stack, customer, runpod):
    book = customer.book(PAGES)
    with stalled_with_prefetched_pages(stack, runpod, book) as pipeline:
        assert len(open_jobs(runpod, book)) == WINDOW
        pipeline.kill()
        pipeline.wait()
        # Storing an ID extends a lease, so the prefetched pages are the first to be taken over.
        extend = (
            "UPDATE pipeline.dispatches SET due_at = now() + %s::interval WHERE book_id = %s AND remote_id IS NOT NULL"
        )
        stack.sql(extend, "1h", book.id)

    eventually(lambda: len(leased(book)) == WINDOW)
    assert open_jobs(runpod, book) == set(leased(book))
    stack.sql(extend, "0s", book.id)
    runpod.release(book.mark)
    assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) == PAGES


def test_a_kill_repeats_at_most_one_window_however_much_was_prefetched(stack, customer, runpod):
    book = customer.book(PAGES)
    with stalled_with_prefetched_pages(stack, runpod, book) as pipeline, stack.connect() as connection:
        connection.execute("LOCK pipeline.dispatches IN SHARE MODE")
        runpod.release(book.mark)
        eventually(lambda: completed_at(stack) >= QUICK_PAGES + 2 * WINDOW)
        pipeline.kill()

    assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) <= PAGES + WINDOW


def test_a_result_whose_job_id_alone_was_stored_is_fetched_again_after_a_kill(stack, customer, runpod):
    book = customer.book(PAGES)
    with prefetching(stack):
        stack.arm("pipeline.dispatch.after_store_only_ids")
        book.do("process")
        stack.reached("pipeline.dispatch.after_store_only_ids")
        stored = [runpod.jobs[job_id] for job_id in leased(book) if job_id]

    assert_paid_once(book)
    assert stored and all(len(runpod.with_text(job.input["segments"][0])) == 1 for job in stored)
    assert len(runpod.with_text(book.mark)) <= PAGES + WINDOW


def test_prefetched_pages_go_back_to_the_queue_when_the_engine_slows(stack, customer, runpod):
    book = customer.book(PAGES)
    with prefetching(stack, seconds=2):
        stall(runpod, book)
        eventually(lambda: len(leased(book)) == WINDOW)
        runpod.release(book.mark)
        assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) == PAGES


def test_prefetched_pages_of_a_cancelled_book_are_never_sent(stack, customer, runpod):
    book = customer.book(PAGES)
    with stalled_with_prefetched_pages(stack, runpod, book):
        book.do("cancel")
        book.wait_for("cancelled", translated=QUICK_PAGES)
        customer.book(WINDOW + 1).translate()  # its places are free again
    assert (len(runpod.with_text(book.mark)), open_jobs(runpod, book)) == (QUICK_PAGES + WINDOW, set())


@pytest.mark.slow
@pytest.mark.soak
@pytest.mark.timeout(900)
def test_faults_at_full_speed_lose_nothing_and_each_repeats_at_most_one_window(tmp_path):
    window, faults, chance = 32, 24, random.Random(1)
    with RunPod(latency=0.01) as runpod:
        settings = {"OCTAVO_RUNPOD_URL": runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_RUNPOD_WINDOW": str(window)}
        with Stack(tmp_path, QUICK | settings) as stack:
            books = [stack.customer().book(4000) for _ in range(10)]
            for book in books:
                book.do("process")
            for _ in range(faults):
                eventually(lambda: stack.sql("SELECT FROM pipeline.dispatches WHERE state = 'open' OFFSET 100"))
                due = len(runpod.jobs) + chance.randrange(300)
                eventually(lambda due=due: len(runpod.jobs) >= due)
                sent = len(runpod.jobs)
                stack.signal(*chance.choice([("pipeline", SIGKILL), ("pipeline", SIGTERM), ("postgres", SIGKILL)]))
                stack.wait_until_ready()
                eventually(lambda sent=sent: len(runpod.jobs) > sent + 4 * window)
            for book in books:
                assert_paid_once(book)
            invariants.hold(stack)
            assert len(runpod.jobs) <= 40_000 + faults * window
