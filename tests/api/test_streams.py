"""A book's events as a stream."""

import json
from contextlib import ExitStack, contextmanager

import httpx

from tests.support.customer import NO_CERTIFICATES
from tests.support.visitor import Visitor


@contextmanager
def following(book, url="", http=None, **headers):
    """Its events as they come, each checked against the `id` that it was sent with."""

    def events(lines):
        for line in lines:
            if line.startswith("id: "):
                event = json.loads(next(lines).removeprefix("data: "))
                assert event["sequence"] == int(line.removeprefix("id: "))
                yield event

    headers = {"Accept": "text/event-stream", "Authorization": f"Bearer {book.customer.key}"} | headers
    with (http or book.customer.http).stream("GET", f"{url}{book.path}/events", headers=headers) as answer:
        assert answer.headers["Content-Type"].startswith("text/event-stream")
        yield events(answer.iter_lines())


def until(events, kind):
    seen = [next(events)]
    while seen[-1]["type"] != kind:
        seen.append(next(events))
    return seen


def test_a_stream_that_is_cut_resumes_on_another_replica_with_no_gap_and_no_repeat(stack, customer):
    book = customer.book(4)
    first, second = map(stack.url_of, stack.replicas("api"))

    with following(book, first) as events:
        book.do("process")
        seen = until(events, "page_translated")
    with following(book, second, **{"Last-Event-ID": str(seen[-1]["sequence"])}) as events:
        seen += until(events, "book_completed")

    assert seen == book.events()


def test_a_stream_ends_when_its_book_is_deleted(customer):
    book = customer.book(1)

    with following(book) as events:
        customer.http.delete(book.path).raise_for_status()

        assert list(events)[-1]["type"] == "book_deleted"


def test_a_stream_ends_with_its_key_and_tells_nothing_that_came_after(customer):
    book, key = customer.book(1), customer.http.post("/v1/keys", json={"name": "Watcher"}).json()

    with following(book, Authorization=f"Bearer {key['api_key']}") as events:
        until(events, "book_imported")
        customer.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
        book.do("cancel")

        assert next(events, None) is None


def test_the_consoles_stream_ends_with_its_session(stack, customer):
    book, visitor = customer.book(1), Visitor(stack.url, customer.key)

    with visitor.http.stream("GET", f"/books/{book.id}/events") as answer:
        events = (line for line in answer.iter_lines() if line.startswith("data: "))
        assert "book_imported" in next(events)
        visitor.post("/sign-out")
        book.do("cancel")

        assert next(events, None) is None


def test_open_streams_hold_no_database_connection_each(stack, customer):
    book, count = customer.book(1), 150
    http = httpx.Client(timeout=60, verify=NO_CERTIFICATES, limits=httpx.Limits(max_connections=None))

    def connections():
        return stack.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'octavo-api'")[0].count

    before = connections()
    with http, ExitStack() as opened:
        streams = [opened.enter_context(following(book, stack.url, http)) for _ in range(count)]
        assert {next(events)["sequence"] for events in streams} == {1}

        assert connections() - before < count / 5
        book.do("process")
        assert len({until(events, "book_completed")[-1]["sequence"] for events in streams}) == 1
