"""Money coming in: paid means credited once, and nothing expires on our clock alone."""

from datetime import datetime
from decimal import Decimal

import httpx
import pytest

from tests.support.payments import TopUp, balance_becomes
from tests.support.racing import at_once
from tests.support.waiting import eventually


@pytest.fixture(params=["stripe", "coinpayments"])
def method(request):
    return request.param


@pytest.fixture
def provider(request, method):
    """It keeps its webhooks until the test delivers them."""
    standin = request.getfixturevalue(method)
    standin.sends_webhooks = False
    return standin


def test_webhooks_that_come_twice_and_out_of_order_credit_once(payer, method, provider):
    top_up = TopUp(payer, method)
    provider.fail(500, "GET", top_up.reference)  # so that no poll can be what credits it
    assert httpx.post(top_up.first["checkout_url"]).status_code == 303
    if method == "coinpayments":
        provider.move(top_up.reference, "completed")

    for webhook in reversed(provider.webhooks_of(top_up.reference) * 2):
        assert provider.deliver(webhook).json() == {"stored": True}

    assert top_up.wait_for("confirmed")["checkout_url"] is None
    assert top_up.credits == [10_000_000]
    assert payer.wallet["available"] == 10


def test_a_webhook_with_a_bad_or_stale_signature_changes_nothing(payer, method, provider):
    top_up = TopUp(payer, method)
    provider.fail(500, "GET", top_up.reference)
    provider.pay(top_up.reference)
    webhook = provider.webhooks_of(top_up.reference)[-1]

    answers = [provider.deliver(webhook, secret="wrong"), provider.deliver(webhook, age=600)]

    assert [(answer.status_code, answer.json()["code"]) for answer in answers] == [(400, "bad_webhook")] * 2
    assert (top_up.credits, top_up.status["state"]) == ([], "pending")


def test_a_webhook_for_another_product_is_acknowledged_and_dropped(payer, stripe):
    stripe.sends_webhooks = False
    top_up = TopUp(payer)
    stripe.pay(top_up.reference)
    webhook = stripe.webhooks_of(top_up.reference)[-1]
    webhook.event["data"]["object"].update(id="cs_other", client_reference_id="order 17", payment_intent="pi_other")
    assert stripe.deliver(webhook).json() == {"stored": False}


def test_a_payment_whose_webhook_never_comes_is_credited_and_resumes_the_book(payer, method, provider):
    book = payer.book(pages=2)
    book.do("process")
    book.wait_for("paused_needs_credit")

    top_up = TopUp(payer, method)
    provider.pay(top_up.reference)

    charged = Decimal(book.wait_for("complete")["charged"])
    balance_becomes(payer, 10 - charged)


def test_a_payment_first_heard_of_at_the_deadline_is_credited_and_never_expired(payer, method, provider):
    top_up = TopUp(payer, method)
    eventually(lambda: top_up.file["last_outcome"], "the first poll")
    stop_polling = "UPDATE reconciler.polls SET due_at = NULL WHERE id = %s AND lease_id IS NULL"
    eventually(lambda: payer.stack.sql(stop_polling, top_up.id))
    provider.pay(top_up.reference)

    top_up.pass_deadline()

    top_up.wait_for("confirmed")
    assert (top_up.states, top_up.credits) == (["pending", "confirmed"], [10_000_000])


def test_an_unpaid_top_up_is_closed_at_the_provider_before_it_expires(payer, method, provider):
    top_up = TopUp(payer, method)
    eventually(lambda: payer.stack.sql("SELECT FROM billing.top_ups WHERE id = %s AND due_at = deadline", top_up.id))

    top_up.pass_deadline()

    top_up.wait_for("expired", checkout_url=None)
    assert httpx.post(top_up.first["checkout_url"]).status_code == 410
    assert top_up.credits == []


def test_a_payment_that_wins_the_race_with_closing_is_credited(payer, method, provider):
    top_up = TopUp(payer, method)
    reference = top_up.reference
    provider.fail(lambda: provider.pay(reference), "POST", reference, times=1)

    top_up.pass_deadline()

    top_up.wait_for("confirmed")
    assert (top_up.states, top_up.credits) == (["pending", "confirmed"], [10_000_000])


def test_coins_on_their_way_at_the_deadline_are_waited_for(payer, coinpayments):
    top_up = TopUp(payer, "coinpayments")
    coinpayments.send_coins(top_up.reference)
    top_up.pass_deadline()
    eventually(
        lambda: payer.stack.sql("SELECT FROM billing.top_ups WHERE id = %s AND due_at > now() + '23h'", top_up.id)
    )

    coinpayments.pay(top_up.reference)

    top_up.wait_for("confirmed")
    assert top_up.states == ["pending", "confirmed"]


def test_webhooks_polls_and_deadlines_that_race_credit_each_top_up_once(payer, method, provider):
    top_ups = [TopUp(payer, method) for _ in range(4)]
    racers = []
    for top_up in top_ups:
        provider.pay(top_up.reference)
        webhook = provider.webhooks_of(top_up.reference)[-1]
        racers += [lambda it=webhook: provider.deliver(it), top_up.poll, top_up.pass_deadline] * 2

    at_once(*racers)

    assert [top_up.credits for top_up in top_ups] == [[10_000_000]] * 4
    events = payer.stack.sql("SELECT type FROM billing.events_view WHERE key = %s", payer.id)
    assert [event.type for event in events] == ["TopUpConfirmed"] * 4


def test_a_payment_confirmed_after_expiry_is_credited(payer, coinpayments):
    coinpayments.sends_webhooks = False
    top_up = TopUp(payer, "coinpayments")
    top_up.pass_deadline()
    top_up.wait_for("expired")

    coinpayments.pay(top_up.reference)

    assert (top_up.poll()["state"], top_up.credits) == ("confirmed", [10_000_000])


@pytest.mark.slow
def test_many_due_top_ups_are_all_reached_while_the_provider_throttles_and_some_hang(payer, stripe):
    stripe.sends_webhooks = False
    top_ups = at_once(*[lambda: TopUp(payer, amount="1.00")] * 24)
    references = [top_up.reference for top_up in top_ups]
    for reference in references[:10]:  # more than the two replicas may ask about at once
        stripe.fail("hang", reference)
    stripe.fail(429, "GET", times=20)

    for reference in references:
        stripe.pay(reference)

    balance_becomes(payer, 14)
    for top_up in top_ups[:10]:
        file = top_up.wait_for("pending", last_outcome="unreachable: no answer")
        assert datetime.fromisoformat(file["next_attempt_at"]) > datetime.fromisoformat(file["last_attempt_at"])
    assert 0 < stripe.most_hanging < 10
    stripe.recover()
    balance_becomes(payer, 24)


def test_the_same_request_from_many_clicks_makes_one_checkout(payer, stripe):
    def click():
        return payer.http.post("/v1/top-ups", json={"amount": "5.00", "method": "stripe"}).json()["id"]

    (top_up_id,) = set(at_once(*[click] * 6))

    eventually(lambda: payer.get(f"/v1/top-ups/{top_up_id}").json()["checkout_url"])
    assert len(stripe.all("checkout.session", workspace_id=payer.id)) == len(payer.items("/v1/top-ups")) == 1


def test_a_bad_amount_is_refused_before_the_provider_hears_of_it(payer, stripe):
    for amount in ("0.99", "10000.01", "5.001", "-5", "0", "NaN", "1e400", "ten", None):
        assert payer.http.post("/v1/top-ups", json={"amount": amount, "method": "stripe"}).status_code == 422, amount
    assert not stripe.calls(payer.id)


def test_a_provider_that_refuses_fails_the_top_up_at_once(payer, stripe):
    stripe.fail(401, "POST", payer.id)
    assert "Nothing was charged" in TopUp(payer).wait_for("failed")["error"]


def test_a_top_up_and_its_refunds_are_its_workspaces_alone(payer, stripe):
    top_up, stranger = TopUp(payer), payer.stack.customer("0").http
    stripe.pay(top_up.reference)
    top_up.wait_for("confirmed")
    path, refund = f"/v1/top-ups/{top_up.id}", top_up.refund(amount="1.00").json()

    answers = [stranger.get(path), stranger.post(f"{path}/refunds"), stranger.get(f"/v1/refunds/{refund['id']}")]

    assert [answer.status_code for answer in answers] == [404] * 3
    assert payer.http.post(f"/v1/admin/top-ups/{top_up.id}/confirm", json={"reason": "x"}).status_code == 403
    eventually(lambda: payer.get(f"/v1/refunds/{refund['id']}").json()["state"] == "succeeded")
