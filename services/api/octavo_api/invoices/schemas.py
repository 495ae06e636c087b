"""What the routes of invoices take and give."""

from datetime import date, datetime
from functools import cache
from typing import Annotated, Literal

from babel import Locale
from pydantic import AfterValidator, Field, StringConstraints

from octavo_api.web.shapes import Body, Listing, Money, Resource, Text

_NOT_COUNTRIES = {"EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"}


@cache
def countries() -> dict[str, str]:
    """On first use, since Babel takes megabytes to load them."""
    return {
        code: name for code, name in Locale("en").territories.items() if code.isalpha() and code not in _NOT_COUNTRIES
    }


def _country(code: str) -> str:
    if code.upper() not in countries():
        raise ValueError("write its two letters from ISO 3166, such as DE, GB or US")
    return code.upper()


def _lines(text: str) -> str:
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if not 0 < len(lines) <= 8:
        raise ValueError("write it in 1 to 8 lines")
    return "\n".join(lines)


_Line = Annotated[Text, StringConstraints(strip_whitespace=True), AfterValidator(lambda it: " ".join(it.split()))]


class NewBillingDetails(Body):
    name: Annotated[_Line, Field(min_length=1, max_length=200, pattern=r"\S")]
    address: Annotated[Text, AfterValidator(_lines), Field(max_length=500, examples=["1 Quay Street\nDublin 2"])]
    country: Annotated[str, AfterValidator(_country), Field(examples=["IE"])]
    tax_id: (
        Annotated[_Line, Field(max_length=40, examples=["IE6388047V"]), AfterValidator(lambda it: it or None)] | None
    ) = None
    """It is printed as given, and not looked up in any register."""


class BillingDetails(Resource):
    """All null until they are given."""

    name: str | None = None
    address: str | None = Field(None, examples=["1 Quay Street\nDublin 2"])
    country: str | None = Field(None, examples=["IE"])
    tax_id: str | None = Field(None, examples=["IE6388047V"])


class Invoice(Resource):
    id: str
    number: str = Field(examples=["INV-000042"])
    kind: Literal["invoice", "credit_note"]
    cause: Literal["top_up", "refund", "provider_refund", "dispute"]
    """An invoice with another cause than `top_up` undoes a credit note."""
    paid_at: datetime
    """When the ledger booked it."""
    issued_at: datetime
    amount: Money
    """The credit. It is below zero on a credit note, as are the tax and the total."""
    tax: Money
    total: Money
    tax_percent: str | None = Field(examples=["19"])
    reverse_charge: bool
    buyer_name: str = Field(examples=["Harbour Press"])
    buyer_country: str | None = Field(examples=["IE"])
    buyer_tax_id: str | None = Field(examples=["IE6388047V"])
    method: str = Field(examples=["stripe"])
    corrects: str | None = Field(examples=[None])
    """The number of the top-up's invoice."""
    top_up_id: str
    refund_id: str | None
    workspace_id: str


class LedgerTotals(Resource):
    """What all wallets together held, and how that changed. The first five add up to the last."""

    opening_balance: Money
    paid_in: Money
    """Less refunds and disputes."""
    granted: Money
    lapsed: Money
    spent: Money
    closing_balance: Money


class Accounts(Listing[Invoice]):
    since: date
    until: date
    amount: Money
    """Of all the period's documents. It equals the ledger's `paid_in`, once the last moments are invoiced."""
    tax: Money
    total: Money
    ledger: LedgerTotals
