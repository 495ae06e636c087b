"""What the rest of Octavo knows of a book's file."""

from dataclasses import dataclass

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
class Document:
    format: str
    title: str
    language: str
    """A BCP 47 tag: as given, else as detected or declared."""
    chapters: list[str]
    """Their titles."""
    pages: list[Page]
    cover: Cover | None = None


@dataclass(frozen=True, slots=True)
class Written:
    extension: str
    """Without the dot."""
    media_type: str
