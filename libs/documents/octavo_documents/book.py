"""The one interface that every format stands behind."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, BinaryIO

from octavo_documents.languages import Languages
from octavo_documents.markup import Element
from octavo_documents.omissions import Finding
from octavo_documents.passage import Passage
from octavo_documents.publication import Details
from octavo_documents.reading import Reading
from octavo_documents.text_encoding import Encoding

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
    reading: Reading
    passages: list[Passage]
    """In reading order, with the title and the contents last."""
    title: str | None = None
    author: str | None = None
    declared_language: str | None = None
    encoding: Encoding | None = None
    """Of a file that is text."""
    source: bytes | None = None
    """What was read, if that is not the uploaded file itself."""
    left_out: Sequence[Finding] = ()
    """What the reader knows that it has not read."""
    letters: int | None = None
    """How many its pages show, in a format that has no markup to count them in."""
    has_side_text = False
    """Whether it may have text, such as comments, for which other formats have no place."""
    keeps_file = True
    """Whether a download in its own format is its file with the text changed. If not, it is set anew."""
    roles: Mapping[str, str] = {}
    """Of the pages of its front matter, by their names."""
    languages: Languages
    """Set by `set_languages`, before any passage is written."""

    def set_languages(self, languages: Languages) -> None:
        self.languages = languages

    def cover(self) -> bytes | None:
        return None

    def details(self) -> Details:
        """What it now says of itself, but for its title."""
        return Details(author=" ".join((self.author or "").split()))

    @abstractmethod
    def save(self, out: BinaryIO) -> None:
        """In its own format."""

    @abstractmethod
    def blocks(self) -> list["Block"]:
        """What it now says, for setting in another format."""

    def rehearse(self) -> bytes:
        """Does the work of `save`, only to see that it can and what it would write."""
        self.save(out := io.BytesIO())
        return out.getvalue()

    def rendered(self) -> Element | None:
        """What it now shows, as HTML, in a format whose file also holds syntax."""
        return None

    def kept_texts(self) -> dict[str, str]:
        """The kind of omission for each text that is kept on purpose, where only styles say so. Empty if it is none."""
        return {}
