"""What the routes of people and keys take and give."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, StrictInt

from octavo_api.access.domain.roles import Grant, Role
from octavo_api.web.shapes import Body, Money, Resource, Text

_BOOKS = Field(None, max_length=1000, examples=[None])


class Access(Body):
    role: Role = Field(examples=["editor"])
    book_ids: list[UUID] | None = _BOOKS
    """Only these books, and nothing that concerns the whole workspace. Without it all books, but for a proofreader none."""

    @property
    def grant(self) -> Grant:
        return Grant.of(self.role, self.book_ids)


class Invitation(Access):
    email: str = Field(max_length=254, examples=["editor@example.com"])


class Member(Resource):
    id: str
    email: str
    role: Role
    book_ids: list[str] | None
    state: Literal["invited", "expired", "active"]
    invited_until: datetime | None
    created_at: datetime


class InvitedMember(Member):
    mailed: bool
    """False for a repeat, and where the operator has set no mail server: then make the person a key."""


class Activity(Resource):
    id: str
    time: datetime
    actor: str = Field(examples=["owner@example.com"])
    action: str = Field(examples=["member_invited"])
    subject: str | None = Field(examples=["editor@example.com as editor"])
    """The person or the key that it was done to."""
    book_id: str | None
    title: str | None
    """The book's, until it is deleted."""
    amount: Money | None


class Key(Resource):
    id: str
    name: str
    hint: str
    """How the key begins."""
    role: Role
    book_ids: list[str] | None
    member_id: str | None
    """The person who holds it. It ends when they are removed, or lose a right that it has."""
    created_at: datetime
    last_used_at: datetime | None
    """To within a minute."""
    expires_at: datetime | None
    """Set once it is rotated or revoked."""
    last_way_in: bool = False
    """Without it nobody can get in, until the operator makes a new key: there is no other key, and no sign-in address."""


class IssuedKey(Key):
    api_key: str
    """Shown only here."""


class NewKey(Access):
    name: Text = Field(min_length=1, max_length=100, examples=["Build server"])
    role: Role = "owner"
    member_id: UUID | None = Field(None, examples=[None])
    """Who is to hold it. When absent, the person who makes it, if that is known."""


class Rotation(Body):
    grace_seconds: Annotated[StrictInt, Field(ge=0, le=7 * 86400, examples=[3600])] = 0
    """How long the old key goes on working."""


class SignInLink(Resource):
    url: str
    expires_at: datetime


class NewSignInAddress(Body):
    email: str = Field(max_length=254, examples=["owner@example.com"])


class SignInAddress(Resource):
    email: str | None
    """Null if only keys open this workspace."""
    new_email: str | None = Field(examples=["owner@example.com"])
    """What it is being changed to."""
    waiting_for: list[str] = Field(examples=[["owner@example.com"]])
    """The addresses that have yet to confirm that."""
    expires_at: datetime | None
