"""What the API answers. Fields that a later service adds are kept, and can be read as attributes."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ConfigDict


class Resource(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class PageCounts(Resource):
    total: int
    pending: int
    processing: int
    translated: int
    failed: int
    excluded: int


class Job(Resource):
    id: str
    state: str


class Progress(Resource):
    fraction: float
    reading: bool


class Book(Resource):
    id: str
    title: str | None
    state: str
    message: str
    target_language: str
    blocked_on: str | None
    waiting_on: str | None
    next_action: str | None
    active_job: Job | None
    pages: PageCounts
    tier: str | None = None
    quote: Decimal | None
    charged: Decimal | None
    """None for a proofreader, as is every price."""
    error: str | None
    expires_at: datetime | None
    progress: Progress | None = None
    """Counts the steps of its pages. An older service gives none."""
    seconds_left: int | None = None
    review_notes: bool = False
    format: str | None = None
    series_id: str | None = None
    file_id: str | None = None
    """The same for all the books that were made from one upload."""
    notices: list[str] | None = None
    """What to know before paying. None from a service that does not give them."""

    @property
    def settled(self) -> bool:
        """Nothing more will happen until the user acts."""
        return self.blocked_on is not None or self.state in ("ready", "complete", "failed", "rejected", "cancelled")


class Place(Resource):
    where: str
    text: str


class LeftOut(Resource):
    kind: str
    what: str
    why: str
    can_include: bool
    count: int
    words: int
    places: list[Place]
    """The first few."""


class Reading(Resource):
    words: int
    first_lines: list[str]
    encoding: str | None
    encoding_doubtful: bool
    include: list[str]
    left_out: list[LeftOut]
    revision_offered: bool


class Page(Resource):
    number: int
    chapter: int
    state: str
    attempts: int
    characters: int
    price: Decimal | None
    error: str | None


class PageText(Resource):
    source: list[str]
    translation: list[str] | None
    kept: list[str | None] | None = None
    hand_segments: list[int] | None = None
    version: str | None = None
    """Pass it to `correct`."""


class Event(Resource):
    id: str
    sequence: int
    type: str
    time: datetime
    data: dict[str, Any]


class Wallet(Resource):
    balance: Decimal
    held: Decimal
    available: Decimal


class TopUp(Resource):
    id: str
    state: str
    amount: Decimal
    checkout_url: str | None
    error: str | None
    outcome: str | None = None
    """Finer than `state`: also `refunded`, `partly_refunded`, `disputed` and `not_credited`."""
    refunded: Decimal = Decimal(0)
    disputed: Decimal = Decimal(0)
    tax: Decimal = Decimal(0)
    automatic: bool = False


class SignInAddress(Resource):
    email: str | None
    new_email: str | None
    waiting_for: list[str]
