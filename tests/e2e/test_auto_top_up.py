"""Automatic top-ups from a saved card."""

from decimal import Decimal

from tests.e2e.test_payments_cards import card, charges  # noqa: F401
from tests.support.payments import balance_becomes
from tests.support.racing import at_once
from tests.support.waiting import eventually

RULE = "/v1/wallet/auto-top-up"


def turn_on(payer, below, amount="10.00", monthly_limit="100.00"):
    payer.http.put(RULE, json={"below": below, "amount": amount, "monthly_limit": monthly_limit}).raise_for_status()
    eventually(lambda: payer.get(RULE).json()["below"] == f"{Decimal(below):.6f}", "the rule")


def at_rest(payer):
    query = "SELECT FROM billing.auto_top_ups WHERE workspace_id = %s AND (due_at <= now() OR top_up_id IS NOT NULL)"
    eventually(lambda: not payer.stack.sql(query, payer.id), "billing to have nothing left to decide")


def test_books_that_race_and_a_crash_make_one_charge_for_one_shortfall(payer, stripe, card):  # noqa: F811
    turn_on(payer, "0.99")
    books = [payer.book(2) for _ in range(3)]
    assert charges(stripe, payer) == []
    payer.stack.arm("billing.auto_top_up.before_commit")

    at_once(*[lambda book=book: book.do("process") for book in books])

    payer.stack.reached("billing.auto_top_up.before_commit")
    balance_becomes(payer, 11 - sum(sum(book.prices) for book in books))
    at_rest(payer)
    assert charges(stripe, payer) == ["succeeded"]
    assert payer.get(RULE).json()["this_month"] == "10.000000" and payer.items("/v1/top-ups")[0]["automatic"]


def test_it_keeps_to_its_monthly_limit_and_a_request_to_authenticate_stops_it(payer, stripe, card):  # noqa: F811
    def told():
        return [it["data"]["reason"] for it in payer.items("/v1/notifications") if it["kind"] == "auto_top_up_stopped"]

    turn_on(payer, "50.00", monthly_limit="15.00")
    balance_becomes(payer, 11)
    payer.book(1).translate()
    eventually(lambda: told() == ["monthly_limit"], "the notification")
    assert "next month" in payer.get(RULE).json()["message"]

    stripe.cards[card] = "authentication_required"
    turn_on(payer, "40.00")
    eventually(lambda: told() == ["authentication_required", "monthly_limit"], "the notification")
    payer.book(1).translate()
    at_rest(payer)
    assert (payer.get(RULE).json()["state"], charges(stripe, payer)) == ("stopped", ["succeeded", "canceled"])
    assert payer.items("/v1/top-ups")[0]["checkout_url"] is None
    assert payer.http.delete(RULE).is_success and eventually(lambda: payer.get(RULE).json()["state"] == "off")


def test_it_needs_a_card_and_a_limit_that_allows_one_charge(payer):
    rule = {"below": "5.00", "amount": "10.00", "monthly_limit": "10.00"}
    assert payer.http.put(RULE, json=rule | {"monthly_limit": "9.99"}).json()["code"] == "bad_amount"
    assert eventually(lambda: payer.http.put(RULE, json=rule).json().get("code")) == "no_saved_card"
