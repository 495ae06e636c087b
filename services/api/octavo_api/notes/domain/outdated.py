"""Which translated pages were made with notes that a person has changed since."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from octavo_translation.glossary import Glossary
from octavo_translation.notes import Entries

Entry = dict[str, Any] | None


@dataclass(frozen=True)
class Change:
    """One or more saves of the notes, between which no page moved on."""

    replaced: Mapping[str, Entry]
    """The entries as they were before. None stands for one that was added."""
    turns: Mapping[str, int]
    """For each page that was translated or begun by then, the turn of that work."""
    time: datetime


@dataclass(frozen=True)
class Translated:
    number: int
    turn: int
    source: Sequence[str]
    corrected_at: datetime | None = None
    """A person who corrects a page after a note has changed is taken to have seen to it."""


def label(key: str) -> str:
    return " → ".join(key.split("\t")[1:])


class Outdated:
    """Made once for a book. A page then costs the same whatever the number of notes."""

    def __init__(self, changes: Sequence[Change], now: Entries, glossary: Mapping[str, str]) -> None:
        """`changes` come oldest first."""
        self._changes, self._now, self._glossary = changes, now, glossary
        self._keys_of: dict[str, set[str]] = {}
        self._pairs_of: dict[str, list[tuple[str, str]]] = {}
        keys = {key for change in changes for key in change.replaced}
        for key in sorted(keys):
            if key.startswith("address\t"):
                speaker, hearer = (f"people\t{name}" for name in key.split("\t")[1:])
                self._pairs_of.setdefault(speaker, []).append((hearer, key))
                keys |= {speaker, hearer}
        for key in keys:
            if not key.startswith("address\t"):
                entries = [now.get(key), *(change.replaced.get(key) for change in changes)]
                for name in (label(key), *(alias for it in entries if it for alias in it.get("aliases", ()))):
                    self._keys_of.setdefault(name, set()).add(key)
        self._names = Glossary(dict.fromkeys(self._keys_of, ""))

    def notes(self, page: Translated) -> list[str]:
        """The changed notes that the page names. A form of address touches a page that names both people."""
        if not (missed := self._missed(page)):
            return []
        named = {key for name in self._names.on_page(page.source) for key in self._keys_of[name]}
        named |= {key for speaker in named for hearer, key in self._pairs_of.get(speaker, ()) if hearer in named}
        differing = set()
        for key in named:
            sent = next((it.replaced[key] for it in missed if key in it.replaced), self._now.get(key))
            if self._as_used(key, sent) != self._as_used(key, self._now.get(key)):
                differing.add(label(key))
        return sorted(differing)

    def _missed(self, page: Translated) -> list[Change]:
        unseen = (it for it in self._changes if page.corrected_at is None or page.corrected_at < it.time)
        return [it for it in unseen if it.turns.get(str(page.number), -1) >= page.turn]

    def _as_used(self, key: str, entry: Entry) -> Entry:
        """A spelling that a glossary outranks never reached a page."""
        if label(key) not in self._glossary:
            return entry
        return entry | {"translation": None} if entry and key.startswith("people\t") else None
