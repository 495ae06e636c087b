"""What the routes of pages take and give."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt

from octavo_api.pages.domain import differences, doubts
from octavo_api.web.shapes import Body, Price, Resource, Text

PageState = Literal["pending", "processing", "translated", "excluded", "failed"]


class Page(Resource):
    number: int
    chapter: int
    state: PageState
    attempts: int
    """How many have failed."""
    characters: int
    price: Price
    error: str | None
    flags: list[str]
    """Why a proofreader should look at it."""
    by_hand: bool


class PageText(Page):
    source: list[str]
    translation: list[str] | None
    kept: list[str | None] | None
    """Until a revised edition's page is translated: what it keeps from the earlier one, and null for each new segment."""
    hand_segments: list[int]
    """The indexes, from 0, of the segments that a person wrote."""
    version: str
    """As in the `ETag`."""
    redo_price: Price

    @property
    def segments(self) -> list[str | None]:
        """What a person who edits the page starts from."""
        return [*(self.translation or self.kept or [None] * len(self.source))]


class Chapter(Resource):
    number: int
    title: str
    first_page: int
    last_page: int
    translated: int
    excluded: int
    price: Price


class Correction(Body):
    translation: list[Text] = Field(examples=[["Sie war <m1>sehr</m1> müde."]])
    dismiss_doubts: list[StrictInt] = Field([], max_length=10_000, examples=[[]])
    """The indexes, from 0, of doubted paragraphs that are right as they stand. To change one closes its doubts too."""

    def attachment(self, number: int, text: object) -> dict[str, object]:
        return {str(number): text} | ({f"{number} dismissed": self.dismiss_doubts} if self.dismiss_doubts else {})


class Redo(Body):
    note: Annotated[Text, Field(max_length=2000)] | None = None
    """What the model should do differently."""
    discard_correction: StrictBool = False
    """Needed for a page that was corrected by hand."""


class PageRun(Resource):
    first_page: int
    last_page: int
    state: PageState
    flagged: bool
    """Whether a proofreader should look at them."""


class Words(Resource):
    change: differences.Change
    text: str = Field(examples=["Sie war "])


class Edit(Resource):
    segment: int
    """The paragraph's index, from 0."""
    before: str = Field(examples=["Sie war <m1>sehr</m1> schläfrig."])
    after: str = Field(examples=["Sie war <m1>sehr</m1> müde."])
    """As the edit step left it. A person may have changed it since."""
    difference: list[Words]
    """Word by word, as plain text."""


class PageReview(Resource):
    doubts: list[doubts.Doubt]
    edits: list[Edit]
