"""Cancelling and deleting: the endings that are final."""

import os
from decimal import Decimal
from signal import SIGCONT

from tests.support.books import rot13
from tests.support.customer import Book, prose
from tests.support.racing import at_once
from tests.support.waiting import eventually


def half_done(customer, runpod):
    book = customer.book(pages=4)
    for number in (3, 4):
        runpod.script(book.on_page(number), then="hold")
    book.do("process")
    book.wait_for(translated=2, processing=2)
    eventually(lambda: len(runpod.with_text(book.mark)) == 4)
    return book


def traces_of(stack, book):
    """The tables of any service, and the files, that still quote the book."""
    tables = stack.sql(
        "SELECT schemaname, tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
    )
    quoted = " UNION ".join(
        f"SELECT '{schema}.{table}' FROM {schema}.{table} t WHERE t::text ~ '{book.mark}|{rot13(book.mark)}'"
        for schema, table in tables
    )
    return stack.sql(quoted) + list((stack.home / "blobs").glob(f"books/{book.id}/*"))


def test_cancel_in_mid_job_cancels_remote_jobs_and_charges_only_accepted_pages(customer, runpod):
    book = half_done(customer, runpod)

    book.do("cancel")

    charged = Decimal(book.wait_for("cancelled", next_action="download")["charged"])
    assert sorted(job.status for job in runpod.with_text(book.mark)) == ["CANCELLED"] * 2 + ["COMPLETED"] * 2
    assert (book.delivered(), charged) == ([1, 2], sum(book.prices[:2]))
    eventually(lambda: customer.wallet == {"balance": 100 - charged, "held": 0, "available": 100 - charged})


def test_a_page_that_races_a_cancel_is_accepted_charged_and_delivered_or_none_of_them(customer, runpod):
    runpod.latency, runpod.workers = 0.02, 4
    for translated_first in (0, 1, 5):
        book = customer.book(pages=40)
        runpod.script(book.on_page(40), then="hold")
        book.do("process")
        eventually(lambda book=book, n=translated_first: book.status["pages"]["translated"] >= n)

        at_once(lambda book=book: book.do("cancel"), lambda book=book: book.request("POST", "process"))

        charged = Decimal(book.wait_for("cancelled")["charged"])
        accepted = [page["number"] for page in book.pages if page["state"] == "translated"]
        assert book.delivered() == accepted
        assert charged == sum(book.prices[number - 1] for number in accepted)
        assert [event["type"] for event in book.events()][-3:] == ["cancel_requested", "job_closed", "book_cancelled"]


def test_cancel_ends_even_if_the_endpoint_is_unreachable(customer, runpod):
    book = half_done(customer, runpod)
    runpod.mode = 503

    book.do("cancel")

    book.wait_for("cancelled", translated=2)
    assert runpod.calls["cancel"] > 2


def test_cancel_ends_even_if_the_last_pages_fail(customer, runpod):
    book = half_done(customer, runpod)

    at_once(lambda: book.do("cancel"), lambda: runpod.release(book.mark, fate="CANCELLED"))

    book.wait_for("cancelled", translated=2, processing=0)


def test_cancel_ends_even_if_the_pipeline_dies_before_telling_the_endpoint(stack, customer, runpod):
    book = half_done(customer, runpod)
    stack.arm("pipeline.dispatch.before_cancel")

    book.do("cancel")

    stack.reached("pipeline.dispatch.before_cancel")
    book.wait_for("cancelled")
    assert not any(job.open for job in runpod.with_text(book.mark))


def test_a_book_cancelled_while_paused_is_not_revived_by_credit_or_retry(stack):
    customer = stack.customer(credit="0")
    book = customer.book(pages=2)
    book.do("process")
    book.wait_for("paused_needs_credit")

    book.do("cancel")
    customer.credit(5)

    assert [book.request("POST", what).status_code for what in ("retry", "process", "cancel")] == [409, 409, 200]
    eventually(lambda: customer.wallet == {"balance": 5, "held": 0, "available": 5})
    assert book.events()[-1]["type"] == "book_cancelled"


def test_a_hold_granted_after_the_cancel_is_released(stack, customer, runpod):
    book = customer.book(pages=2)
    with stack.down("billing"):
        book.do("process")
        book.do("cancel")

    eventually(
        lambda: (
            [hold.state for hold in stack.sql("SELECT state FROM billing.holds_view WHERE book_id = %s", book.id)]
            == ["closed"]
        )
    )
    assert (book.state, customer.wallet["available"], runpod.with_text(book.mark)) == ("cancelled", 100, [])


def test_deleting_in_mid_job_cancels_the_work_and_leaves_no_text_but_keeps_the_ledger(stack, customer, runpod):
    book = half_done(customer, runpod)
    customer.http.put(f"{book.path}/glossary", json={"terms": {book.mark: "Marke"}}).raise_for_status()
    book.correct(1, f"Von Hand {book.mark}.")
    paid = sum(book.prices[:2])
    assert len(traces_of(stack, book)) >= 4

    at_once(lambda: customer.http.delete(book.path).raise_for_status(), lambda: runpod.release(book.on_page(3)))

    assert {
        customer.http.get(f"{book.path}{what}").status_code for what in ("", "/pages/1", "/download", "/events")
    } == {404}
    eventually(lambda: not any(job.open for job in runpod.with_text(book.mark)))
    eventually(
        lambda: (
            not stack.sql("SELECT FROM pipeline.dispatches WHERE book_id = %s", book.id) and not traces_of(stack, book)
        )
    )
    eventually(lambda: customer.wallet["held"] == 0)
    assert 100 - customer.wallet["balance"] >= paid


def test_an_import_that_ends_after_the_deletion_writes_nothing_back(stack, customer):
    mark, paragraphs = prose(2)
    stack.arm("pipeline.import.after_read", "freeze")
    book = Book(customer, customer.post_file("\n\n".join(paragraphs).encode()).json()["id"])
    book.mark, frozen = mark, stack.reached("pipeline.import.after_read")

    customer.http.delete(book.path).raise_for_status()
    eventually(lambda: not traces_of(stack, book))
    os.kill(frozen, SIGCONT)

    eventually(lambda: any(book.id in line and "lease was lost" in line for line in stack.logs().splitlines()))
    assert traces_of(stack, book) == []


def test_retention_warns_starts_no_job_near_the_end_and_then_deletes(stack, customer, runpod):
    idle, running = customer.book(pages=2), half_done(customer, runpod)

    def expire_in(interval):
        stack.sql(
            "UPDATE pipeline.books SET expires_at = now() + %s::interval WHERE workspace_id = %s", interval, customer.id
        )

    expire_in("10 minutes")
    eventually(lambda: idle.events("book_expiring") and running.events("book_expiring"))
    assert idle.request("POST", "process").json()["code"] == "book_expiring"

    expire_in("0 minutes")
    eventually(
        lambda: customer.items("/v1/books") == [] and not traces_of(stack, running) and not traces_of(stack, idle)
    )
    eventually(lambda: not any(job.open for job in runpod.with_text(running.mark)) and customer.wallet["held"] == 0)
    eventually(lambda: not stack.sql("SELECT FROM api.uploads WHERE workspace_id = %s", customer.id))
