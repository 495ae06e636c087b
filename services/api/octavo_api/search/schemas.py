"""What the routes of search and replacement take and give."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt

from octavo_api.search.domain.plans import MOST_HITS
from octavo_api.web.shapes import Body, Resource, Text

LONGEST = 200
HitState = Literal["proposed", "unticked", "replaced", "undone", "skipped"]
State = Literal["preview", "applying", "applied", "undoing", "undone"]


class Span(Resource):
    """In code points, of the paragraph without its tags and escapes."""

    start: int
    end: int


class Match(Resource):
    page: int
    segment: int
    """The paragraph's index, from 0."""
    source: str = Field(examples=["She was <m1>very</m1> tired."])
    translation: str | None = Field(examples=["Sie war <m1>sehr</m1> müde."])
    in_source: list[Span]
    in_translation: list[Span]


class NewReplacement(Body):
    find: Annotated[Text, Field(min_length=1, max_length=LONGEST, examples=["Kahn"])]
    """Plain text, as a reader sees it."""
    replace: Annotated[Text, Field(max_length=LONGEST, pattern=r"^[^\r\n]*$", examples=["Boot"])]
    whole_word: StrictBool = False
    match_case: StrictBool = True
    """If false, a hit in capitals, or with a capital first letter, keeps them."""
    in_series: StrictBool = False
    """Also in the other books of its series that have the same target language."""
    preview: StrictBool = False
    """Change nothing yet."""


class Ticks(Body):
    untick: list[StrictInt] = Field([], max_length=MOST_HITS, examples=[[]])
    """The numbers of the hits to leave as they are."""


class Term(Body):
    term: Annotated[Text, Field(max_length=LONGEST)] | None = Field(None, examples=["boat"])
    """In the source language. Default: the replacement's `term`."""


class Hit(Resource):
    number: int
    book_id: str
    page: int
    segment: int
    left: str = Field(examples=["Der "])
    found: str = Field(examples=["Kahn"])
    replacement: str = Field(examples=["Boot"])
    right: str = Field(examples=[" lag still."])
    state: HitState
    """`skipped`: its paragraph had changed since the preview or, for an undo, since the replacement."""


class ReplacementSummary(Resource):
    id: str
    find: str = Field(examples=["Kahn"])
    replace: str = Field(examples=["Boot"])
    in_series: bool
    state: State
    author: str = Field(examples=["editor@example.com"])
    created_at: datetime


class Replacement(ReplacementSummary):
    count: int
    """The hits that would be replaced, were replaced, or were put back, as its `state` is."""
    skipped: int
    """The hits that were left, because somebody had changed their paragraph."""
    term: str | None = Field(examples=["boat"])
    """The source's word that `find` seems to translate, to offer to the glossary."""
    in_glossary: bool
    """Whether the book's glossary has `replace` as a translation."""
    items: list[Hit]
    next_cursor: str | None


class NameChange(Resource):
    find: str = Field(examples=["Grete"])
    replace: str = Field(examples=["Margarete"])
    count: int
    """How often the old name is still in the book, as a whole word."""
