"""A page as an engine is given it."""

from dataclasses import dataclass, field
from typing import Literal

from octavo_translation.notes import Address, Person

Step = Literal["read", "translate", "edit", "check"]
STEPS: tuple[Step, ...] = ("read", "translate", "edit", "check")


@dataclass(frozen=True)
class PageInput:
    source_language: str
    target_language: str
    segments: list[str]
    title: str | None = None
    chapter: str | None = None
    before: str | None = None
    """The source text that leads up to the page. Being source, it makes no page wait for another."""
    glossary: dict[str, str] = field(default_factory=dict)
    style: str | None = None
    formality: Literal["formal", "informal"] | None = None
    note: str | None = None
    """What the user asks of a page that is done again."""
    task: Step = "translate"
    draft: list[str] | None = None
    """The translation to edit or to check."""
    from_notes: bool = False
    """Whether the book was read first, so that the fields below say what is known."""
    people: list[Person] = field(default_factory=list)
    main_people: int = 0
    """So many first people go with every page of the book, and belong in the part of a prompt that can be cached."""
    address: list[Address] = field(default_factory=list)
    story: str | None = None
    """What has happened before this part of the book."""
