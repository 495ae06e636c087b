"""What the routes of series take and give."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StrictBool

from octavo_api.notes.schemas import Name
from octavo_api.web.shapes import Body, Listing, Resource, Text

OfferIds = Annotated[list[Annotated[Text, Field(max_length=40)]], Field(max_length=10_000)]


class SeriesName(Body):
    name: Name = Field(examples=["The Harbour Trilogy"])


class Series(Resource):
    id: str
    name: str = Field(examples=["The Harbour Trilogy"])
    books: int = Field(examples=[3])
    languages: list[str] = Field(examples=[["de", "fr"]])
    """Those that it has a book or a guide in."""
    created_at: datetime


class Membership(Body):
    series_id: str | None = Field(max_length=100)
    """Null takes the book out of its series."""


class Offer(Resource):
    id: str = Field(examples=["9f2c41d07be85a6c13e0"])
    kind: Literal["glossary", "people", "terms", "address"]
    """The series' glossary, or the list of its notes, that it would go into."""
    name: str = Field(examples=["White Rabbit"])
    offered: str = Field(examples=["Weißes Kaninchen, male"])
    present: str | None = Field(examples=[None])
    """What the series has for it now."""
    by_hand: bool
    """A person wrote it. Otherwise the reading of the book settled it."""
    book_id: str


class Offers(Listing[Offer]):
    count: int
    """On all pages of the list."""


class Answers(Body):
    accept: OfferIds = Field([], examples=[["9f2c41d07be85a6c13e0"]])
    decline: OfferIds = Field([], examples=[[]])
    """These are not offered again."""
    accept_rest: StrictBool = False
    """Also accept every offer that is not declined here."""


class Answered(Resource):
    accepted: int
    declined: int
    """An offer that is no longer open is in neither count."""
