"""Requests that come twice, or all at once."""

from decimal import Decimal
from functools import partial

import psycopg
import pytest

from tests.support.customer import prose
from tests.support.racing import at_once
from tests.support.waiting import eventually


def test_fifty_process_calls_at_once_on_two_replicas_make_one_job(stack, customer, runpod):
    book = customer.book(pages=3)
    runpod.script(book.mark, then="hold")
    urls = [f"{stack.url_of(replica)}{book.path}/process" for replica in stack.replicas("api")]

    answers = at_once(*(partial(customer.http.post, url) for url in urls * 25))

    assert len(answers) == 50 and {answer.status_code for answer in answers} <= {200, 202}
    assert len({answer.json()["active_job"]["id"] for answer in answers if answer.status_code == 200}) <= 1
    runpod.release(book.mark)
    assert Decimal(book.wait_for("complete")["charged"]) == sum(book.prices)
    assert (len(book.events("job_opened")), len(runpod.with_text(book.mark))) == (1, 3)


def test_process_and_retry_racing_auto_advance_never_open_a_second_job(customer):
    book = customer.book(pages=12)
    book.do("process", batch_size=1)

    def hammer(what):
        while book.request("POST", what).json()["state"] != "complete":
            pass

    at_once(*(partial(hammer, what) for what in ("process", "retry") * 2))

    jobs = [event["type"] for event in book.events() if event["type"] in ("job_opened", "job_closed")]
    assert jobs == ["job_opened", "job_closed"] * 12
    assert Decimal(book.status["charged"]) == sum(book.prices)


def test_the_database_itself_refuses_a_second_open_job(stack):
    book = stack.customer(credit="0").book(pages=1)
    book.do("process")

    with pytest.raises(psycopg.errors.UniqueViolation, match="one_open_job_per_book"):
        stack.sql("INSERT INTO pipeline.jobs VALUES (gen_random_uuid(), %s, 1, 1, now(), NULL, 0, 0, 0)", book.id)


def test_the_same_upload_is_one_book_until_that_is_cancelled_or_deleted(stack, customer):
    content = prose(1)[1][0].encode()

    ids = {answer.raise_for_status().json()["id"] for answer in at_once(*[partial(customer.post_file, content)] * 8)}

    assert len(ids) == len(customer.items("/v1/books")) == 1
    assert customer.upload(content, target_language="fr").id not in ids
    assert stack.customer(credit="0").upload(content).id not in ids
    first = customer.upload(content, name="renamed.txt")
    assert {first.id} == ids
    first.do("cancel")
    second = customer.upload(content)
    customer.http.delete(second.path).raise_for_status()
    assert len({first.id, second.id, customer.upload(content).id}) == 3
    eventually(lambda: stack.sql("SELECT FROM api.stagings WHERE due_at < now() + interval '1 minute'") == [])


def test_an_idempotency_key_tells_a_meant_repeat_from_a_resend(customer):
    content = prose(1)[1][0].encode()

    def upload(key, content=content):
        return customer.post_file(content, headers={"Idempotency-Key": key})

    first, again, other = (upload(key).json()["id"] for key in "aab")

    assert first == again != other
    assert (upload("a", b"Another book.").status_code, upload("a", b"Another book.").json()["code"]) == (
        422,
        "key_reused",
    )


def test_a_key_in_flight_is_a_409_and_then_gives_the_first_outcome(stack, customer):
    book = customer.book(pages=4)
    batch = {"json": {"batch_size": 1, "auto_advance": False}, "headers": {"Idempotency-Key": "first batch"}}
    send = partial(customer.http.post, f"{book.path}/process", **batch)
    with stack.down("pipeline"):
        assert sorted(answer.status_code for answer in at_once(send, send)) == [202, 409]
    book.wait_for("ready", translated=1)

    assert send().status_code == 200
    assert len(book.events("job_opened")) == 1


def test_the_same_credit_within_a_minute_is_the_first_one(stack):
    customer = stack.customer(credit="0")
    grant = partial(
        stack.admin.post, f"/v1/admin/workspaces/{customer.id}/credits", json={"amount": "2.50", "reason": "Gift"}
    )

    assert len({answer.raise_for_status().json()["id"] for answer in at_once(*[grant] * 6)}) == 1
    grant(headers={"Idempotency-Key": customer.id}).raise_for_status()

    eventually(lambda: customer.wallet["balance"] == 5)
    stack.sql("UPDATE api.requests SET expires_at = now() WHERE expires_at IS NOT NULL")
    grant().raise_for_status()
    eventually(lambda: customer.wallet["balance"] == Decimal("7.5"))
