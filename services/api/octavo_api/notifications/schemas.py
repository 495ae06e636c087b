"""What the routes of the inbox, mail and webhooks take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args
from uuid import UUID

from email_validator import validate_email
from pydantic import AfterValidator, Field, HttpUrl

from octavo_api.web.shapes import Body, Resource

Kind = Literal[
    "book_complete",
    "book_failed",
    "book_rejected",
    "book_cancelled",
    "batch_finished",
    "notes_ready",
    "comment_added",
    "needs_credit",
    "needs_capacity",
    "book_expiring",
    "top_up_confirmed",
    "top_up_in_review",
    "top_up_failed",
    "top_up_not_credited",
    "auto_top_up_stopped",
    "refund_succeeded",
    "refund_failed",
    "payment_reversed",
    "payment_restored",
]
KINDS = get_args(Kind)


class Notification(Resource):
    id: str
    """The same in the inbox, in the mail's `Message-ID` and in a webhook's `webhook-id`."""
    kind: str = Field(examples=["book_complete"])
    book_id: str | None
    title: str | None
    """The book's, until it is deleted."""
    time: datetime
    read: bool
    data: dict[str, Any]
    """The figures of its kind."""


class ReadMarks(Body):
    ids: list[UUID] | None = Field(None, max_length=1000)
    """Leave it out to mark them all."""


class Unread(Resource):
    unread: int


def _address(text: str) -> str:
    checked = validate_email(text.strip(), check_deliverability=False, allow_smtputf8=False, test_environment=True)
    return checked.ascii_email or checked.normalized


Kinds = Annotated[list[Kind] | None, Field(max_length=100)]


class MailChoice(Body):
    email: Annotated[str, Field(max_length=254), AfterValidator(_address)] | None = Field(
        examples=["editor@example.com"]
    )
    """Null for no mail."""
    email_kinds: Kinds = None
    """Null for every kind."""


class NotificationSettings(Resource):
    email: str | None
    email_confirmed: bool
    """Until its holder uses the link that was mailed to it, the address gets nothing else."""
    email_kinds: list[Kind] | None
    mail_available: bool
    """False if the operator has set no mail server."""


class EndpointChoice(Body):
    url: HttpUrl = Field(examples=["https://example.com/octavo"])
    kinds: Kinds = None
    """Null for every kind."""


class WebhookEndpoint(Resource):
    id: str
    url: str
    kinds: list[Kind] | None
    created_at: datetime


class WebhookEndpointWithSecret(WebhookEndpoint):
    secret: str
    """For any Standard Webhooks library."""


State = Literal["pending", "delivered", "failed", "dropped"]


class Attempt(Resource):
    time: datetime
    detail: str


class Delivery(Resource):
    id: str
    notification_id: str | None
    kind: str | None
    channel: Literal["email", "webhook"]
    endpoint_id: str | None
    state: State
    """`failed` was given up, and can be redelivered. `dropped` had lost its address or endpoint."""
    attempts: list[Attempt]
    created_at: datetime
    next_attempt_at: datetime | None
    summary_id: str | None = None
    """If it leaves with others in one mail, the delivery that carries them all, and that has the `next_attempt_at`."""


ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"model": Delivery, "description": "Not attempted yet."}}
