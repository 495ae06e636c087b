"""What the routes of the wallet take and give."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from octavo_api.wallet.domain.outcomes import WAITING, Outcome, State
from octavo_api.web.shapes import Body, Money, Resource


class Wallet(Resource):
    balance: Money
    held: Money
    """Reserved for open jobs."""
    available: Money


class StatementEntry(Resource):
    id: str
    time: datetime
    kind: Literal["top_up", "grant", "charge", "refund", "refund_returned", "reversal", "reversal_returned"]
    amount: Money
    """Below zero if it left the wallet. The amounts sum to the balance."""
    description: str
    pages: int | None
    book_id: str | None
    top_up_id: str | None
    refund_id: str | None


class PaymentMethods(Resource):
    methods: list[str]
    minimum: Money
    maximum: Money


class Card(Resource):
    id: str
    brand: str
    last4: str
    expires: str
    """Year and month."""


Method = Literal["stripe", "coinpayments", "saved_card"]
Dollars = Annotated[Decimal, Field(gt=0, lt=1_000_000, decimal_places=2, examples=["10.00"])]


class NewTopUp(Body):
    amount: Dollars
    method: Method
    save_card: bool = False
    """With `stripe`: the customer agrees that the card be kept, for top-ups that they ask for with `saved_card`."""
    card_id: UUID | None = None
    """With `saved_card`: which one. The latest, if none is named."""


class TopUp(Resource):
    id: str
    state: State
    outcome: Outcome = "pending"
    """Finer than `state`, which stays `confirmed` after a refund or dispute, and is `expired` after a review with no credit."""
    message: str = Field(default=WAITING, examples=[WAITING])
    """The outcome, in words for the payer."""
    amount: Money
    method: Method
    checkout_url: str | None = None
    """Where to pay, while that is possible. A saved card gets one if its bank wants the customer to authenticate."""
    error: str | None = None
    """Why it failed, is in review or was not credited, and what to do. A failure ends with its code."""
    refunded: Money = Field(default=0, examples=["0.000000"])
    """Paid back, or on its way back."""
    disputed: Money = Field(default=0, examples=["0.000000"])
    """Taken back by a dispute that is open or lost."""
    refundable: Money = 0
    """How much of it could be refunded now."""
    created_at: datetime
    expires_at: datetime | None = None


class NewRefund(Body):
    amount: Dollars | None = None
    """As much as can be refunded, if none is named."""


class Refund(Resource):
    id: str
    top_up_id: str
    kind: Literal["refund", "provider_refund", "dispute"] = "refund"
    state: Literal["requested", "processing", "succeeded", "failed"] = "requested"
    """The credit is out of the wallet unless it is `failed`."""
    amount: Money | None
    created_at: datetime


REFUND_ACCEPTED: dict[int | str, dict[str, object]] = {202: {"model": Refund, "description": "Accepted."}}


class Receipt(Resource):
    stored: bool
    """False if it concerns no top-up of ours, as when the provider's account is shared with another product."""
