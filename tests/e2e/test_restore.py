"""Payments that a restored database has never heard of."""

import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from octavo_payments.model import Order
from octavo_payments.providers import Providers
from octavo_payments.settings import PaymentSettings
from tests.conftest import QUICK
from tests.plugins.payments import provider_settings
from tests.standins.coinpayments import CoinPayments
from tests.standins.runpod import KEY, RunPod
from tests.standins.stripe import Stripe
from tests.support import command, invariants
from tests.support.payments import TopUp, balance_becomes, once
from tests.support.stack import Stack
from tests.support.waiting import eventually


def test_only_a_lost_payment_of_our_own_is_taken_up_and_one_for_an_unknown_workspace_is_reviewed(
    payer, stripe, coinpayments
):
    values = {name[7:].lower(): it for name, it in provider_settings(stripe, coinpayments).items()}
    providers, now = Providers(PaymentSettings(**values)), datetime.now(UTC)

    def paid(name, workspace_id, site, **more):
        """At the provider alone."""
        terms = {"provider": name, "flow": "checkout", "amount_micros": 3_000_000, "public_url": site}
        order = Order(
            id=str(uuid.uuid4()),
            workspace_id=workspace_id,
            created_at=now,
            deadline=now + timedelta(hours=1),
            **terms | more,
        )
        {"stripe": stripe, "coinpayments": coinpayments}[name].pay(
            providers.by_name[name].open(order, first=True).reference
        )
        return f"/v1/admin/top-ups/{order.id}"

    stripe.sends_webhooks = coinpayments.sends_webhooks = False
    admin, elsewhere = payer.stack.admin, "https://another.example"
    paid("stripe", payer.id, elsewhere, tax_micros=570_000), paid("coinpayments", payer.id, payer.stack.url)
    unknown, foreign = (paid("stripe", str(uuid.uuid4()), site) for site in (payer.stack.url, elsewhere))

    for _ in range(2):
        payer.stack.sql("UPDATE reconciler.listings SET due_at = now() WHERE lease_id IS NULL")
        eventually(
            lambda: not payer.stack.sql("SELECT FROM reconciler.listings WHERE due_at < now() + interval '1 minute'")
        )
    balance_becomes(payer, 6)
    eventually(lambda: admin.get(unknown).json().get("reason") == "workspace_erased", "the review")
    once(admin, f"{unknown}/expire", reason="Refunded at Stripe").raise_for_status()
    assert admin.get(foreign).status_code == 404
    assert sorted(it["tax"] for it in payer.items("/v1/top-ups")) == ["0.000000", "0.570000"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_local_stack_is_backed_up_and_restored_and_later_payments_are_credited_once_under_new_numbers(tmp_path):
    with closing(RunPod()) as endpoint, closing(Stripe()) as stripe, closing(CoinPayments()) as coins:
        settings = QUICK | provider_settings(stripe, coins) | {"OCTAVO_POLL_SECONDS": "0.5"}
        stack = Stack(tmp_path, settings | {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY})

        def numbers(count):
            found = eventually(lambda: len(found := payer.items("/v1/invoices")) == count and found, "the invoices")
            return {it["number"] for it in found}

        with stack:
            payer = stack.customer("0")
            stripe.pay(TopUp(payer, save_card=True).reference)
            book, kept = payer.book(2), numbers(1)
            book.translate()
            command.run("backup", tmp_path / "backup.tar", env=stack.environment)
            assert "in use" in command.run("restore", tmp_path / "backup.tar", env=stack.environment, expect=1)[1]
            TopUp(payer, "saved_card", "20.00")
            coins.pay(TopUp(payer, "coinpayments", "40.00").reference)
            still_open, lost = TopUp(payer, amount="80.00").reference, numbers(3) - kept

        (tmp_path / "torn.tar").write_bytes((tmp_path / "backup.tar").read_bytes()[:5000])
        assert (
            "Nothing was changed" in command.run("restore", tmp_path / "torn.tar", env=stack.environment, expect=1)[1]
        )
        command.run("backup", tmp_path / "later.tar", env=stack.environment)
        assert "before-restore" in command.run("restore", tmp_path / "backup.tar", env=stack.environment)[0]

        with stack:
            balance_becomes(payer, 70 - sum(book.prices))
            stripe.pay(still_open)
            balance_becomes(payer, 150 - sum(book.prices))
            assert numbers(4) >= kept and numbers(4).isdisjoint(lost) and book.delivered() == [1, 2]
            invariants.hold(stack)
