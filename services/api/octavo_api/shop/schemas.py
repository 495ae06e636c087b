"""What the routes of the shop take and give."""

from datetime import datetime

from pydantic import Field

from octavo_api.web.shapes import Body, Money, Resource


class Estimate(Resource):
    tier: str = Field(examples=["standard"])
    price: Money
    """Before any tax. The exact price comes with the upload."""


class Processor(Resource):
    name: str | None = Field(examples=["RunPod"])
    """Null for the shop's own servers."""
    tiers: list[str] = Field(examples=[["standard"]])


class About(Resource):
    name: str
    address: list[str] = Field(examples=[["1 Quay Street", "Dublin"]])
    email: str | None
    terms_url: str | None = Field(examples=["https://example.com/terms"])
    terms_version: str | None = Field(examples=["4be1a07c93d2"])
    privacy_url: str | None = Field(examples=["https://example.com/privacy"])
    imprint_url: str | None = Field(examples=["https://example.com/imprint"])
    processors: list[Processor]
    """Who sees a book's text, and in which tiers."""
    retention_days: float | None = Field(examples=[90])
    """A book is deleted this long after its upload. Null means never."""
    welcome_credit: Money
    """For an address that signs up, while the day's total lasts."""
    adds_tax: bool


class Consent(Body):
    version: str = Field(max_length=100, examples=["4be1a07c93d2"])
    """Of the terms that were read: `terms_version` in `/v1/shop`."""


class Acceptance(Resource):
    version: str | None = Field(examples=["4be1a07c93d2"])
    """Of the present terms. Null if the shop has none."""
    accepted_at: datetime | None
    """When this person, or this key, accepted them."""


class Limits(Resource):
    has_paid: bool
    """The limits are higher once it has."""
    stored_bytes: int = Field(examples=[4_200_000])
    most_bytes: int = Field(examples=[524_288_000])
    imports_per_day: int = Field(examples=[100])
    ocr_pages_per_day: int = Field(examples=[300])
