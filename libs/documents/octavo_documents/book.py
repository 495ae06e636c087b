"""The one interface that every format stands behind."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

from octavo_documents.languages import Languages
from octavo_documents.passage import Passage

if TYPE_CHECKING:
    from octavo_documents.flow import Block

APPARATUS = "Title and contents"


def chapter_level(heading_levels: Iterable[int]) -> int:
    """Headings down to this level start chapters. A lone top heading is the book's title."""
    levels = sorted(heading_levels)
    return levels[1] if len(levels) > 1 else 1


class Book(ABC):
    """A parsed file. Its passages write their translations straight into it."""

    format: str
    passages: list[Passage]
    """In reading order, with the title and the contents last."""
    title: str | None = None
    author: str | None = None
    declared_language: str | None = None
    languages: Languages
    """Set before any passage is written."""

    def cover(self) -> bytes | None:
        return None

    @abstractmethod
    def save(self, out: BinaryIO) -> None:
        """In its own format."""

    @abstractmethod
    def blocks(self) -> list["Block"]:
        """What it now says, for setting in another format."""

    def rehearse(self) -> None:
        """Does the work of `save`, only to see that it can."""
        self.save(io.BytesIO())
