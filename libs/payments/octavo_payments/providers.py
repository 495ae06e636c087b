"""Every provider, whether configured or not: a top-up outlives the removal of its provider's key."""

from functools import cache

from octavo_payments.coinpayments_provider import CoinPayments
from octavo_payments.model import PROVIDER_OF, Order
from octavo_payments.money import CENT, micros
from octavo_payments.provider import Provider
from octavo_payments.settings import PaymentSettings
from octavo_payments.stripe_provider import Stripe


class Providers:
    def __init__(self, settings: PaymentSettings) -> None:
        self.settings = settings
        self.stripe = Stripe(self.settings)
        self.by_name: dict[str, Provider] = {it.name: it for it in (self.stripe, CoinPayments(self.settings))}

    @property
    def methods(self) -> list[str]:
        return [method for method, name in PROVIDER_OF.items() if not self.by_name[name].missing]

    def can_refund(self, order: Order) -> bool:
        """Whether the account that took it is still set up. If not, the credit would leave and the money never."""
        provider = self.by_name[order.provider]
        return not provider.missing and provider.live == order.live

    def amount_problem(self, amount_micros: int) -> str | None:
        least, most = self.settings.top_up_min, self.settings.top_up_max
        if amount_micros % CENT or not micros(least) <= amount_micros <= micros(most):
            return f"A top-up is in whole cents, from {least:,.2f} to {most:,.2f} USD. Nothing was charged."
        return None

    def method_problem(self, method: str) -> str | None:
        if method not in PROVIDER_OF:
            return f"The methods of payment are {', '.join(PROVIDER_OF)}."
        if missing := self.by_name[PROVIDER_OF[method]].missing:
            others = f" Meanwhile you can pay with {' or '.join(self.methods)}." if self.methods else ""
            return f"Payment with {method} is not set up here: the operator must set {' and '.join(missing)}.{others}"
        return None


@cache
def from_environment() -> Providers:
    """One for the process, so that all its requests share a pace."""
    return Providers(PaymentSettings.load())
