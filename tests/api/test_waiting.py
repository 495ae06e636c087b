"""A book's status that is held back until it changes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.waiting import eventually


def held(customer, runpod):
    book = customer.book(1)
    runpod.script(book.mark, then="hold")
    book.do("process")
    eventually(lambda: customer.stack.sql("SELECT FROM pipeline.dispatches WHERE book_id = %s AND running", book.id))
    return book


def status(book, prefer, **headers):
    return book.customer.http.get(book.path, headers={"Prefer": prefer} | headers)


@contextmanager
def waiting(book, **headers):
    """A request that is still open when a later one has waited out its second."""
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(status, book, "respond-async, wait=30", **headers)
        assert status(book, "wait=1").json()["state"] == "processing"
        assert not answer.done()
        yield answer


def test_the_status_comes_when_the_book_changes(customer, runpod):
    book = held(customer, runpod)
    with waiting(book) as answer:
        book.do("pause")
        assert answer.result().json()["state"] == "ready"


def test_a_key_that_is_revoked_meanwhile_learns_nothing(customer, runpod):
    book, key = held(customer, runpod), customer.http.post("/v1/keys", json={"name": "Watcher"}).json()
    with waiting(book, Authorization=f"Bearer {key['api_key']}") as answer:
        customer.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
        book.do("pause")
        assert answer.result().status_code == 401


def test_a_book_that_is_deleted_meanwhile_is_not_found(customer, runpod):
    book = held(customer, runpod)
    with waiting(book) as answer:
        customer.http.delete(book.path).raise_for_status()
        assert answer.result().status_code == 404


@pytest.mark.parametrize(
    "prefer", ["wait=30", "wait=" + "9" * 5000, "wait=soon", "return=minimal"], ids=lambda it: it[:14]
)
def test_a_book_that_needs_its_user_is_given_at_once_whatever_is_preferred(customer, prefer):
    answer = customer.http.get(customer.book(1).path, headers={"Prefer": prefer}, timeout=20)
    assert answer.json()["state"] == "ready"
