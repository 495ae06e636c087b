"""The price is the operator's to change, but not under a book that has been quoted."""

from decimal import Decimal

from tests.support.stories import assert_paid_once


def test_a_book_keeps_the_price_at_which_it_was_imported(stack, customer):
    earlier = customer.book(pages=2)
    quote = Decimal(earlier.status["quote"])

    with stack.replaced("pipeline", OCTAVO_PRICE_PER_MILLION_CHARACTERS="30"):
        assert Decimal(customer.book(pages=2).status["quote"]) == 3 * quote
        assert Decimal(earlier.translate()["charged"]) == quote

    assert_paid_once(earlier)
