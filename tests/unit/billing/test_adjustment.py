from dataclasses import replace
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from octavo_billing.domain.adjustment import follow, request_refund
from octavo_billing.domain.top_up import settle
from octavo_billing.domain.wallet import Wallet
from octavo_payments.model import Reversal
from tests.unit.billing.test_top_up import OPEN, START, after, says

PAID, DOLLAR = after(OPEN, says("paid")), 1_000_000


class Books:
    def __init__(self):
        self.wallet, self.adjustments = Wallet("w"), {}
        settle(self.wallet, OPEN, PAID)

    def refund(self, refund_id, amount, top_up=PAID):
        refund = request_refund(self.wallet, top_up, list(self.adjustments.values()), refund_id, amount, START)
        if hasattr(refund, "id"):
            self.adjustments[refund.id] = refund
        return refund

    def hear(self, reversal, minute=1):
        asked_at = START + timedelta(minutes=minute)
        if adjustment := follow(self.wallet, PAID, list(self.adjustments.values()), reversal, asked_at):
            self.adjustments[adjustment.id] = adjustment
        return self.wallet.balance_micros / DOLLAR

    @property
    def events(self):
        return [type(event).__name__ for event in self.wallet.events[1:]]


def test_our_own_refund_is_not_taken_again_when_the_provider_reports_it():
    books = Books()
    books.refund("ours", 4 * DOLLAR)
    assert [books.hear(Reversal("refund", "taken", 4 * DOLLAR, "re", "ours")) for _ in "ab"] == [6, 6]
    assert books.events == ["RefundSucceeded"]


def test_a_refund_succeeds_once_though_a_later_question_got_an_earlier_answer():
    books = Books()
    books.refund("ours", 4 * DOLLAR)
    for minute, status in enumerate(["taken", "pending", "taken"], 1):
        books.hear(Reversal("refund", status, 4 * DOLLAR, "re", "ours"), minute)
    assert books.events == ["RefundSucceeded"]


def test_refunds_together_never_exceed_their_top_up_though_the_wallet_has_more():
    books = Books()
    settle(books.wallet, OPEN, replace(PAID, id="another"))
    books.refund("first", 7 * DOLLAR)
    assert "At most 3.00 USD" in books.refund("second", 4 * DOLLAR).detail
    assert books.refund("rest", None).amount_micros == 3 * DOLLAR


def test_only_a_confirmed_card_payment_is_refunded():
    refusals = [Books().refund("r", DOLLAR, top_up) for top_up in (OPEN, replace(PAID, provider="coinpayments"))]
    assert [refusal.code for refusal in refusals] == ["not_paid", "not_refundable"]


def test_a_refund_that_was_refused_but_turns_up_after_all_is_taken():
    books = Books()
    books.refund("ours", 4 * DOLLAR)
    assert books.hear(Reversal("refund", "returned", 4 * DOLLAR, None, "ours")) == 10
    assert books.hear(Reversal("refund", "taken", 4 * DOLLAR, "re", "ours"), minute=2) == 6


def test_a_late_refusal_does_not_undo_a_refund_that_the_provider_has():
    books = Books()
    books.refund("ours", 4 * DOLLAR)
    books.hear(Reversal("refund", "pending", 4 * DOLLAR, "re", "ours"))
    assert books.hear(Reversal("refund", "returned", 4 * DOLLAR, None, "ours"), minute=2) == 6


def test_a_dispute_takes_no_more_than_the_top_up_gave():
    assert Books().hear(Reversal("dispute", "taken", 11 * DOLLAR, "du")) == 0


@given(st.permutations(list(enumerate(["returned", "taken", "returned", "taken", "returned"])) * 2), st.integers(1, 5))
def test_a_dispute_ends_as_the_latest_answer_says_in_whatever_order_they_come(answers, known):
    books, answers = Books(), [(minute, status) for minute, status in answers if minute < known]
    for minute, status in answers:
        balance = books.hear(Reversal("dispute", status, 10 * DOLLAR, "du"), minute)
    assert balance == (0 if max(answers)[1] == "taken" else 10)
    assert len({entry.caused_by for entry in books.wallet.entries}) == len(books.wallet.entries)


@given(st.permutations(["pending", "taken", "returned"] * 2))
def test_a_refund_that_failed_returns_its_credit_once_and_for_good(statuses):
    books = Books()
    books.refund("ours", 4 * DOLLAR)
    for status in statuses:
        balance = books.hear(Reversal("refund", status, 4 * DOLLAR, "re", "ours"))
    assert (balance, books.events.count("RefundFailed"), len(books.wallet.entries)) == (10, 1, 3)
