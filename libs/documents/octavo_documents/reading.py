"""How a file is read. An export must find the segments that its import found, so this is stored with the book.

A change that gives other segments for any file applies only `since` a new version. Books that were paid for under an
earlier version are still read by its rules.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
NEWEST = 2
_STORED = ("version", "encoding", "include", "converted", "sheets", "survey")
_KEY = "-1"
"""Where those are stored. The first release, which may be rolled back to, takes every key for a page's number."""


class OcrNeeded(Exception):
    def __init__(self, pages: int) -> None:
        self.pages = pages


@dataclass(slots=True)
class Reading:
    version: int = NEWEST
    encoding: str | None = None
    """Of a text file: if its uploader named one."""
    include: list[str] = field(default_factory=list)
    """Kinds of text to translate that are otherwise left alone."""
    converted: str | None = None
    """What a converter made of the file, in base 64. Another release of it would make something else."""
    scans: dict[int, Any] = field(default_factory=dict)
    """What OCR read, by page."""
    sheets: list[int] = field(default_factory=list)
    """Of a PDF: its page, from 0, on which each of the book's starts."""
    survey: dict[str, Any] = field(default_factory=dict)
    """Of a PDF: what was decided from all of its pages, so that a few of them read the same on their own."""
    only: range | None = None
    """The pages of a PDF to read, if not all."""
    most_new_scans: int | None = None
    """With more pages than this for OCR, reading stops with `OcrNeeded`."""
    imported: bool = False
    """Whether this is the record of a finished import, to which nothing may be added."""

    def since(self, version: int) -> bool:
        return self.version >= version

    def candidates(self) -> list["Reading"]:
        """This one, and then every other version: an import that was taken over may have left the wrong number."""
        versions = sorted(range(1, NEWEST + 1), key=lambda version: version != self.version)
        return [replace(self, version=version, survey={}) for version in versions]

    def surveyed(self, name: str, decide: Callable[[], T]) -> T:
        """Decides when the whole book is read, and looks that up when only some pages are. The value must be JSON."""
        if self.only is None or name not in self.survey:
            self.survey[name] = decide()
        value: T = self.survey[name]
        return value

    def includes(self, kind: str) -> bool:
        return kind in self.include

    @classmethod
    def load(cls, notes: Path | None) -> "Reading":
        """Version 1 stored nothing but its scans."""
        stored = json.loads(notes.read_bytes() or "{}") if notes and notes.exists() else {}
        own = stored.pop(_KEY, {})
        scans = {int(page): scan for page, scan in stored.items()}
        return (
            cls(**{n: own[n] for n in _STORED if n in own}, scans=scans, imported=True) if own else cls(1, scans=scans)
        )

    def save(self, notes: Path) -> None:
        notes.write_text(json.dumps({_KEY: {name: getattr(self, name) for name in _STORED}, **self.scans}))
