"""What the routes of a review take and give."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from octavo_api.comments.schemas import Author, Comment
from octavo_api.pages.domain.doubts import Doubt
from octavo_api.pages.schemas import PageState
from octavo_api.web.shapes import Body, Price, Resource, Text

Side = Literal["old", "new"]


class ParagraphRedo(Body):
    note: Annotated[Text, Field(max_length=2000)] | None = None
    """What the model should do differently."""


class Choice(Body):
    use: Side


class Alternative(Resource):
    id: str
    page: int
    segment: int
    """The paragraph's index on its page, from 0."""
    state: Literal["offered", "pending", "chosen", "dropped"]
    """One that was `dropped` gave no text, and cost nothing."""
    note: str | None
    old: str = Field(examples=["Sie war <m1>sehr</m1> müde."])
    """The paragraph when its redo was asked for."""
    new: str | None = Field(examples=["Sie war <m1>furchtbar</m1> müde."])
    choice: Side | None
    created_at: datetime


class Approval(Resource):
    page: int
    approved_by: Author
    approved_at: datetime


class Paragraph(Resource):
    segment: int
    """Its index on its page, from 0."""
    source: str = Field(examples=["She was <m1>very</m1> tired."])
    translation: str | None = Field(examples=["Sie war <m1>sehr</m1> müde."])
    redo_price: Price
    doubts: list[Doubt]
    comments: list[Comment]
    alternatives: list[Alternative]


class ReviewPage(Resource):
    number: int
    state: PageState
    flags: list[str]
    version: str = Field(examples=["9f2c41d07ab35e68c1d4"])
    approval: Approval | None
    paragraphs: list[Paragraph]


class ChapterProgress(Resource):
    number: int
    title: str
    first_page: int
    last_page: int
    pages: int
    """Those that are not left out."""
    approved: int


class OpenItem(Resource):
    page: int
    segment: int
    kind: Literal["doubt", "comment", "alternative"]


class ReviewProgress(Resource):
    pages: int
    """Those that are not left out."""
    approved: int
    next_page: int | None
    """The first that has a translation and is not approved."""
    chapters: list[ChapterProgress]
    open: list[OpenItem]
    """What waits for a person, in reading order."""
