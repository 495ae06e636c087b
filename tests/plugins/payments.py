"""The shared stack takes payments from stand-ins for Stripe and CoinPayments."""

import pytest

from tests.standins import coinpayments as coins
from tests.standins import stripe as cards
from tests.support.payments import once

SUPPORT_EMAIL = "help@example.com"


def provider_settings(stripe, coinpayments):
    return {
        "OCTAVO_STRIPE_URL": stripe.url,
        "OCTAVO_STRIPE_API_KEY": cards.KEY,
        "OCTAVO_STRIPE_WEBHOOK_SECRET": cards.WEBHOOK_SECRET,
        "OCTAVO_COINPAYMENTS_URL": coinpayments.url,
        "OCTAVO_COINPAYMENTS_CLIENT_ID": coins.CLIENT_ID,
        "OCTAVO_COINPAYMENTS_CLIENT_SECRET": coins.SECRET,
    }


def stack_settings(request):
    return provider_settings(*map(request.getfixturevalue, ("shared_stripe", "shared_coinpayments"))) | {
        "OCTAVO_STRIPE_REQUESTS_PER_SECOND": "200",
        "OCTAVO_COINPAYMENTS_REQUESTS_PER_SECOND": "200",
        "OCTAVO_PROVIDER_TIMEOUT_SECONDS": "3",
        "OCTAVO_PROVIDER_CONCURRENCY": "4",
        "OCTAVO_PROVIDER_RETRY_SECONDS": "0.1",
        "OCTAVO_POLL_SECONDS": "0.5",
        "OCTAVO_SUPPORT_EMAIL": SUPPORT_EMAIL,
    }


@pytest.fixture(scope="session")
def shared_stripe():
    provider = cards.Stripe()
    yield provider
    provider.close()


@pytest.fixture(scope="session")
def shared_coinpayments():
    provider = coins.CoinPayments()
    yield provider
    provider.close()


@pytest.fixture
def payer(stack):
    """A new workspace with an empty wallet. Its reviews are ended afterwards, so that no later test meets their findings."""
    customer = stack.customer("0")
    yield customer
    for row in stack.sql(
        "SELECT id FROM billing.top_ups WHERE workspace_id = %s AND state = 'needs_review'", customer.id
    ):
        once(stack.admin, f"/v1/admin/top-ups/{row.id}/expire", reason="The test is over")


@pytest.fixture
def stripe(stack, shared_stripe):
    shared_stripe.webhook_url = f"{stack.url}/v1/webhooks/stripe"
    yield shared_stripe
    shared_stripe.reset()


@pytest.fixture
def coinpayments(stack, shared_coinpayments):
    yield shared_coinpayments
    shared_coinpayments.reset()
