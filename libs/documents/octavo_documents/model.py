"""What the rest of Octavo knows of a book's file."""

from dataclasses import dataclass, field
from typing import Any

from octavo_documents.omissions import Omission
from octavo_documents.publication import Printed

MEDIA_TYPES = {
    "epub": "application/epub+zip",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "pdf": "application/pdf",
    "txt": "text/plain; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "md": "text/markdown; charset=utf-8",
}
FORMATS = tuple(MEDIA_TYPES)
"""Any book can be written in any of these."""
OWN_FORMATS = {
    "odt": "application/vnd.oasis.opendocument.text",
    "fb2": "application/x-fictionbook+xml",
    "srt": "application/x-subrip; charset=utf-8",
    "vtt": "text/vtt; charset=utf-8",
}
"""Only a book that came in one of these can be written in it."""
MEDIA_TYPES |= OWN_FORMATS
CONVERTED = {"rtf": "docx", "doc": "docx", "mobi": "epub", "azw3": "epub"}
"""Formats that are only read, and what each becomes."""
LAYOUTS = ("original", "reflowed")
"""Of a book that came as a PDF: in its own pages, or set anew."""
NO_FONT = "no_font"
UNPLACED = "unplaced_text"
"""The code of an export that would have left out translated text. The fault is ours, not the file's."""


class Unreadable(Exception):
    """The file cannot be taken or written. The message gives the cause and the remedy; `code` is safe to log."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


def unknown_format() -> Unreadable:
    choices = ", ".join(FORMATS)
    return Unreadable("unknown_format", f"That format is not on offer. Choose one of {choices}, or the book's own.")


@dataclass(frozen=True, slots=True)
class Page:
    chapter: int
    """From 1. A page never spans two chapters."""
    segments: list[str]


@dataclass(frozen=True, slots=True)
class Cover:
    media_type: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Report:
    """How a file was read, for its owner to see before paying."""

    reader: int
    """The version of the rules."""
    words: int
    first_lines: list[str]
    encoding: str | None
    encoding_named: bool
    encoding_doubtful: bool
    include: list[str]
    left_out: list[Omission]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Report":
        known = {name: stored[name] for name in cls.__dataclass_fields__ if name != "left_out"}
        return cls(**known, left_out=[Omission(**omission) for omission in stored["left_out"]])

    @property
    def notices(self) -> list[str]:
        """A sentence for each thing that its owner should know."""
        doubt = (
            f"The file's encoding is a guess ({self.encoding}), since it names none and its bytes do not settle it. "
            "Check its first lines, and name another if they are wrong."
        )
        return [doubt] * self.encoding_doubtful + [omission.sentence for omission in self.left_out]


@dataclass(frozen=True, slots=True)
class Document:
    format: str
    title: str
    language: str
    """A BCP 47 tag: as given, else as detected or declared."""
    chapters: list[str]
    """Their titles."""
    pages: list[Page]
    cover: Cover | None = None
    report: Report | None = None


@dataclass(frozen=True, slots=True)
class Fit:
    """How a translation fitted into its PDF's own pages."""

    pages: int
    added_pages: int
    """After the last, for the text that did not fit."""
    continued_pages: list[int]
    """The PDF's pages, from 1, whose text goes on there."""
    smallest_scale: float
    """Of any text, as a share of its source's size."""
    full_size_share: float
    """Of the body text: how much is at 85% of its size or more."""


@dataclass(frozen=True, slots=True)
class Written:
    extension: str
    """Without the dot."""
    media_type: str
    left_out: list[Omission] = field(default_factory=list)
    """What its format could not carry."""
    fit: Fit | None = None
    """In the original layout."""
    printed: Printed | None = None
