"""What the routes of a book's notes take and give."""

import re
from collections import Counter
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, StrictBool, StrictInt, model_validator

from octavo_api.web.shapes import Body, Listing, Money, Resource, Text
from octavo_translation import notes
from octavo_translation.notes import Entries, Form, Gender

KINDS = ("people", "terms", "address")
_CONTROLS = re.compile(r"[\x00-\x1f\x85\u2028\u2029]")
# A reading may add a full list to a full one that a person wrote, and that must still be possible to send back.
_MOST_SENT = 2 * notes.MOST_ENTRIES


def _one_line(text: str) -> str:
    if _CONTROLS.search(text):
        raise ValueError("it holds a tab, a line break or another control character")
    return text.strip()


def _filled(text: str) -> str:
    if not text:
        raise ValueError("it is empty")
    return text


Line = Annotated[Text, AfterValidator(_one_line)]
Spelling = Annotated[Line, Field(max_length=notes.NAME_CHARACTERS)]
Name = Annotated[Spelling, AfterValidator(_filled)]


class Person(Body):
    name: Name = Field(examples=["White Rabbit"])
    translation: Spelling = Field("", examples=["Weißes Kaninchen"])
    """Empty leaves the spelling to the model."""
    gender: Gender = "unknown"
    aliases: list[Name] = Field([], max_length=notes.MOST_ALIASES, examples=[["the Rabbit"]])
    note: Line = Field("", max_length=notes.NOTE_CHARACTERS, examples=["Always late, and speaks in a flurry."])


class Term(Body):
    source: Name = Field(examples=["looking-glass"])
    target: Name = Field(examples=["Spiegel"])


class Address(Body):
    model_config = ConfigDict(serialize_by_alias=True)

    speaker: Name = Field(alias="from", examples=["Alice"])
    hearer: Name = Field(alias="to", examples=["White Rabbit"])
    form: Form


class NewNotes(Body):
    """A list that is left out stays as it is."""

    people: list[Person] = Field([], max_length=_MOST_SENT)
    terms: list[Term] = Field([], max_length=_MOST_SENT)
    address: list[Address] = Field([], max_length=_MOST_SENT)

    @model_validator(mode="before")
    @classmethod
    def _as_it_was_read(cls, given: Any) -> Any:
        """So that the answer to a GET can be edited and sent back."""
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if name not in ("in_use", "outranked")}
        return given

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        for names in (
            [person.name for person in self.people],
            [term.source for term in self.terms],
            [(pair.speaker, pair.hearer) for pair in self.address],
        ):
            for name, count in Counter(names).most_common(1):
                if count > 1:
                    raise ValueError(f"“{name if isinstance(name, str) else ' → '.join(name)}” is listed twice")
        return self

    def entries(self) -> Entries:
        return notes.entries(notes.NOTES.validate_python(self.model_dump()))


class Notes(Resource):
    people: list[Person]
    """Those who were read, the most prominent first, and then those whom you added."""
    terms: list[Term]
    address: list[Address]
    in_use: bool = Field(examples=[True])
    """False while the book's tier does not read, and so sends no notes with its pages."""
    outranked: dict[str, str] = Field(examples=[{"White Rabbit": "Herr Kaninchen"}])
    """The names and terms that a glossary has too, with its translation, which is the one that is used."""


class OutdatedPage(Resource):
    number: int
    notes: list[str] = Field(examples=[["White Rabbit"]])
    """The changed notes that its source names."""
    by_hand: bool
    price: Money
    """Of translating it again."""


class OutdatedPages(Listing[OutdatedPage]):
    model_config = Resource.model_config

    price: Money
    """Of all the `items`."""
    corrected_left_out: int
    """How many more were corrected by hand."""


class RedoMany(Body):
    pages: list[Annotated[StrictInt, Field(ge=1, lt=2**31)]] = Field(min_length=1, max_length=100_000)
    discard_corrections: StrictBool = False
    """Needed if any of them was corrected by hand."""
