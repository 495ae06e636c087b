"""What we ask of a provider and what it says, in terms that belong to none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import TypeAdapter

from octavo_payments.money import CENT, usd

PROVIDER_OF = {"stripe": "stripe", "saved_card": "stripe", "coinpayments": "coinpayments"}
"""By a top-up's method."""
Flow = Literal["checkout", "card"]
"""The customer pays on the provider's page, or we charge a saved card."""


@dataclass(frozen=True, kw_only=True)
class Order:
    """What a top-up froze before the provider was called, and the provider's names for it once they are known."""

    id: str
    workspace_id: str
    provider: str
    flow: Flow
    amount_micros: int
    currency: str = "usd"
    live: bool | None = None
    created_at: datetime
    deadline: datetime
    public_url: str = ""
    save_card: bool = False
    customer: str | None = None
    payment_method: str | None = None
    reference: str | None = None
    """The Checkout Session, the invoice, or a saved card's PaymentIntent."""
    payment: str | None = None
    """What refunds and disputes refer to. It is kept once the top-up is credited."""
    tax_micros: int = 0
    """From the operator's table. It is charged on top of the amount, and is never credit."""
    stripe_tax: bool = False
    """Whether Stripe works out the tax instead."""

    @property
    def due_micros(self) -> int:
        return self.amount_micros + self.tax_micros

    @property
    def item(self) -> str:
        """As the provider's page names it."""
        taxed = f" of {usd(self.amount_micros)}, and {usd(self.tax_micros)} tax" if self.tax_micros else ""
        return f"Translation credit{taxed}"

    @property
    def labels(self) -> dict[str, str]:
        """What the provider keeps with it: enough for `recovered` to make it again."""
        names = {"top_up_id": self.id, "workspace_id": self.workspace_id, "flow": self.flow, "site": self.public_url}
        return names | {"table_tax_cents": str(self.tax_micros // CENT)}

    @property
    def return_url(self) -> str:
        return f"{self.public_url}/wallet/top-ups/{self.id}"

    @classmethod
    def of(cls, row: object) -> Self:
        return cls(**{field.name: getattr(row, field.name) for field in fields(cls)})


class Status(StrEnum):
    PAID = "paid"
    OPEN = "open"
    IN_FLIGHT = "in_flight"
    DECLINED = "declined"
    """A saved card was not charged, though it still can be until the attempt is closed."""
    CLOSED = "closed"
    """Not paid, and it cannot be."""
    ABSENT = "absent"
    """A full listing has nothing for this top-up."""
    REFUSED = "refused"
    """The one attempt to create it was turned down."""
    CONFLICT = "conflict"
    """Money moved, but not as it should."""
    UNCLEAR = "unclear"
    UNREACHABLE = "unreachable"


AUTHENTICATION_REQUIRED = "authentication_required"


@dataclass(frozen=True)
class Terms:
    """The provider's copy of the frozen values."""

    top_up_id: str | None
    amount_micros: int | None
    """Before any tax that the provider has added."""
    currency: str | None
    workspace_id: str | None = None
    live: bool | None = None
    customer: str | None = None
    added_tax_micros: int = 0


@dataclass(frozen=True)
class Card:
    customer: str
    payment_method: str
    brand: str
    last4: str
    expires: str


@dataclass(frozen=True)
class Reversal:
    """A refund or a dispute."""

    kind: Literal["refund", "dispute"]
    status: Literal["pending", "taken", "returned"]
    """Whether the money is leaving the operator, has left, or is with the operator after all."""
    amount_micros: int
    """With its part of the tax."""
    reference: str | None
    adjustment_id: str | None = None
    """Ours, if we asked for it."""


@dataclass(frozen=True)
class Evidence:
    status: Status
    detail: str
    """The provider's own word for it: a state or an error code, never a message."""
    flow: Flow = "checkout"
    reference: str | None = None
    terms: Terms | None = None
    checkout_url: str | None = None
    payment: str | None = None
    card: Card | None = None
    reversals: tuple[Reversal, ...] = ()
    from_webhook: bool = False
    message: str | None = None
    """Why the provider turned a request down, in its own words. Only the operator sees it."""

    @property
    def reversed_micros(self) -> int:
        return sum(reversal.amount_micros for reversal in self.reversals if reversal.status != "returned")

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = _EVIDENCE.dump_python(self, mode="json")
        return data

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Evidence":
        return _EVIDENCE.validate_python(data)


_EVIDENCE = TypeAdapter(Evidence)


def recovered(provider: str, labels: Mapping[str, str] | None, created_at: datetime, seen: Evidence) -> Order | None:
    """The order behind something in a provider's listing. None if it is not labelled as Octavo labels its own."""
    try:
        labels, terms = labels or {}, seen.terms
        ids, tax = (
            [str(UUID(labels[name])) for name in ("top_up_id", "workspace_id")],
            int(labels.get("table_tax_cents", 0)),
        )
    except (LookupError, TypeError, ValueError):
        return None
    if labels.get("flow") != seen.flow or not terms or (terms.amount_micros or 0) <= tax * CENT:
        return None
    return Order(
        id=ids[0],
        workspace_id=ids[1],
        provider=provider,
        flow=seen.flow,
        amount_micros=(terms.amount_micros or 0) - tax * CENT,
        tax_micros=tax * CENT,
        live=terms.live,
        created_at=created_at,
        deadline=created_at,
        public_url=labels.get("site", ""),
        reference=seen.reference,
    )


ORDER = TypeAdapter(Order)


@dataclass(frozen=True)
class Notice:
    """A verified webhook: whatever it has to find its top-up by, and its evidence if it says paid."""

    top_up_id: str | None = None
    reference: str | None = None
    payment: str | None = None
    evidence: Evidence | None = None

    @property
    def top_up_uuid(self) -> UUID | None:
        """Another product on the same account may have put anything there."""
        try:
            return UUID(str(self.top_up_id))
        except ValueError:
            return None


def webhook_url(public_url: str, provider: str) -> str:
    return f"{public_url.rstrip('/')}/v1/webhooks/{provider}"


class BadWebhook(Exception):
    """Its message is fixed text, for the sender."""
