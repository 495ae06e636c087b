"""What the routes of books take and give."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictInt, StringConstraints

from octavo_api.books.domain.status import BlockedOn, JobState, NextAction, WaitingOn
from octavo_api.web.shapes import Body, Listing, Money, Price, Resource, Text
from octavo_documents.omissions import INCLUDABLE, KINDS
from octavo_translation.page import Step

BookState = Literal[
    "importing",
    "rejected",
    "ready",
    "processing",
    "paused_needs_credit",
    "paused_needs_capacity",
    "complete",
    "failed",
    "cancelling",
    "cancelled",
    "deleted",
]


class ActiveJob(Resource):
    id: str
    state: JobState
    pages: int


class PageCounts(Resource):
    total: int
    pending: int
    processing: int
    translated: int
    failed: int
    excluded: int


class Progress(Resource):
    fraction: float = Field(examples=[0.52])
    """From 0 to 1. It counts the finished steps of pages that are not delivered yet."""
    reading: bool
    """Whether the book is being read for its notes, which comes before any page."""


class Book(Resource):
    id: str
    title: str
    state: BookState
    message: str
    """The state in plain words."""
    blocked_on: BlockedOn | None
    """What the user must supply."""
    waiting_on: WaitingOn | None
    """What the system waits for."""
    next_action: NextAction | None
    active_job: ActiveJob | None
    pages: PageCounts
    progress: Progress
    reads: bool
    """Whether its tier reads it first, and so makes and uses notes."""
    review_notes: bool
    """Whether it stops, or has stopped, for the approval of its notes."""
    tier: Annotated[str, Field(examples=["standard"])]
    """How its remaining pages are translated, and at what price."""
    quote: Price
    """The price of the included pages that are not translated yet."""
    charged: Price
    """The price of the pages delivered."""
    notices: Annotated[list[str], Field(examples=[["Pictures (2 places). Any words in them stay as they are."]])]
    """What to know of the file before paying, such as text that will not be translated. Its `reading` says where."""
    seconds_left: int | None
    """At the open job's pace so far, over all its steps."""
    error: str | None
    file_name: str
    file_id: str
    """The same for all the books that were made from one upload."""
    series_id: str | None
    format: str | None
    has_cover: bool
    cover_version: Annotated[str | None, Field(examples=[None])]
    """Of an uploaded cover. It changes with each new one."""
    source_language: str | None
    target_language: str
    created_at: datetime
    expires_at: datetime | None
    workspace_id: str


ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Book, "description": "Accepted; the outcome is on its way."}
}


class MoreLanguages(Body):
    target_languages: list[Annotated[Text, Field(max_length=100)]] = Field(
        min_length=1, max_length=50, examples=[["fr", "ja"]]
    )


class Translations(Listing[Book]):
    quote: Price
    """Of all the `items` that can still be translated."""
    charged: Price


class Selection(Body):
    pages: list[StrictInt | Annotated[str, StringConstraints(pattern=r"^[0-9]{1,9}(-[0-9]{1,9})?$")]] = Field(
        [], max_length=100_000, examples=[[1, 2, "7-12"]]
    )
    """Numbers, or ranges such as "7-12"."""
    chapters: list[Annotated[StrictInt, Field(ge=1, lt=2**31)]] = Field([], max_length=100_000, examples=[[]])


class Start(Body):
    batch_size: Annotated[StrictInt, Field(ge=1, lt=2**31)] | None = None
    """Pages to a job. All that are left, when absent."""
    auto_advance: StrictBool = True
    """Whether the next batch follows by itself."""
    review_notes: StrictBool = False
    """Stop after the reading until the notes are approved. It costs time, not money: the credit stays reserved meanwhile."""


class Retry(Body):
    reset_attempts: StrictBool = False
    """Also try the pages that have spent all their attempts."""


class Deleted(Resource):
    deleted: int


class Event(Resource):
    id: str
    sequence: int
    type: str
    time: datetime
    data: dict[str, Any]


class Place(Resource):
    where: str = Field(examples=["In “The Harbour”"])
    text: str = Field(examples=["print(tide)"])
    """How it starts."""


class LeftOut(Resource):
    kind: str = Field(examples=["code"])
    what: str = Field(examples=[KINDS["code"].what])
    why: str = Field(examples=[KINDS["code"].why])
    can_include: bool
    """Whether `include` takes this kind."""
    count: int
    """Of places."""
    words: int
    places: list[Place]
    """The first 20."""


class Reading(Resource):
    words: int
    """To translate."""
    first_lines: list[str] = Field(examples=[["The Last Ferry", "She was very tired."]])
    """As they were read. Wrong letters in them mean a wrong encoding."""
    encoding: str | None = Field(examples=["utf-8"])
    """Of a file that is text."""
    encoding_named: bool
    """By the upload. Otherwise it was declared in the file, or guessed."""
    encoding_doubtful: bool
    include: list[str] = Field(examples=[["hidden"]])
    left_out: list[LeftOut]
    revision_offered: bool
    """Today's reader finds text that this book lacks or has wrong. Reading it again gives a revised edition."""


class ReadAgain(Body):
    encoding: str | None = Field(None, max_length=100, examples=["windows-1257"])
    """Of a text file. When absent, as before; when empty, guessed."""
    include: list[str] | None = Field(
        None,
        max_length=20,
        examples=[["code"]],
        description=f"Text to translate too: {', '.join(INCLUDABLE)}. When absent, as before.",
    )


class Tier(Resource):
    name: str = Field(examples=["publish"])
    price: str = Field(examples=["40.000000"], json_schema_extra={"format": "decimal"})
    """USD for a million characters of source."""
    description: str = Field(examples=["Read first, translated, edited and checked."])
    steps: list[Step] = Field(examples=[["read", "translate", "edit", "check"]])


class TierQuote(Tier):
    quote: Money
    """The price of the book's included pages that are not translated yet."""
    chosen: bool
    """It is the book's tier, and shows the price and steps that it had when it was chosen."""


class TierChoice(Body):
    tier: str = Field(max_length=40, examples=["publish"])


class Languages(Resource):
    any_pair: bool
    """If so, `items` is empty, and any two of `names` can be paired."""
    items: list[dict[Literal["source", "target"], str]]
    names: dict[str, str]
    next_cursor: None = None
