"""What an invoice or credit note says. Billing stores it once, and the API shows it."""

from decimal import Decimal

from pydantic import BaseModel


class Party(BaseModel, frozen=True):
    name: str
    address: str = ""
    """In lines."""
    country: str | None = None
    tax_id: str | None = None
    email: str | None = None


class Content(BaseModel, frozen=True):
    seller: Party
    buyer: Party
    method: str
    tax_percent: Decimal | None = None
    """None if Stripe worked out the tax, or there is none."""
    reverse_charge: bool = False
    corrects: str | None = None
    """The number of the top-up's invoice, on all that follow it."""
    test_mode: bool = False
