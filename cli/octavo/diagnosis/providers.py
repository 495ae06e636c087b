"""Other people's services: payments, mail, the schema registry and the issuer of tokens."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import httpx

from octavo.diagnosis.machine import setting
from octavo.diagnosis.servers import TIMEOUT_SECONDS
from octavo.errors import OctavoError
from octavo_notifier.mail import connected
from octavo_notifier.settings import NotifierSettings
from octavo_payments import shop as shops
from octavo_payments.model import Order
from octavo_payments.money import micros
from octavo_payments.provider import ProviderError
from octavo_payments.providers import Providers
from octavo_payments.settings import PaymentSettings, ShopSettings
from octavo_runtime.settings import ProcessSettings


def _answers(url_setting: str, route: str, *others: str, **options: Any) -> str:
    remedy = f"Check the server and {', '.join(f'OCTAVO_{name}' for name in (url_setting, *others))}."
    try:
        answer = httpx.get(f"{setting(url_setting).rstrip('/')}/{route}", timeout=TIMEOUT_SECONDS, **options)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise OctavoError(f"No answer ({type(error).__name__}). {remedy}") from None
    if not answer.is_success:
        raise OctavoError(f"It answers {answer.status_code} {answer.reason_phrase}. {remedy}")
    return f"{answer.url.host} answers"


def _trial_order(providers: Providers) -> Order:
    now = datetime.now(UTC)
    return Order(
        id=f"doctor-{uuid4()}",
        workspace_id="doctor",
        provider="stripe",
        flow="checkout",
        amount_micros=micros(providers.settings.top_up_min),
        created_at=now,
        deadline=now,
        public_url=ProcessSettings.load().public_url.rstrip("/"),
        stripe_tax=ShopSettings.load().stripe_tax,
    )


def shop() -> str:
    """Nothing here is needed to translate, so what is unset is told and is no failure."""
    found = shops.load()
    return f"{found.name}; unset (see docs/shop.md): {', '.join(unset)}" if (unset := found.unset()) else found.name


def payments() -> str:
    providers = Providers(PaymentSettings.load())
    if len(missing := providers.by_name["coinpayments"].missing) == 1:
        raise OctavoError(f"CoinPayments is half set up. Set {missing[0]} too.")
    if not providers.stripe.missing:
        try:
            remedy = "Check OCTAVO_STRIPE_API_KEY, and that it may read events."
            providers.stripe.reversed_payments(datetime.now(UTC))
            remedy = "It would refuse a customer's Checkout Session."
            providers.stripe.try_checkout(_trial_order(providers))
        except ProviderError as error:
            raise OctavoError(" ".join(filter(None, [f"Stripe: {error}.", error.message, remedy]))) from None
    return ", ".join(providers.methods) or "no provider is set, so credit comes from `octavo admin credit`"


def mail() -> str:
    if not (url := NotifierSettings.load().smtp_url):
        return "OCTAVO_SMTP_URL is not set, so none is sent"
    try:
        with connected(url.get_secret_value(), "localhost", TIMEOUT_SECONDS):
            return "the server accepts our connection"
    except OSError as error:
        raise OctavoError(f"The server cannot be used ({type(error).__name__}). Check OCTAVO_SMTP_URL.") from None


def registry() -> str:
    names = "SCHEMA_REGISTRY_USERNAME", "SCHEMA_REGISTRY_PASSWORD"
    return _answers(
        "SCHEMA_REGISTRY_URL", "subjects", *names, auth=tuple(map(setting, names)) if setting(names[0]) else None
    )


def issuer() -> str:
    return _answers("OIDC_ISSUER", ".well-known/openid-configuration")
