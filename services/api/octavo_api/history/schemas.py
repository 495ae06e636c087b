"""What the routes of a page's history take and give."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from octavo_api.pages.schemas import Words
from octavo_api.web.shapes import Body, Resource


class ParagraphChange(Resource):
    segment: int
    """The paragraph's index, from 0."""
    difference: list[Words]
    """Word by word, as plain text."""


class PageVersion(Resource):
    version: str = Field(examples=["9f2c41d07ab35e68c1d4"])
    time: datetime
    author: str = Field(examples=["editor@example.com"])
    """A person, the name of a key, or `Octavo`."""
    cause: Literal["translation", "correction", "replacement", "undo", "typography"]
    translation: list[str]
    changes: list[ParagraphChange]
    """From the version before. The oldest has none."""


class Restore(Body):
    version: str = Field(max_length=100, examples=["9f2c41d07ab35e68c1d4"])
    """From the page's history."""
