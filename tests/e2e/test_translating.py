from decimal import Decimal

from tests.support.waiting import eventually


def test_a_book_is_translated_for_exactly_its_quote(customer):
    book = customer.book(pages=5)
    quote = Decimal(book.status["quote"])
    assert quote == sum(map(len, book.paragraphs)) * Decimal("0.00001") == sum(book.prices)

    done = book.translate()

    assert (Decimal(done["charged"]), Decimal(done["quote"]), done["next_action"]) == (quote, 0, "download")
    assert book.delivered() == [1, 2, 3, 4, 5]
    eventually(lambda: customer.wallet == {"balance": 100 - quote, "held": 0, "available": 100 - quote})
