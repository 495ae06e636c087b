"""Books that run out of credit, and go on when it comes."""

from decimal import Decimal

from tests.support.racing import at_once
from tests.support.waiting import eventually

MICRO = Decimal("0.000001")


def test_all_that_is_affordable_is_translated_and_a_credit_resumes_the_rest(stack):
    customer = stack.customer(credit="0")
    book = customer.book(pages=5)
    prices = book.prices
    customer.credit(sum(prices[:2]) + MICRO)
    book.do("process")

    paused = book.wait_for("paused_needs_credit", translated=2, blocked_on="credit", next_action="top_up")
    assert paused["active_job"]["state"] == "waiting"
    assert book.delivered() == [1, 2]

    customer.credit(MICRO)
    assert book.status["pages"]["translated"] == 2
    customer.credit(sum(prices[2:]))
    book.wait_for("complete")
    eventually(lambda: customer.wallet["balance"] == 2 * MICRO)


def test_a_credit_in_mid_job_carries_the_book_through_without_a_pause(stack, runpod):
    customer = stack.customer(credit="0")
    book = customer.book(pages=4)
    customer.credit(book.prices[0])
    runpod.script(book.mark, then="hold")
    book.do("process")
    book.wait_for(processing=1)

    customer.credit(1)
    eventually(lambda: customer.wallet["available"] == 1)
    runpod.release(book.mark)

    book.wait_for("complete")
    assert book.events("book_paused") == []


def test_an_exact_balance_is_enough_and_one_micro_dollar_less_is_not(stack):
    for short, state, translated in ((0, "complete", 3), (MICRO, "paused_needs_credit", 2)):
        customer = stack.customer(credit="0")
        book = customer.book(pages=3)
        customer.credit(sum(book.prices) - short)
        book.do("process")

        book.wait_for(state, translated=translated)
        left = book.prices[2] - MICRO if short else 0
        eventually(
            lambda customer=customer, left=left: customer.wallet == {"balance": left, "held": 0, "available": left}
        )


def test_books_sharing_a_wallet_never_overdraw_it_and_one_gets_what_another_releases(stack, runpod):
    customer = stack.customer(credit="0")
    books = at_once(*[lambda: customer.book(pages=1)] * 10)
    price = books[0].prices[0]
    customer.credit(3 * price)
    for book in books:
        runpod.script(book.mark, then="hold")

    at_once(*(lambda book=book: book.do("process") for book in books))

    def count(**wanted):
        return sum(wanted.items() <= status.items() for status in customer.items("/v1/books"))

    eventually(lambda: count(waiting_on="held_credit", blocked_on=None) == 7)
    assert customer.wallet == {"balance": 3 * price, "held": 3 * price, "available": 0}
    eventually(lambda: next((book for book in books if book.status["pages"]["processing"]), None)).do("cancel")
    eventually(lambda: count(waiting_on="held_credit") == 6 and count(state="cancelled") == 1)
    for book in books:
        runpod.release(book.mark)
    eventually(lambda: count(state="complete") == 3 and count(blocked_on="credit") == 6)
    assert customer.wallet["balance"] == 0


def test_a_paused_book_waits_for_no_stale_price(stack):
    customer = stack.customer(credit="0.001")
    book = customer.upload(
        f"{'A long page of words. ' * 80}\n\n{'More words follow here. ' * 74}\n\nThe end came at last.".encode()
    )
    book.do("process")
    book.wait_for("paused_needs_credit", total=2)

    customer.credit(book.prices[0] - Decimal("0.001") - MICRO)
    assert book.state == "paused_needs_credit"
    book.select(1)
    book.correct(1, *["Kurz."] * len(customer.get(f"{book.path}/pages/1").json()["source"]))

    assert book.wait_for("complete")["charged"] == "0.000000"
    assert [event["data"]["outcome"] for event in book.events("job_closed")] == ["superseded", "superseded"]


def test_a_cheaper_selection_resumes_a_paused_book(stack):
    customer = stack.customer(credit="0.01")
    book = customer.upload(f"{'A long page of fine words. ' * 65}\n\n{'It ended well for them. ' * 10}".encode())
    book.do("process")
    book.wait_for("paused_needs_credit", total=2, translated=0)

    book.select(2)

    book.wait_for("complete", translated=1)


def test_a_manual_batch_cut_short_by_credit_finishes_and_goes_no_further(stack):
    customer = stack.customer(credit="0")
    book = customer.book(pages=5)
    customer.credit(book.prices[0])
    book.do("process", batch_size=3, auto_advance=False)
    book.wait_for("paused_needs_credit", translated=1)

    customer.credit(1)

    book.wait_for("ready", translated=3)
