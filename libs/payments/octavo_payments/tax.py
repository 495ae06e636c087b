"""Tax from the operator's table of rates."""

from dataclasses import dataclass
from decimal import Decimal

from octavo_payments.money import share
from octavo_payments.settings import ShopSettings

NO_COUNTRY = "The tax depends on your country. Give your billing details, then top up. Nothing was charged."


@dataclass(frozen=True)
class Tax:
    percent: Decimal = Decimal(0)
    reverse_charge: bool = False

    def on(self, amount_micros: int) -> int:
        return share(amount_micros, int(self.percent * 1000), 100_000)


def by_stripe(shop: ShopSettings, provider: str) -> bool:
    return shop.stripe_tax and provider == "stripe"


def for_buyer(shop: ShopSettings, country: str | None, tax_id: str | None) -> Tax | None:
    """None if it cannot be known without the buyer's country."""
    if not shop.tax_rates:
        return Tax()
    if not country:
        return None
    if tax_id and country != shop.shop_country and country in shop.reverse_charge_countries:
        return Tax(reverse_charge=True)
    return Tax(shop.tax_rates.get(country, shop.tax_rates.get("*", Decimal(0))))
