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
    kind: Literal["top_up", "grant", "charge", "refund", "refund_returned", "reversal", "reversal_returned", "lapse"]
    amount: Money
    """Below zero if it left the wallet. The amounts sum to the balance."""
    description: str
    pages: int | None
    book_id: str | None
    top_up_id: str | None
    refund_id: str | None
    language: str | None = Field(None, examples=["de"])
    """That a book was translated into."""
    tier: str | None = Field(None, examples=["standard"])
    """With commas, if its pages were bought in several."""


class PaymentMethods(Resource):
    methods: list[str]
    minimum: Money
    maximum: Money
    tax_percent: str | None = Field(None, examples=["19"])
    """What the shop's table adds for this workspace. Null if it has no table, or needs the billing details."""
    needs_billing_details: bool = False
    """For the methods that the table applies to."""
    stripe_tax: bool = False
    """Whether Stripe adds the tax to a card payment."""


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
    """With `stripe`: the customer agrees that the card be kept, for top-ups that they ask for, or set to be automatic."""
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
    tax: Money = Field(default=0, examples=["0.000000"])
    """Paid on top of the amount. Where Stripe works it out, it is known once the top-up is confirmed."""
    method: Method
    automatic: bool = False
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


class NewAutoTopUp(Body):
    below: Dollars = Field(examples=["5.00"])
    """The card is charged when a book leaves less than this available, and at once if there is less now."""
    amount: Dollars
    monthly_limit: Dollars = Field(examples=["100.00"])
    """The most credit that is bought this way in a calendar month (UTC), before tax."""
    card_id: UUID | None = None
    """The latest saved card, if none is named."""


class AutoTopUp(Resource):
    state: Literal["off", "on", "stopped"] = "off"
    """One that has stopped starts again when it is set again."""
    below: Money | None = None
    amount: Money | None = None
    monthly_limit: Money | None = None
    this_month: Money = 0
    card_id: str | None = None
    message: str | None = Field(None, examples=[None])
    """Why it has stopped or waits, and what to do."""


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
