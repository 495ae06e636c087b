"""What the routes of the operator take and give."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from octavo_api.invoices.schemas import BillingDetails
from octavo_api.shop.schemas import Limits
from octavo_api.wallet.domain.outcomes import State
from octavo_api.wallet.schemas import AutoTopUp, Refund, TopUp, Wallet
from octavo_api.web.shapes import Body, Listing, Money, Resource, Text
from octavo_translation.catalogue import Kind


class OfCustomer(Resource):
    workspace_id: str
    workspace_name: str | None = Field(examples=["Harbour Press"])
    workspace_email: str | None = Field(examples=["editor@example.com"])
    """The address that signs in, or else the one that gets its mail."""


class NewWorkspace(Body):
    name: Text = Field(min_length=1, max_length=200, examples=["Harbour Press"])


class CreatedWorkspace(Resource):
    id: str
    name: str
    api_key: str
    """Shown only here."""


class WorkspaceSummary(Resource):
    id: str
    name: str
    email: str | None
    """The address that signs in, or else the one that gets its mail."""
    created_at: datetime
    wallet: Wallet
    suspension: str | None = Field(None, examples=[None])
    """Why it is suspended."""
    erased_at: datetime | None = Field(None, examples=[None])


class WorkspaceFile(WorkspaceSummary):
    people: list[str] = Field(examples=[["editor@example.com"]])
    billing_details: BillingDetails
    limits: Limits
    auto_top_up: AutoTopUp


class Suspension(Body):
    reason: Text = Field(min_length=1, max_length=500, pattern=r"\S", examples=["A rights holder has complained"])
    """The workspace's people are shown it."""


class Takings(Resource):
    paid: Money
    """Top-ups, before tax."""
    refunded: Money
    disputed: Money
    net: Money
    """What was paid, less those two."""
    revenue: Money
    """What pages were sold for, granted credit included."""
    cost: Money
    margin: Money


class DatedTakings(Takings):
    day: date
    """By month, its first."""


class TakingsOverTime(Listing[DatedTakings]):
    since: date
    until: date
    total: Takings


class Credit(Body):
    amount: Annotated[Decimal, Field(gt=0, le=1_000_000_000, decimal_places=6, examples=["25.00"])]
    reason: Text = Field(min_length=1, max_length=500, examples=["Welcome credit"])


class GrantedCredit(Wallet):
    id: str
    amount: Money


class ReviewedTopUp(TopUp, OfCustomer):
    reason: str | None
    reference: str | None
    """The provider's ID for it."""
    evidence: dict[str, Any] | None
    """The strongest thing that the provider has said."""
    last_attempt_at: datetime | None
    last_outcome: str | None
    next_attempt_at: datetime | None


class TopUpChange(Resource):
    time: datetime
    state: State
    reason: str | None
    evidence: dict[str, Any] | None
    operator: str | None
    note: str | None
    """The operator's reason."""


class TopUpFile(ReviewedTopUp):
    history: list[TopUpChange]
    """Oldest first. It cannot be altered."""
    refunds: list[Refund]


class Ruling(Body):
    reason: Text = Field(pattern=r"\S", max_length=1000, examples=["Seen as paid in the provider's dashboard"])
    operator: Text = Field("operator", pattern=r"\S", max_length=200)
    """Who decided, for the audit trail."""


ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": TopUpFile, "description": "Accepted, and not yet done."}}


class CustomerRefund(Refund, OfCustomer):
    pass


class AllRefunds(Listing[CustomerRefund]):
    model_config = Resource.model_config

    refunded: Money
    """Of the whole period, and not only of this page of items. What failed or was undone is left out."""
    disputed: Money


class Finding(Resource):
    id: str
    check: str
    kind: Literal["standing", "event"]
    """A standing finding clears when its condition does. An event finding stays until it is resolved."""
    workspace_id: str | None
    """Null for the system's own."""
    subject: str
    """The ID of the book, job, wallet, top-up or adjustment, or the name of a part of the system."""
    summary: str
    remedy: str
    state: Literal["open", "acknowledged", "cleared", "resolved"]
    first_seen: datetime
    last_seen: datetime
    count: int
    """How many runs have seen it."""
    closed_at: datetime | None
    note: str | None


class Remark(Body):
    note: Text | None = Field(None, max_length=2000, examples=["Refunded in the dashboard."])


def accepted(model: type[Resource]) -> dict[int | str, dict[str, Any]]:
    return {202: {"model": model, "description": "The reconciler has not finished yet."}}


class Check(Resource):
    name: str
    description: str
    owner: str
    """A duty of another service than the reconciler is only listed here, and has no figures."""
    cadence: Literal["minute", "five_minutes", "hour", "day"] | None
    remedy: str | None
    last_run_at: datetime | None
    next_run_at: datetime | None
    seconds: float | None
    candidates: int | None
    findings: int | None
    runs: int
    failures: int
    error: str | None
    """Why the last run failed."""


class Reconciliation(Resource):
    id: str
    state: Literal["running", "done"]
    checks: list[Check]


class Breach(Resource):
    check: str
    promise: str
    workspace_id: str | None
    subject: str
    summary: str
    remedy: str


class Audit(Resource):
    id: str
    state: Literal["running", "done"]
    breaches: list[Breach] | None = None
    """Null while it runs, and empty if every promise holds."""
    breach_count: int | None = None
    """A very long list is cut short."""
    examined: int | None = None
    events_behind: int | None = None
    """Events that billing or the notifier had yet to apply, which are not audited."""


class DeadLetter(Resource):
    id: str
    service: str
    topic: str
    key: str
    cause: str
    headers: dict[str, str]
    value: str
    """In base64."""
    time: datetime


class Figures(Resource):
    pages: int
    """Translated and charged."""
    characters: int
    revenue: Money
    """The price of those pages, whether the credit was bought or given."""
    gpu_seconds: float
    """The time of every call to an engine, failed attempts included."""
    gpu_cost: Money
    """What those calls cost, at each engine's own rates for tokens and time."""
    margin: Money
    """Revenue less that cost."""
    failed_attempts: int
    failed_pages: int
    completed_books: int
    """Each counts once, when it first completes."""
    failed_books: int
    rejected_books: int
    seconds_to_finish: float | None
    """The mean time from a book's first start to its completion, pauses included."""
    paid: Money
    """Top-ups. Like `refunded` and `granted`, they belong to no language pair."""
    refunded: Money
    """Refunds and disputes, less those that were undone."""
    granted: Money


class Group(Figures):
    """What it is not grouped by is null. So are the workspace and languages of the sentences that test the engines."""

    day: date | None = None
    workspace_id: str | None = None
    source_language: str | None = None
    target_language: str | None = None


class Analytics(Listing[Group]):
    model_config = Resource.model_config

    since: date
    until: date
    total: Figures
    """Of the whole period, and not only of this page of items."""


class StepCost(Resource):
    engine: str = Field(examples=["hosted"])
    step: str = Field(examples=["translate"])
    calls: int
    input_tokens: int
    cached_tokens: int
    """Those of the input that the engine had cached."""
    output_tokens: int
    reasoning_tokens: int
    """Those of the output that were spent on thinking."""
    seconds: float
    cost: Money


class BookCost(OfCustomer):
    book_id: str
    state: str = Field(examples=["complete"])
    tier: str = Field(examples=["publish"])
    revenue: Money
    """The book's charges."""
    cost: Money
    """Every call for it, whether or not a page came of it. Work from before there were tiers is not in it."""
    margin: Money
    items: list[StepCost]


class Earnings(Resource):
    pages: int
    """Translated and charged."""
    calls: int
    revenue: Money
    """A page's price counts for the engine that translated it."""
    cost: Money
    margin: Money


class Margin(Earnings):
    """What it is not grouped by is null. So are the book and the tier of the sentences that test the engines."""

    book_id: str | None = None
    workspace_id: str | None = None
    workspace_name: str | None = Field(None, examples=["Harbour Press"])
    tier: str | None = Field(None, examples=[None])
    engine: str | None = Field(None, examples=[None])


class Margins(Listing[Margin]):
    model_config = Resource.model_config

    since: date
    until: date
    total: Earnings
    """Of the whole period, and not only of this page of items."""


class Engine(Resource):
    name: str = Field(examples=["hosted"])
    kind: Kind
    state: Literal["up", "no_capacity", "down", "misconfigured"]
    since: datetime | None = Field(examples=[None])
    """When it was last up. Null while it is."""
    remedy: str | None = Field(examples=[None])
    open: int
    """The work that it has now, from all replicas."""
    window: int = Field(examples=[32])
    """The most that it is given. It shrinks while an LLM server is overloaded."""
    tiers: list[str] = Field(examples=[["standard", "publish"]])
    """Those that use it."""
