"""How a file is read. An export must find the segments that its import found, so this is stored with the book.

A change that gives other segments for any file applies only `since` a new version. Books that were paid for under an
earlier version are still read by its rules.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

NEWEST = 2


@dataclass(slots=True)
class Reading:
    version: int = NEWEST
    scans: dict[int, Any] = field(default_factory=dict)
    """What OCR read, by page."""

    def since(self, version: int) -> bool:
        return self.version >= version

    def candidates(self) -> list["Reading"]:
        """This one, and then every other version: an import that was taken over may have left the wrong number."""
        versions = sorted(range(1, NEWEST + 1), key=lambda version: version != self.version)
        return [replace(self, version=version) for version in versions]

    @classmethod
    def load(cls, notes: Path | None) -> "Reading":
        """Version 1 stored nothing but its scans."""
        stored = json.loads(notes.read_bytes() or "{}") if notes and notes.exists() else {}
        own = stored.pop("reading", {})
        return cls(own.get("version", 1), {int(page): scan for page, scan in stored.items()})

    def save(self, notes: Path) -> None:
        notes.write_text(json.dumps({"reading": {"version": self.version}, **self.scans}))
