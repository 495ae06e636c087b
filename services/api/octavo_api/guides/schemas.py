"""What the routes of glossaries, style and typography take and give."""

from typing import Annotated, Literal

from pydantic import Field

from octavo_api.guides.store import Entries
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Body, Resource, Text
from octavo_translation.typography import STYLES


class Glossary(Body):
    terms: dict[Text, Text] = Field(examples=[{"White Rabbit": "Weißes Kaninchen"}])


class GlossaryPreview(Resource):
    count: int
    first_terms: dict[str, str]
    headings: list[str] | None
    """Those of the two columns that were read."""
    skipped_rows: int
    """Titles, and terms with no translation."""
    warning: str | None


class ProposedTerm(Resource):
    term: str
    count: int


class Style(Body):
    style: Annotated[Text, Field(max_length=2000)] | None = Field(None, examples=["Plain and warm; for children."])
    formality: Literal["formal", "informal"] | None = None


class TypographyStyle(Resource):
    name: str = Field(examples=["guillemets-inward"])
    description: str = Field(examples=[STYLES["guillemets-inward"]])
    example: str = Field(examples=["»Aa ›bb‹ cc«"])
    """A quotation within a quotation, in the book's target language."""
    in_force: bool
    default: bool
    """Whether it is in force while the book has chosen none."""


class Typography(Resource):
    items: list[TypographyStyle]
    applying: bool
    """True from a change until all translated pages have the new style."""
    next_cursor: None = None


class TypographyChoice(Body):
    name: Text | None = Field(examples=["guillemets-inward"])
    """One of the listed styles, or null for the default."""

    def entries(self) -> Entries:
        if self.name is not None and self.name not in STYLES:
            raise Problem(422, "unknown_typography", f"There is no such style. Choose one of: {', '.join(STYLES)}.")
        return self.model_dump(exclude_none=True)
