"""The real SDK and the real client against the stand-ins, over HTTP."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from octavo.diagnosis import providers as doctor
from octavo.errors import OctavoError
from octavo_payments.model import BadWebhook, Order, Status, Terms
from octavo_payments.provider import ProviderError
from octavo_payments.providers import Providers
from octavo_payments.settings import PaymentSettings
from tests.plugins.payments import provider_settings
from tests.standins.coinpayments import CoinPayments
from tests.standins.stripe import Stripe

BOTH = pytest.mark.parametrize("name", ["stripe", "coinpayments"])
PUBLIC_URL = "https://books.example"


class World:
    def __init__(self):
        self.standins = {"stripe": Stripe(), "coinpayments": CoinPayments()}
        self.stripe, self.coins = self.standins.values()
        self.usual = self.providers()

    def providers(self, **changes):
        values = {name[7:].lower(): value for name, value in provider_settings(self.stripe, self.coins).items()}
        quick = {
            "stripe_requests_per_second": 1000,
            "coinpayments_requests_per_second": 1000,
            "provider_retry_seconds": 0.01,
        }
        return Providers(PaymentSettings(**values | quick | changes))

    def order(self, name, **changes):
        now = datetime.now(UTC)
        frozen = {"provider": name, "flow": "checkout", "amount_micros": 12_340_000, "public_url": PUBLIC_URL}
        times = {"created_at": now, "deadline": now + timedelta(seconds=30)}
        return Order(id=str(uuid.uuid4()), workspace_id="w", **frozen | times | changes)

    def opened(self, name, **changes):
        provider, order = self.usual.by_name[name], self.order(name, **changes)
        evidence = provider.open(order, first=True)
        assert evidence.status is Status.OPEN, evidence
        return provider, self.standins[name], replace(order, reference=evidence.reference)

    def paid(self, **changes):
        provider, stripe, order = self.opened("stripe", **changes)
        return provider, replace(order, payment=stripe.pay(order.reference))

    def card_order(self, outcome):
        provider, order = self.paid(save_card=True)
        card = provider.read(order).card
        self.stripe.cards[card.payment_method] = outcome
        return provider, self.order("stripe", flow="card", customer=card.customer, payment_method=card.payment_method)


@pytest.fixture(scope="module")
def shared_world():
    world = World()
    yield world
    for standin in world.standins.values():
        standin.close()


@pytest.fixture
def world(shared_world):
    for standin in shared_world.standins.values():
        standin.reset()
        standin.sends_webhooks = False
    return shared_world


@BOTH
def test_paying_on_the_hosted_page_gives_evidence_with_the_frozen_terms(world, name):
    provider, order = world.usual.by_name[name], world.order(name)
    opened = provider.open(order, first=True)

    assert "$12.34" in httpx.get(opened.checkout_url).text
    assert httpx.post(opened.checkout_url).headers["Location"] == f"{PUBLIC_URL}/wallet/top-ups/{order.id}"

    evidence = provider.read(replace(order, reference=opened.reference))
    assert evidence.status is Status.PAID
    assert replace(evidence.terms, workspace_id=None) == Terms(order.id, 12_340_000, "usd", live=provider.live)


@BOTH
def test_once_closed_nobody_can_pay(world, name):
    provider, standin, order = world.opened(name)
    assert provider.close(order).status is Status.CLOSED
    assert httpx.post(f"{standin.url}/pay/{order.reference}").status_code == 410


@BOTH
def test_a_payment_that_wins_the_race_with_closing_is_reported(world, name):
    provider, standin, order = world.opened(name)
    standin.fail(lambda: standin.pay(order.reference), "POST", order.reference)
    assert provider.close(order).status is Status.PAID


@BOTH
def test_a_close_that_fails_is_not_taken_for_closed(world, name):
    provider, standin, order = world.opened(name)
    standin.fail(500, "POST", order.reference)
    assert provider.close(order).status is Status.UNREACHABLE


@BOTH
def test_after_a_lost_answer_the_checkout_is_found_on_a_later_page_and_not_made_again(world, name):
    provider, standin, order = world.usual.by_name[name], world.standins[name], world.order(name)
    world.opened(name)
    standin.fail("answer_lost", "POST", order.id, times=1)
    assert provider.open(order, first=True).status is Status.UNREACHABLE
    world.opened(name)
    standin.page_size = 1

    assert provider.open(order, first=False).terms.top_up_id == order.id
    assert len(standin.calls("POST", order.id)) == 1


@BOTH
@pytest.mark.parametrize(
    ("fate", "status"),
    [(500, "unreachable"), (429, "unreachable"), ("garbage", "unreachable"), (401, "unclear"), (404, "unclear")],
)
def test_an_error_is_never_taken_for_an_answer(world, name, fate, status):
    provider, standin, order = world.opened(name)
    standin.fail(fate)
    assert {provider.read(order).status, provider.read(replace(order, reference=None)).status} == {status}


@BOTH
def test_a_provider_that_hangs_is_given_up_on(world, name):
    _, standin, order = world.opened(name)
    standin.fail("hang")
    assert world.providers(provider_timeout_seconds=0.1).by_name[name].read(order).status is Status.UNREACHABLE


@BOTH
def test_a_single_429_is_ridden_out(world, name):
    provider, standin, order = world.opened(name)
    standin.fail(429, times=1)
    assert provider.read(order).status is Status.OPEN


@BOTH
def test_only_a_refusal_of_the_first_try_proves_that_nothing_was_made(world, name):
    provider, order = world.usual.by_name[name], world.order(name)
    world.standins[name].fail(400, "POST")
    assert [provider.open(order, first=first).status for first in (True, False)] == ["refused", "unreachable"]
    assert provider.read(order).status is Status.ABSENT


@BOTH
def test_a_webhook_is_evidence_only_if_it_is_signed_fresh_and_says_paid(world, name):
    provider, standin, order = world.opened(name)
    _, _, unpaid = world.opened(name)
    standin.pay(order.reference)
    provider.close(unpaid)
    url, paid = f"{PUBLIC_URL}/v1/webhooks/{name}", standin.webhooks_of(order.reference)[-1]
    body, headers = standin.signed(paid)

    assert provider.notice(body, headers, url, None).evidence.status is Status.PAID
    other = provider.notice(*standin.signed(standin.webhooks_of(unpaid.reference)[-1]), url, None)
    assert (other.top_up_id, other.evidence) == (unpaid.id, None)
    bad = [standin.signed(paid, secret="wrong"), standin.signed(paid, age=400), (body + b" ", headers), (body, {})]
    for attempt in [*bad, (b"\xff", headers), (body, dict.fromkeys(headers, "t=1,v1=é"))]:
        with pytest.raises(BadWebhook):
            provider.notice(*attempt, url, None)


def test_coinpayments_webhooks_can_be_limited_to_its_addresses(world):
    _, coins, order = world.opened("coinpayments")
    coins.pay(order.reference)
    webhook = coins.webhooks_of(order.reference)[-1]
    provider = world.providers(coinpayments_senders=["192.0.2.1"]).by_name["coinpayments"]
    assert provider.notice(*coins.signed(webhook), webhook.url, "192.0.2.1").evidence
    with pytest.raises(BadWebhook, match="SENDERS"):
        provider.notice(*coins.signed(webhook), webhook.url, "192.0.2.2")


@pytest.mark.parametrize(
    ("share", "state", "status"),
    [
        (0.4, "pending", "in_flight"),
        (0.4, "paid", "conflict"),
        (0.4, "timedOut", "conflict"),
        (0, "timedOut", "closed"),
        (1.2, "completed", "paid"),
        (1, "scheduledForPayout", "paid"),
        (0, "draft", "unclear"),
    ],
)
def test_an_invoice_is_read_with_the_coins_that_came(world, share, state, status):
    provider, coins, order = world.opened("coinpayments")
    coins.send_coins(order.reference, share)
    coins.invoices[order.reference]["status"] = state
    assert provider.read(order).status == status


@pytest.mark.parametrize(
    ("coin", "status"),
    [
        ({"paymentCurrencySymbol": "LTCT"}, "conflict"),
        ({"paymentCurrencyId": "1002"}, "conflict"),
        ({"hotWallet": {"currency": {"id": 1002}}}, "conflict"),
        ({"paymentCurrencySymbol": "LTC", "id": "1002abcd-1", "confirmations": 1002}, "paid"),
    ],
)
def test_the_free_test_coin_is_not_taken_for_money(world, coin, status):
    provider, coins, order = world.opened("coinpayments")
    coins.pay(order.reference, **coin)
    webhook = coins.webhooks_of(order.reference)[-1]
    assert provider.read(order).status == status
    assert bool(provider.notice(*coins.signed(webhook), webhook.url, None).evidence) == (status == "paid")


def test_an_invoice_that_cannot_be_cancelled_has_a_payment_on_its_way(world):
    provider, coins, order = world.opened("coinpayments")
    coins.send_coins(order.reference, 0)
    assert provider.close(order).status is Status.IN_FLIGHT


def test_a_stray_invoice_is_cancelled(world):
    provider, coins, order = world.opened("coinpayments")
    provider.open(order, first=True)
    provider.read(replace(order, reference=None))
    assert [invoice["status"] for invoice in coins.all(order.id)] == ["unpaid", "cancelled"]


@pytest.mark.parametrize(
    ("payment_status", "intent", "status"),
    [
        ("unpaid", "processing", "in_flight"),
        ("unpaid", "requires_payment_method", "closed"),
        ("unpaid", "requires_capture", "unclear"),
        ("no_payment_required", "processing", "unclear"),
    ],
)
def test_a_complete_session_is_not_yet_a_paid_one(world, payment_status, intent, status):
    provider, stripe, order = world.opened("stripe")
    stripe.objects[stripe.pay(order.reference, delayed=True)]["status"] = intent
    stripe.objects[order.reference]["payment_status"] = payment_status
    assert provider.read(order).status == status


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        ("ok", "paid"),
        ("processing", "in_flight"),
        ("insufficient_funds", "declined"),
        ("authentication_required", "declined"),
    ],
)
def test_a_saved_card_answers_at_once(world, outcome, status):
    provider, order = world.card_order(outcome)
    evidence = provider.open(order, first=True)
    assert evidence.status == status
    assert status != "declined" or evidence.detail == outcome


def test_a_refund_is_found_again_after_stripe_has_forgotten_its_key(world):
    provider, order = world.paid()
    world.stripe.fail("answer_lost", "POST /v1/refunds", times=1)
    with pytest.raises(ProviderError):
        provider.refund(order, "ours", 5_000_000)
    world.stripe.keys.clear()

    assert provider.refund(order, "ours", 5_000_000).status == "taken"
    assert len(world.stripe.all("refund", payment_intent=order.payment)) == 1


@pytest.mark.parametrize(
    ("status", "reversed_micros"), [("warning_needs_response", 0), ("lost", 12_340_000), ("won", 0)]
)
def test_a_dispute_is_seen_even_before_the_credit_and_counts_only_while_it_has_the_money(
    world, status, reversed_micros
):
    provider, order = world.paid()
    world.stripe.dispute(order.payment, status)
    assert provider.read(replace(order, payment=None)).reversed_micros == reversed_micros
    assert order.payment in provider.reversed_payments(order.created_at - timedelta(seconds=2))


def test_the_stand_in_refuses_a_parameter_that_the_sdk_does_not_know(world):
    answer = httpx.post(
        f"{world.stripe.url}/v1/checkout/sessions",
        data={"mode": "payment", "payment_method_types[0]": "card"},
        headers={"Authorization": f"Bearer {world.usual.settings.stripe_api_key.get_secret_value()}"},
    )
    assert "payment_method_types" in answer.json()["error"]["param"]


def test_a_method_that_is_not_set_up_names_its_settings_and_calls_nobody(world):
    providers = world.providers(coinpayments_client_secret=None)
    order = world.order("coinpayments")
    assert "OCTAVO_COINPAYMENTS_CLIENT_SECRET" in providers.method_problem("coinpayments")
    assert providers.methods == ["stripe", "saved_card"]
    assert providers.by_name["coinpayments"].open(order, first=True).status is Status.UNREACHABLE
    assert not world.coins.calls(order.id)


def test_stripe_tax_is_added_to_a_checkout_and_to_a_saved_card_and_is_kept_apart(world):
    provider, order = world.paid(stripe_tax=True)
    _, on_card = world.card_order("ok")
    on_card = replace(on_card, stripe_tax=True)

    for terms in (provider.read(order).terms, provider.open(on_card, first=True).terms, provider.read(on_card).terms):
        assert (terms.amount_micros, terms.added_tax_micros) == (12_340_000, 2_590_000)
    assert [it["amount"] for it in world.stripe.all("payment_intent", top_up_id=on_card.id)] == [1493]


@BOTH
def test_the_tables_tax_is_asked_for_on_top_and_the_accounts_defaults_add_none(world, name):
    provider, standin, order = world.opened(name, tax_micros=2_340_000)
    standin.pay(order.reference)
    terms = provider.read(order).terms
    assert (terms.amount_micros, terms.added_tax_micros) == (14_680_000, 0)


def test_stripes_reason_for_a_refusal_is_kept_without_any_key_and_fails_the_doctor(world, monkeypatch):
    for name, value in provider_settings(world.stripe, world.coins).items():
        monkeypatch.setenv(name, value)
    assert "stripe" in doctor.payments()
    assert world.stripe.all("checkout.session")[-1]["status"] == "expired"

    world.stripe.refusal = "Set a business name for sk_test_abc123 first."
    refused = world.usual.stripe.open(world.order("stripe"), first=True)
    assert (refused.status, refused.message) == (Status.REFUSED, "Set a business name for [key] first.")
    with pytest.raises(OctavoError, match="Set a business name"):
        doctor.payments()


def test_a_coin_webhook_with_its_amount_in_another_shape_still_names_its_invoice(world):
    provider, coins, order = world.opened("coinpayments")
    coins.pay(order.reference)
    webhook = coins.webhooks_of(order.reference)[-1]
    webhook.event["invoice"]["amount"] = {"currencyId": "5057", "total": "12.34"}
    notice = provider.notice(*coins.signed(webhook), webhook.url, None)
    assert (notice.reference, notice.evidence) == (order.reference, None)
