"""Saved cards."""

import httpx
import pytest

from tests.support.payments import TopUp, balance_becomes, once
from tests.support.racing import at_once
from tests.support.waiting import eventually


@pytest.fixture
def card(payer, stripe):
    """Stripe's ID for a card that the customer saved by paying $1. No webhook is sent from then on."""
    payment = stripe.pay(TopUp(payer, amount="1.00", save_card=True).reference)
    eventually(lambda: payer.items("/v1/wallet/cards"), "the card")
    stripe.sends_webhooks = False
    return stripe.objects[payment]["payment_method"]


def charges(stripe, payer):
    return [intent["status"] for intent in stripe.all("payment_intent", workspace_id=payer.id, flow="card")]


def test_a_saved_card_is_charged_once_however_often_it_is_submitted(payer, stripe, card):
    body = {"amount": "10.00", "method": "saved_card"}
    ids = set(at_once(*[lambda: payer.http.post("/v1/top-ups", json=body).json()["id"]] * 4))

    balance_becomes(payer, 11)
    assert (len(ids), charges(stripe, payer)) == (1, ["succeeded"])


def test_a_declined_card_fails_clearly_and_cannot_be_charged_later(payer, stripe, card):
    stripe.cards[card] = "insufficient_funds"
    assert "insufficient_funds" in TopUp(payer, "saved_card").wait_for("failed")["error"]
    assert (charges(stripe, payer), payer.wallet["balance"]) == (["canceled"], 1)


def test_a_card_that_needs_authentication_gets_a_checkout_in_its_place(payer, stripe, card):
    stripe.cards[card] = "authentication_required"
    top_up = TopUp(payer, "saved_card")
    assert charges(stripe, payer) == ["canceled"]

    httpx.post(top_up.first["checkout_url"])

    top_up.wait_for("confirmed")
    assert payer.wallet["balance"] == 11


def test_a_charge_that_got_no_answer_is_found_out_by_asking(payer, stripe, card):
    stripe.fail("answer_lost", "POST /v1/payment_intents", payer.id, times=1)
    stripe.fail(stripe.keys.clear, "/v1/payment_intents")

    TopUp(payer, "saved_card").wait_for("confirmed")

    assert (charges(stripe, payer), payer.wallet["balance"]) == (["succeeded"], 11)


def test_billing_killed_after_charging_a_card_does_not_charge_it_again(payer, stripe, card):
    stripe.fail(stripe.keys.clear, "/v1/payment_intents")
    payer.stack.arm("billing.top_up.opened")

    TopUp(payer, "saved_card", wait=False)

    payer.stack.reached("billing.top_up.opened")
    balance_becomes(payer, 11)
    assert charges(stripe, payer) == ["succeeded"]


def test_a_card_is_kept_only_with_consent(payer, stripe):
    top_up = TopUp(payer)
    payment = stripe.objects[stripe.pay(top_up.reference)]
    assert top_up.poll()["state"] == "confirmed"
    assert (payer.items("/v1/wallet/cards"), stripe.objects[payment["payment_method"]]["customer"]) == ([], None)


def test_a_card_is_its_workspaces_alone_and_once_removed_is_gone_at_stripe_too(payer, stripe, card):
    (listed,), stranger = payer.items("/v1/wallet/cards"), payer.stack.customer("0")
    path, charge = (
        f"/v1/wallet/cards/{listed['id']}",
        {"amount": "5.00", "method": "saved_card", "card_id": listed["id"]},
    )
    assert (listed["brand"], listed["last4"], listed["expires"]) == ("visa", "4242", "2034-04")
    assert stranger.http.delete(path).status_code == 404
    assert once(stranger.http, "/v1/top-ups", **charge).json()["code"] == "no_saved_card"

    payer.http.delete(path).raise_for_status()

    eventually(lambda: stripe.objects[card]["customer"] is None, "Stripe to detach it")
    assert payer.items("/v1/wallet/cards") == []
    assert once(payer.http, "/v1/top-ups", **charge).json()["code"] == "no_saved_card"
