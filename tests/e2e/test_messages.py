"""Messages that are doubled, lost, late or poisonous, and servers that go away."""

import shutil
from decimal import Decimal
from signal import SIGTERM

import pytest

from tests.support.customer import Book, prose
from tests.support.racing import at_once
from tests.support.stories import assert_paid_once, running
from tests.support.topics import Topic
from tests.support.waiting import eventually

READERS = {"book.commands": ["pipeline"], "book.events": ["billing", "notifier"], "wallet.commands": ["billing"]}


def notified(book):
    return [it["kind"] for it in book.customer.items("/v1/notifications") if it["book_id"] == book.id]


def dead_letters(stack, key):
    return [it for it in stack.admin.get("/v1/admin/dead-letters").json()["items"] if it["key"] == key]


def test_messages_delivered_again_in_reverse_or_replayed_from_the_start_change_nothing(stack, customer, runpod):
    book = customer.book(pages=3)
    runpod.script(book.on_page(2), "FAILED")
    book.do("process", batch_size=2, auto_advance=False)
    book.wait_for("ready", translated=2)
    eventually(lambda: customer.wallet["held"] == 0 and notified(book))

    def everything():
        return book.status, book.events(), customer.wallet, notified(book), len(runpod.with_text(book.mark))

    before = everything()
    topics = {Topic(stack, name): services for name, services in READERS.items()}
    stack.sql("DELETE FROM pipeline.inbox WHERE NOT kept")  # as pruning does in time
    with stack.down("pipeline", "billing", "notifier", number=SIGTERM):
        for topic, services in topics.items():
            ours = topic.records(book.id) + topic.records(customer.id)
            assert ours
            topic.send(*((record.key(), record.value()) for record in reversed(ours)))
            for service in services:
                topic.rewind(service)
    for topic, services in topics.items():
        for service in services:
            topic.wait_until_consumed(service)

    assert everything() == before
    assert dead_letters(stack, book.id) == []


def test_lost_commands_are_sent_again(stack, customer):
    book, commands = customer.book(pages=2), Topic(stack, "book.commands")
    with stack.down("pipeline"):
        assert customer.http.post(f"{book.path}/process").status_code == 202
        eventually(lambda: stack.sql("SELECT FROM api.outbox WHERE key = %s AND sent_at IS NOT NULL", book.id))
        stack.signal(stack.replicas("api"))  # what must be sent again is in the database, not in a process
        commands.lose_everything()

    assert_paid_once(book)


def test_lost_events_are_fetched_from_the_log(stack, customer, runpod):
    book = running(customer, runpod)
    with stack.down("billing", "notifier"):
        runpod.release(book.mark)
        book.wait_for("complete")
        eventually(lambda: not stack.sql("SELECT FROM pipeline.outbox WHERE key = %s", book.id))
        Topic(stack, "book.events").lose_everything()

    assert_paid_once(book)
    eventually(lambda: notified(book) == ["book_complete"])


def test_without_kafka_commands_are_accepted_and_survive_the_loss_of_all_its_data(stack, customer, runpod):
    started, waiting = running(customer, runpod), stack.customer().book(pages=2)
    with stack.down("kafka"):
        runpod.release(started.mark)
        answers = at_once(
            lambda: waiting.customer.http.post(f"{waiting.path}/process"),
            lambda: customer.post_file(prose(1)[1][0].encode()),
        )
        assert [answer.status_code for answer in answers] == [202, 202]
        uploaded = Book(customer, answers[1].json()["id"])
        assert (answers[1].headers["location"], uploaded.state) == (uploaded.path, "importing")
        shutil.rmtree(stack.home / "kafka" / "data")

    for book in (started, waiting):
        assert_paid_once(book)
        eventually(lambda book=book: notified(book) == ["book_complete"])
    uploaded.wait_for("ready")


@pytest.mark.parametrize("server", [pytest.param("kafka", marks=pytest.mark.slow), "postgres"])
def test_a_server_killed_in_mid_book_loses_nothing(stack, customer, runpod, server):
    book = running(customer, runpod)
    with stack.down(server):
        runpod.release(book.mark)
        if server == "postgres":
            eventually(lambda: customer.http.get(book.path).status_code == 503)
            answer = customer.http.post(f"{book.path}/cancel")
            assert answer.status_code == 503 and int(answer.headers["retry-after"]) > 0
            assert customer.http.get("/readyz").status_code == 503 and customer.http.get("/healthz").is_success

    assert_paid_once(book)
    assert len(runpod.with_text(book.mark)) == 4


def test_an_undecodable_message_is_dead_lettered_and_others_go_on(stack, customer):
    book = customer.book(pages=1)
    Topic(stack, "book.commands").send((book.id, b"not Avro"), (book.id, b"\xc3\x01" + bytes(20)))

    book.translate()

    letters = dead_letters(stack, book.id)
    assert [letter["cause"][:13] for letter in letters] == ["It is neither", "No schema has"]
    copies = eventually(lambda: Topic(stack, "dead-letters").records(book.id))
    assert (copies[0].value(), dict(copies[0].headers())["octavo_service"]) == (b"not Avro", b"pipeline")
    stack.admin.post(f"/v1/admin/dead-letters/{letters[0]['id']}/replay").raise_for_status()
    eventually(lambda: [it["id"] for it in dead_letters(stack, book.id)] == [letters[1]["id"], letters[0]["id"]])
    for letter in letters:
        stack.admin.delete(f"/v1/admin/dead-letters/{letter['id']}").raise_for_status()
    assert dead_letters(stack, book.id) == []


def test_a_command_that_cannot_be_handled_is_dead_lettered_and_does_no_harm_when_it_comes_late(stack, customer):
    book, other = customer.book(pages=2), stack.customer().book(pages=1)
    stack.sql(f"ALTER TABLE pipeline.jobs ADD CONSTRAINT planted CHECK (book_id <> '{book.id}')")
    try:
        assert customer.http.post(f"{book.path}/process").status_code == 202
        (letter,) = eventually(lambda: dead_letters(stack, book.id))
        assert "IntegrityError" in letter["cause"]
        other.translate()
        book.do("pause")
    finally:
        stack.sql("ALTER TABLE pipeline.jobs DROP CONSTRAINT planted")

    stack.admin.post(f"/v1/admin/dead-letters/{letter['id']}/replay")

    outcome = eventually(
        lambda: stack.sql("SELECT refusal FROM pipeline.inbox WHERE id = %s", letter["headers"]["ce_id"])
    )
    assert (outcome[0].refusal, book.state, book.events("job_opened")) == ("superseded", "ready", [])
    assert Decimal(book.translate()["charged"]) == sum(book.prices)
    eventually(lambda: dead_letters(stack, book.id) == [])
