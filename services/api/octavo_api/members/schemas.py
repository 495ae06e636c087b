"""What the routes of people and keys take and give."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StrictInt

from octavo_api.web.shapes import Body, Resource, Text


class Key(Resource):
    id: str
    name: str
    hint: str
    """How the key begins."""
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


class NewKey(Body):
    name: Text = Field(min_length=1, max_length=100, examples=["Build server"])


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
