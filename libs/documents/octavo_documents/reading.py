"""How a file is read. An export must find the segments that its import found, so this is stored with the book.

A change that gives other segments for any file applies only `since` a new version. Books that were paid for under an
earlier version are still read by its rules.
"""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
NEWEST = 4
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
    def load(cls, notes: Path | None, only: range | None = None) -> "Reading":
        """With the scans of `only` these pages, at least. Version 1 stored nothing but its scans."""
        stored: dict[str, Any] = {}
        with notes.open("rb") if notes and notes.exists() else io.BytesIO() as file:
            for index, line in enumerate(file):
                if not index or only is None or int(line.split(b'"', 2)[1]) in only:
                    stored |= json.loads(b"{" + line[1:].replace(b"\n", b"}"))
        own = stored.pop(_KEY, {})
        scans = {int(page): scan for page, scan in stored.items()}
        if not own:
            return cls(1, scans=scans)
        return cls(**{name: own[name] for name in _STORED if name in own}, scans=scans, only=only, imported=True)

    def save(self, notes: Path) -> None:
        """One JSON object with an entry on each line, so that some can be read without the rest."""
        entries = [(_KEY, {name: getattr(self, name) for name in _STORED}), *self.scans.items()]
        notes.write_text("{" + "\n,".join(f'"{key}": {json.dumps(it)}' for key, it in entries) + "}")
