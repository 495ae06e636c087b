"""Beginnings and endings that many failure tests share."""

from decimal import Decimal

from tests.support.waiting import eventually


def assert_paid_once(book):
    paid = Decimal(book.wait_for("complete")["charged"])
    assert paid == sum(book.prices)
    assert book.delivered() == list(range(1, len(book.paragraphs) + 1))
    assert not any(page["attempts"] for page in book.pages)
    eventually(lambda: book.customer.wallet == {"balance": 100 - paid, "held": 0, "available": 100 - paid})


def running(customer, runpod, pages=4):
    """A book whose every page is at the endpoint, with its job's ID stored."""
    book = customer.book(pages)
    runpod.script(book.mark, then="hold")
    book.do("process")
    stored = "SELECT FROM pipeline.dispatches WHERE book_id = %s AND remote_id IS NOT NULL"
    eventually(lambda: len(customer.stack.sql(stored, book.id)) == pages)
    return book
