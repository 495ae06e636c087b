"""More customers for the chaos run: some who top up automatically, and some who erase their workspaces."""

import random
import time
from decimal import Decimal

from bench.patience import PATIENCE_SECONDS, insist, look, start_book
from tests.support.waiting import eventually

BELOW, AMOUNT = Decimal("0.50"), Decimal(2)


def _pay(customer, stripe, amount):
    top_up = insist(customer, "/v1/top-ups", json={"amount": amount, "method": "stripe", "save_card": True})
    link = look(customer, f"/v1/top-ups/{top_up['id']}", lambda it: it["checkout_url"])["checkout_url"]
    payment = stripe.pay(link.rpartition("/")[2])
    look(customer, "/v1/wallet/cards", lambda it: it["items"])
    return payment


class Subscriber:
    """Buys two books at a time, and pays for nothing by hand after the first dollar."""

    def __init__(self, stack, stripe, shop):
        self._customer, self._stripe, self._shop, self._books = stack.customer("0"), stripe, shop, []
        _pay(self._customer, stripe, "1.00")
        rule = {"below": str(BELOW), "amount": str(AMOUNT), "monthly_limit": "10000"}
        insist(self._customer, "/v1/wallet/auto-top-up", "PUT", json=rule)

    def run(self, stop):
        while not stop.is_set():
            pair = [start_book(self._customer, pages, "standard") for pages in (40, 70)]
            for book in pair:
                look(self._customer, book.path, lambda it: it["state"] == "complete")
            self._books += pair

    def check(self):
        """A second charge for any shortfall would have left a whole amount more than a shortfall can."""
        customer, spent = self._customer, sum(book.quote for book in self._books)
        for book in self._books:
            self._shop.check(book)

        def settled():
            charges = self._stripe.all("payment_intent", workspace_id=customer.id, flow="card")
            assert {it["status"] for it in charges} == {"succeeded"}
            assert BELOW <= customer.wallet["available"] == 1 + AMOUNT * len(charges) - spent < BELOW + AMOUNT
            assert len(customer.items("/v1/invoices")) == 1 + len(charges)
            return len(charges)

        print(
            f"{eventually(settled, 'one charge for each shortfall')} automatic top-ups paid for {len(self._books)} books"
        )


class Leavers:
    """Each pays, starts a book, and erases the workspace while it runs."""

    def __init__(self, stack, stripe, seed):
        self._stack, self._stripe, self._random, self._gone = stack, stripe, random.Random(seed), []
        self._waiting = [stack.customer("0") for _ in range(12)]

    def run(self, stop):
        while self._waiting and not stop.is_set():
            payment = _pay(customer := self._waiting.pop(), self._stripe, "5.00")
            book = start_book(customer, 120, "standard")
            time.sleep(self._random.uniform(0, 3))
            eventually(lambda it=customer: self._erase(it), "the erasure to be accepted", PATIENCE_SECONDS)
            self._gone.append((customer.id, book, payment))

    @staticmethod
    def _erase(customer):
        time.sleep(0.3)
        return customer.http.request("DELETE", "/v1/workspace", json={"confirm": customer.id}).status_code in (200, 401)

    def check(self):
        sql = self._stack.sql
        eventually(
            lambda: not sql("SELECT FROM api.erasures WHERE finished_at IS NULL"), "the erasures", PATIENCE_SECONDS
        )
        for workspace_id, book, payment in self._gone:
            ((charged,),) = sql("SELECT charged_micros FROM pipeline.books WHERE id = %s", book.id)
            refunds = eventually(lambda it=payment: self._stripe.all("refund", payment_intent=it), "the refund")
            assert [it["amount"] for it in refunds] == [(5_000_000 - charged) // 10_000], (
                workspace_id,
                refunds,
                charged,
            )
            assert not sql("SELECT FROM pipeline.sources WHERE book_id = %s", book.id)
            assert not (self._stack.home / "blobs/books" / book.id).exists()
        print(f"{len(self._gone)} workspaces were erased in mid-book, and each was paid back once, to the cent")
