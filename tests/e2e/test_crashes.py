"""Real processes are killed, frozen and stopped, at named points where that matters."""

import os
from datetime import UTC, datetime, timedelta
from signal import SIGCONT, SIGTERM

import pytest

from tests.support.customer import Book, prose
from tests.support.stories import assert_paid_once, running
from tests.support.waiting import eventually

POINTS = [
    "api.upload.after_store",
    "api.upload.after_commit",
    "api.command.before_commit",
    "api.command.after_commit",
    "api.relay.after_send",
    "pipeline.ImportBook.before_commit",
    "pipeline.import.before_commit",
    "pipeline.import.after_commit",
    "pipeline.ProcessBook.after_commit",
    "pipeline.relay.after_send",
    "billing.JobOpened.before_commit",
    "billing.JobOpened.after_commit",
    "pipeline.GrantHold.after_commit",
    "pipeline.dispatch.before_submit",
    "pipeline.dispatch.after_submit",
    "pipeline.dispatch.before_stage",
    "pipeline.dispatch.after_stage",
    "pipeline.ReportPages.before_commit",
    "pipeline.ReportPages.after_commit",
    "billing.PageTranslated.after_commit",
    "billing.JobClosed.before_commit",
]


@pytest.mark.parametrize("point", POINTS)
def test_a_kill_at_any_commit_or_call_loses_no_page_and_no_cent(stack, customer, runpod, point):
    mark, paragraphs = prose(3)
    stack.arm(point)

    book = Book(customer, eventually(lambda: customer.post_file("\n\n".join(paragraphs).encode())).json()["id"])
    book.paragraphs = paragraphs
    book.wait_for("ready")
    book.do("process")

    stack.reached(point)
    assert_paid_once(book)
    assert len(customer.items("/v1/books")) == 1
    # Only a submission whose ID was not yet stored may be sent again.
    may_repeat = point in (
        "pipeline.dispatch.before_submit",
        "pipeline.dispatch.after_submit",
        "pipeline.dispatch.before_stage",
    )
    assert len(runpod.with_text(mark)) <= (6 if may_repeat else 3)


def test_a_killed_pipeline_re_attaches_to_its_remote_jobs(stack, customer, runpod):
    book = running(customer, runpod)

    stack.signal(stack.replicas("pipeline"))
    runpod.release(book.mark)

    assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) == 4


def test_another_replica_takes_over_from_one_that_stays_dead(stack, customer, runpod):
    book = customer.book(pages=4)
    with stack.not_restarted(*stack.replicas("pipeline")):
        runpod.script(book.mark, then="hold")  # a job that ends before the next round never has its ID stored
        stack.arm("pipeline.dispatch.after_store_id")
        book.do("process")
        dead = stack.reached("pipeline.dispatch.after_store_id")
        runpod.release(book.mark)

        assert_paid_once(book)
        assert dead not in stack.info["pids"].values()
        assert sum(name.startswith("pipeline") for name in stack.info["pids"]) == 1


def test_a_job_that_the_endpoint_forgot_during_a_crash_is_submitted_again_for_free(stack, customer, runpod):
    book = running(customer, runpod, pages=2)
    with stack.down("pipeline"):
        runpod.forget(book.mark)
        runpod.release(book.mark)

    assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) == 4


def test_a_page_lost_again_and_again_spends_an_attempt(customer, runpod):
    book = customer.book(pages=1)
    runpod.script(book.mark, "lost", "never_started", "lost")

    book.translate()

    assert [event["data"]["code"] for event in book.events("attempt_failed")] == ["job_lost"]


@pytest.mark.parametrize(
    "point",
    ["pipeline.dispatch.before_stage", pytest.param("pipeline.ReportPages.before_commit", marks=pytest.mark.slow)],
)
def test_a_pipeline_frozen_past_its_lease_and_partition_has_its_writes_refused(stack, customer, runpod, point):
    book = customer.book(pages=3)
    stack.arm(point, "freeze")
    book.do("process")
    frozen = stack.reached(point)
    assert_paid_once(book)
    book.correct(1, "Von Hand.")
    before = book.events()

    os.kill(frozen, SIGCONT)

    with stack.not_restarted(*stack.replicas("pipeline")):
        stack.signal([name for name in stack.replicas("pipeline") if stack.info["pids"][name] != frozen], SIGTERM)
        customer.book(pages=1).translate()  # so the woken one has been through all its loops
    assert book.events() == before
    assert book.delivered() == [2, 3]


def test_sigterm_hands_work_over_without_submitting_anything_twice(stack, customer, runpod):
    book = running(customer, runpod)

    with stack.down("pipeline", number=SIGTERM):
        leases = stack.sql("SELECT due_at <= now() AS free FROM pipeline.dispatches WHERE book_id = %s", book.id)
        assert [lease.free for lease in leases] == [True] * 4
        assert all(job.open for job in runpod.with_text(book.mark))
    runpod.release(book.mark)

    assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) == 4
    last_words = [line for line in (stack.home / "logs/pipeline.log").read_text().splitlines() if '"Stopped"' in line]
    assert '"unfinished": []' in last_words[-1]


@pytest.mark.slow
def test_a_book_goes_on_after_everything_restarts_between_two_jobs(stack, customer):
    book = customer.book(pages=4)
    book.do("process", batch_size=2, auto_advance=False)
    book.wait_for("ready", translated=2)

    stack.stop()
    stack.start()

    customer.http.base_url = stack.url
    book.do("process")
    assert_paid_once(book)


@pytest.mark.parametrize(
    "point", ["pipeline.import.before_read", "pipeline.dispatch.before_stage", "pipeline.ReportPages.before_commit"]
)
def test_a_storage_error_in_mid_page_is_retried_and_not_charged(stack, customer, point):
    stack.arm(point, "fail")

    book = customer.book(pages=2)
    book.do("process")

    stack.reached(point)
    assert_paid_once(book)


def test_a_failure_in_optional_work_fails_nothing(stack, customer):
    stack.arm("pipeline.import.propose_terms", "fail")

    book = customer.book(pages=2)
    book.do("process")

    stack.reached("pipeline.import.propose_terms")
    assert_paid_once(book)
    assert customer.items(f"{book.path}/terms") == []


@pytest.mark.slow
def test_skewed_clocks_and_other_time_zones_change_nothing(stack, customer, runpod):
    skew = "import time, time_machine; time_machine.travel(time.time() + {} * 86400).start()"
    far_east = {"TZ": "Pacific/Kiritimati", "PGTZ": "Pacific/Kiritimati"}
    with (
        stack.replaced("pipeline", skew.format(400), OCTAVO_RETENTION_DAYS="30", **far_east),
        stack.replaced("api", skew.format(-400), **far_east),
    ):
        book = running(customer, runpod)
        leases = stack.sql("SELECT due_at - now() AS left FROM pipeline.dispatches WHERE book_id = %s", book.id)
        assert all(abs(lease.left) < timedelta(minutes=1) for lease in leases)
        runpod.release(book.mark)
        assert_paid_once(book)

        status = book.status
        times = [status["created_at"], *(event["time"] for event in book.events())]
        assert all(
            time.endswith("Z") and abs(datetime.fromisoformat(time) - datetime.now(UTC)) < timedelta(hours=1)
            for time in times
        )
        assert datetime.fromisoformat(status["expires_at"]) - datetime.fromisoformat(status["created_at"]) == timedelta(
            days=30
        )
