from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator, DirectoryPath, Field, IPvAnyAddress, SecretStr, model_validator
from pydantic_settings import NoDecode

from octavo_runtime.settings import Settings

Country = Annotated[str, Field(pattern=r"^[A-Z]{2}$")]


def _words(given: object) -> object:
    return given.upper().replace(",", " ").split() if isinstance(given, str) else given


def _rates(given: object) -> object:
    if not isinstance(given, str):
        return given
    return dict(entry.strip().partition(":")[::2] for entry in given.upper().split(",") if entry.strip())


class PaymentSettings(Settings):
    """Payments"""

    stripe_api_key: SecretStr | None = None
    """A secret or restricted key. It turns on payment by card."""
    stripe_webhook_secret: SecretStr | None = None
    """The signing secret of the webhook endpoint. Without it, credit waits for the next poll."""
    stripe_url: str = Field("https://api.stripe.com", pattern=r"^https?://")
    """Only to reach a stand-in."""
    stripe_requests_per_second: float = Field(10, gt=0)
    """For each replica of billing and of the reconciler. Stripe allows 25 to an endpoint, from all of them together."""
    coinpayments_client_id: str | None = None
    """The API integration's. With its secret, it turns on payment in coins."""
    coinpayments_client_secret: SecretStr | None = None
    """Signs requests, and checks webhooks."""
    coinpayments_url: str = Field("https://a-api.coinpayments.net", pattern=r"^https?://")
    """The API of the instance that has your account."""
    coinpayments_requests_per_second: float = Field(30, gt=0)
    """For each replica of billing and of the reconciler. CoinPayments allows 70 from all of them together."""
    coinpayments_senders: tuple[IPvAnyAddress, ...] = ()
    """The only addresses that its webhooks may come from, as a JSON list. If empty, the signature alone decides."""
    provider_timeout_seconds: float = Field(10, gt=0)
    """How long a payment provider has to answer."""
    provider_concurrency: int = Field(24, ge=1)
    """The most top-ups that one replica asks one provider about at once."""
    provider_retry_seconds: float = Field(1, gt=0)
    """Billing's first back-off when a provider fails, and the pause after a provider says 429."""
    provider_retry_max_seconds: float = Field(900, gt=0)
    """The longest back-off, also between polls of a top-up in review."""
    webhook_tolerance_seconds: int = Field(300, ge=1)
    """A provider's webhook that was signed longer ago is refused."""
    top_up_min: Decimal = Field(Decimal("1.00"), ge=Decimal("0.50"), decimal_places=2)
    """The least top-up, in USD."""
    top_up_max: Decimal = Field(Decimal("10000.00"), lt=1_000_000, decimal_places=2)
    """The largest."""
    support_email: str | None = Field(None, pattern=r"^[^\s@<>]+@[^\s@<>]+$")
    """Where a customer is told to write. It is on every page, mail and invoice."""
    open_top_ups_max: int = Field(100, ge=1)
    """The most unpaid top-ups that a workspace may have, since each is polled."""
    top_up_seconds: float = Field(3600, gt=0, le=23 * 3600)
    """A top-up's deadline. After it the checkout is closed at the provider, and only then expired."""
    top_up_grace_seconds: float = Field(10, ge=0)
    """How long past the deadline a provider may be out of reach before the top-up goes to review."""
    top_up_in_flight_seconds: float = Field(24 * 3600, ge=0)
    """The same, once a payment has been seen on its way."""
    poll_seconds: float = Field(5, gt=0)
    """The first wait between polls of an open top-up. It doubles."""
    poll_max_seconds: float = Field(45, gt=0)
    """The longest such wait, and that between looks for refunds and disputes. It bounds the delay from a lost webhook."""
    watch_unpaid_days: float = Field(7, ge=0)
    """An expired or failed top-up is still polled for this long, ever more rarely, in case money comes late."""
    watch_paid_days: float = Field(180, ge=0)
    """A card payment is, in case it is refunded or disputed."""

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        if self.top_up_min > self.top_up_max:
            raise ValueError("OCTAVO_TOP_UP_MIN is more than OCTAVO_TOP_UP_MAX")
        return self


class ShopSettings(Settings):
    """The shop"""

    shop_name: str = Field("Octavo", pattern=r"^[^\x00-\x1f]{1,80}$")
    """On every page, mail and invoice."""
    shop_colour: str | None = Field(None, pattern=r"^#[0-9a-fA-F]{6}$")
    """Of buttons and links, as `#1d5c4d`. White text must be readable on it."""
    shop_address: str | None = None
    """Your legal name and postal address, with `;` between the lines."""
    shop_country: Country | None = None
    """Where you are established, as `DE`."""
    shop_tax_id: str | None = None
    """Your VAT or other tax number."""
    shop_folder: DirectoryPath | None = None
    """Holds any of `terms.md`, `privacy.md`, `imprint.md`, `sample.json`, and `logo.svg`, `logo.png` or `logo.jpg`."""
    stripe_tax: bool = False
    """Whether Stripe Tax works out the tax on card payments. Coins are taxed by the table."""
    tax_rates: Annotated[
        dict[
            Annotated[str, Field(pattern=r"^([A-Z]{2}|\*)$")], Annotated[Decimal, Field(ge=0, le=100, decimal_places=3)]
        ],
        NoDecode,
        BeforeValidator(_rates),
    ] = Field(default_factory=dict)
    """Percent by the customer's country, as `DE:19,FR:20`; `*` is every other. Unset: no tax."""
    reverse_charge_countries: Annotated[tuple[Country, ...], NoDecode, BeforeValidator(_words)] = ()
    """A customer with a tax ID in one of these, other than your own, pays no tax from the table. With commas."""

    @property
    def address_lines(self) -> list[str]:
        return [line.strip() for line in (self.shop_address or "").split(";") if line.strip()]

    @model_validator(mode="after")
    def _knows_its_own_country(self) -> Self:
        if self.reverse_charge_countries and not self.shop_country:
            raise ValueError("OCTAVO_REVERSE_CHARGE_COUNTRIES needs OCTAVO_SHOP_COUNTRY")
        return self


class FreeWorkSettings(Settings):
    """Free work"""

    welcome_credit: Decimal = Field(Decimal(0), ge=0, le=1000, decimal_places=2)
    """USD for an address that signs up, once. 0 gives none."""
    welcome_credit_daily_total: Decimal = Field(Decimal(20), ge=0, decimal_places=2)
    """The most that all newcomers together get in a day (UTC)."""
    free_megabytes: int = Field(500, ge=1)
    """The most that the uploads of a workspace which has not paid may take together."""
    paid_megabytes: int = Field(50_000, ge=1)
    """The same once it has paid, or you have given it credit."""
    free_imports_per_day: int = Field(100, ge=1)
    """How many books such a workspace can have read at once, and in each further day."""
    paid_imports_per_day: int = Field(10_000, ge=1)
    """The same once it has paid."""
    free_ocr_pages_per_day: int = Field(300, ge=0)
    """The most scanned pages that are read for it in any 24 hours."""
    paid_ocr_pages_per_day: int = Field(10_000, ge=0)
    """The same once it has paid."""
