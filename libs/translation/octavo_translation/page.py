"""A page as an engine is given it."""

from dataclasses import dataclass, field
from typing import Literal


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
