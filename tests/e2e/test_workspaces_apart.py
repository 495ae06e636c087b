"""A workspace sees only its own, a service writes only its own, and text and secrets stay out of Kafka and the logs."""

import re

import psycopg
import pytest

from tests.support import privacy
from tests.support.books import rot13


def test_every_route_answers_404_for_another_workspaces_book(stack, customer):
    book, stranger = customer.book(pages=1), stack.customer()
    book.translate()
    paths = customer.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/v1/books/{") for method in paths[path]]

    for method, path in routes:
        answer = stranger.http.request(method, re.sub(r"\{\w+\}", "1", path.replace("{book_id}", book.id)), json={})
        assert answer.status_code == 404, (method, path)

    assert len(routes) >= 20 and book.state == "complete"
    assert stranger.post_file(b"A second edition.", previous_book_id=book.id).status_code == 404
    for listing in ("/v1/books", "/v1/notifications", "/v1/wallet/entries"):
        assert book.id not in stranger.get(listing).text


def test_every_operators_route_refuses_a_customer(customer):
    paths = customer.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/v1/admin") for method in paths[path]]

    answers = {
        customer.http.request(method, re.sub(r"\{\w+\}", customer.id, path), json={}).status_code
        for method, path in routes
    }

    assert answers == {403}
    assert customer.http.get("/v1/books", headers={"Authorization": "Bearer nobody"}).status_code == 401


def test_a_service_cannot_touch_anothers_tables(stack):
    for statement in (
        "UPDATE billing.wallets SET held_micros = 0",
        "SELECT FROM api.api_keys",
        "DELETE FROM api.uploads_view",
    ):
        with stack.connect() as connection, pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(f"SET ROLE octavo_pipeline; {statement}")


def test_neither_kafka_nor_any_log_holds_book_text_or_a_secret(stack, customer, runpod):
    """What all the other tests leave is searched too, as each shared stack stops."""
    book = customer.book(pages=3)
    runpod.script(book.on_page(1), "FAILED")
    customer.http.put(f"{book.path}/glossary", json={"terms": {book.mark: book.mark}}).raise_for_status()
    book.translate()
    book.correct(2, f"Von Hand {book.mark}.")
    book.do("pages/3/redo", note=f"Mind {book.mark}.")
    book.wait_for("complete")
    assert customer.upload(b"PK\x03\x04" + book.mark.encode() * 9, f"{book.mark}.epub").state == "rejected"

    written = privacy.search(stack, book.mark, rot13(book.mark), customer.key)

    assert book.id in stack.logs() and f"b'{book.id}'" in written
