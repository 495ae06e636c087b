"""How books fare when the GPU endpoint fails, throttles or is misconfigured."""

from decimal import Decimal

import pytest

from octavo_translation import protocol
from tests.support.waiting import eventually

MALFORMED = {"status": "COMPLETED", "output": {"segments": []}}


def attempts(book):
    return [page["attempts"] for page in book.pages]


def findings(stack):
    stack.admin.post("/v1/admin/reconcile").raise_for_status()
    return stack.admin.get("/v1/admin/findings").text


def wait_for_health_checks(runpod, count):
    """Each replica checks four times in the span after which a throttle pauses a book."""
    before = runpod.calls["health"]
    eventually(lambda: runpod.calls["health"] >= before + count)


def test_a_failed_job_costs_its_page_an_attempt_but_no_money_and_the_others_go_on(customer, runpod):
    book = customer.book(pages=6)
    for number, fate in enumerate(("FAILED", "CANCELLED", "TIMED_OUT", MALFORMED, "vanishes"), 1):
        runpod.script(book.on_page(number), fate)

    assert Decimal(book.translate()["charged"]) == sum(book.prices)
    assert attempts(book) == [1, 1, 1, 1, 1, 0]
    assert book.delivered() == [1, 2, 3, 4, 5, 6]


def test_a_batch_that_fails_whole_is_closed_and_the_book_goes_on(customer, runpod):
    book = customer.book(pages=4)
    for number in (1, 2):
        runpod.script(book.on_page(number), then="FAILED")
    book.do("process", batch_size=2)

    book.wait_for("failed", translated=2, failed=2)
    story = [
        event["data"].get("outcome", event["type"]) for event in book.events() if event["type"][:4] in ("book", "job_")
    ]
    assert story[2:] == [
        *("book_started", "job_opened", "job_funded", "failed"),
        *("job_opened", "job_funded", "finished", "book_failed"),
    ]


@pytest.mark.parametrize("remedy", ["reset", "correct", "exclude"])
def test_a_page_that_spends_its_attempts_fails_the_book_last_and_each_remedy_completes_it(customer, runpod, remedy):
    book = customer.book(pages=3)
    runpod.script(book.on_page(1), "FAILED", "FAILED", "FAILED")
    runpod.script(book.on_page(3), "hold")
    book.do("process")
    book.wait_for("processing", failed=1, translated=1)
    runpod.release(book.on_page(3))

    failed = book.wait_for("failed", blocked_on="retry", next_action="retry", translated=2)
    assert failed["error"] and book.pages[0]["error"] and attempts(book) == [3, 0, 0]
    assert Decimal(failed["charged"]) == sum(book.prices[1:])
    refusal = book.request("POST", "retry")
    assert refusal.status_code == 409 and "reset_attempts" in refusal.json()["detail"]

    match remedy:
        case "reset":
            book.do("retry", reset_attempts=True)
        case "correct":
            book.correct(1, "Von Hand.")
        case "exclude":
            book.select(2, 3)
    assert Decimal(book.wait_for("complete")["charged"]) == sum(book.prices[remedy != "reset" :])


def test_a_long_throttle_pauses_the_book_until_work_really_runs(customer, runpod):
    book = customer.book(pages=3)
    runpod.mode = "throttled"
    book.do("process")
    book.wait_for("paused_needs_capacity", waiting_on="gpu_capacity", blocked_on=None, charged="0.000000")

    for what in ("retry", "process"):
        answer = book.do(what)
        assert (answer["state"], answer["active_job"]["state"]) == ("paused_needs_capacity", "queued")
    runpod.mode = "cold"
    wait_for_health_checks(runpod, 4)
    assert book.state == "paused_needs_capacity"

    runpod.mode = "ok"
    book.wait_for("complete")
    assert (attempts(book), len(runpod.with_text(book.mark)), len(book.events("job_opened"))) == ([0, 0, 0], 3, 1)


def test_a_slow_cold_start_is_neither_a_pause_nor_a_failure(customer, runpod):
    book = customer.book(pages=2)
    runpod.mode = "cold"
    book.do("process")
    wait_for_health_checks(runpod, 16)
    assert (book.state, book.status["waiting_on"], book.status["active_job"]["state"]) == ("processing", None, "queued")

    runpod.mode = "ok"

    book.wait_for("complete")
    assert (book.events("book_paused"), attempts(book)) == ([], [0, 0])


@pytest.mark.parametrize("mode", [429, 503])
def test_an_outage_of_the_endpoint_spends_no_attempt(customer, runpod, mode):
    book = customer.book(pages=3)
    runpod.mode = mode
    book.do("process")
    book.wait_for("processing", waiting_on="gpu_capacity")

    runpod.mode = "ok"

    book.wait_for("complete")
    assert (attempts(book), len(runpod.with_text(book.mark))) == ([0, 0, 0], 3)


@pytest.mark.parametrize(
    ("fault", "setting"), [(401, "RUNPOD_API_KEY"), (404, "RUNPOD_URL"), ("worker", "RUNPOD_WORKER")]
)
def test_a_fault_of_the_operators_is_named_and_books_keep_their_attempts(stack, customer, runpod, fault, setting):
    book = customer.book(pages=3)
    if fault == "worker":
        runpod.script("", then="FAILED")
    else:
        runpod.mode = fault
    book.do("process")

    book.wait_for("processing", waiting_on="operator", blocked_on=None)
    eventually(lambda: f"OCTAVO_{setting}" in findings(stack))
    runpod.reset()

    book.wait_for("complete")
    assert attempts(book) == [0, 0, 0]
    eventually(lambda: f"OCTAVO_{setting}" not in findings(stack))


def test_a_page_that_comes_back_unchanged_is_charged_only_once_the_worker_is_seen_to_translate(customer, runpod):
    def copy(job_input):
        return {"status": "COMPLETED", "output": {"segments": job_input["segments"]}}

    book = customer.upload(b"Ishmael\n\nQueequeg\n\nStarbuck\n\nTashtego")
    runpod.script("", then=copy)
    book.do("process")
    eventually(lambda: book.status["waiting_on"] == "operator" or book.state == "complete")
    assert Decimal(book.status["charged"]) == 0

    runpod.script("", then="ok")
    runpod.script("Queequeg", then=copy)
    assert Decimal(book.wait_for("complete")["charged"]) > 0
    assert attempts(book) == [0]


@pytest.mark.slow
def test_an_idle_endpoint_is_kept_alive_and_one_cut_to_zero_workers_is_a_finding(stack, runpod):
    def idle_for_days():
        stack.sql("UPDATE pipeline.engine_use SET used_at = now() - interval '2 days'")

    with stack.replaced("pipeline", OCTAVO_RUNPOD_QUEUE_SECONDS="0.5"):
        canary = protocol.canary("en", "de").segments[0]
        before = len(runpod.with_text(canary))
        eventually(lambda: idle_for_days() or len(runpod.with_text(canary)) > before)

        runpod.mode = "no_workers"
        eventually(lambda: idle_for_days() or "raise its max workers" in findings(stack))
        runpod.mode = "ok"
        eventually(lambda: "raise its max workers" not in findings(stack))


def test_other_books_go_on_while_the_language_detector_loads(stack, customer, runpod, tmp_path):
    loading = tmp_path / "loading"
    slow_to_load = f"""
import functools, pathlib, time, py3langid
@functools.cache
def load(flag=pathlib.Path({str(loading)!r})):
    flag.touch()
    while flag.exists():
        time.sleep(0.02)
py3langid.classify = lambda text: load() or ("en", 1)
"""
    echoed, other = customer.book(pages=1), stack.customer().book(pages=1)
    runpod.script(echoed.on_page(1), {"status": "COMPLETED", "output": {"segments": echoed.paragraphs}})
    with stack.replaced("pipeline", slow_to_load):
        echoed.do("process")
        eventually(loading.exists)
        try:
            other.translate()
        finally:
            loading.unlink()
        echoed.wait_for("complete")
    assert (attempts(echoed), len(runpod.with_text(echoed.on_page(1)))) == ([1], 2)


def test_a_small_book_does_not_wait_for_another_workspaces_huge_one(stack, runpod):
    huge, small = stack.customer().book(pages=5000), stack.customer().book(pages=12)
    runpod.latency, runpod.workers = 0.05, 4
    huge.do("process")
    eventually(lambda: runpod.with_text(huge.mark))

    small.translate()

    huge.do("cancel")
    huge.wait_for("cancelled")
    order = [job in runpod.with_text(small.mark) for job in runpod.jobs.values()]
    first, last = order.index(True), len(order) - order[::-1].index(True)
    assert last - first <= 2 * 12 + 16, "the two take turns, give or take a window"
    assert huge.status["pages"]["translated"] < 5000


def test_replicas_share_one_window(stack, customer, runpod):
    book = customer.book(pages=40)
    runpod.script(book.mark, then="hold")
    book.do("process")
    book.wait_for(processing=16)
    wait_for_health_checks(runpod, 6)

    assert len(runpod.with_text(book.mark)) == 16
    runpod.release(book.mark)
    book.wait_for("complete")
