"""The names that a correction changed."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from octavo_api.pages.domain import differences

_MOST_WORDS, _LONGEST = 3, 60
_EDGES = re.compile(r"^\W+|[\s.,;:!?…\"“”„«»)]+$")


class Rename(NamedTuple):
    old: str
    new: str
    known: bool
    """The glossary or the notes have the old spelling. Otherwise only its capitals suggest a name."""


class _Change(NamedTuple):
    start: int
    end: int
    new_start: int
    new_end: int


def renames(before: str, after: str, spellings: Collection[str]) -> list[Rename]:
    """In plain text. Known spellings come first, and are all there is to go by in a script without capitals."""
    changes = list(_changes(before, after))
    found = []
    for spelling in sorted((it for it in spellings if it and it in before), key=len, reverse=True):
        for hit in re.finditer(re.escape(spelling), before):
            within = [it for it in changes if it.start < hit.end() and it.end > hit.start()]
            if within and hit.start() <= within[0].start and within[-1].end <= hit.end():
                first, last = within[0], within[-1]
                new = after[first.new_start - (first.start - hit.start()) : last.new_end + hit.end() - last.end]
                if _is_short(new) and (_is_capitalised(new) or not _is_capitalised(spelling)):
                    found.append(Rename(spelling, new.strip(), known=True))
                changes = [it for it in changes if it not in within]
    for it in changes:
        old, new = _EDGES.sub("", before[it.start : it.end]), _EDGES.sub("", after[it.new_start : it.new_end])
        if old != new and all(_is_short(text) and _is_capitalised(text) for text in (old, new)) and len(old) > 1:
            found.append(Rename(old, new, known=False))
    return list(dict.fromkeys(found))


def _changes(before: str, after: str) -> Iterator[_Change]:
    old = new = old_start = new_start = 0
    for run in [*differences.words(before, after), differences.Run("kept", "")]:
        if run.change == "kept" and (old, new) != (old_start, new_start):
            yield _Change(old_start, old, new_start, new)
        old += len(run.text) * (run.change != "added")
        new += len(run.text) * (run.change != "removed")
        if run.change == "kept":
            old_start, new_start = old, new


def _is_short(text: str) -> bool:
    return 0 < len(text.split()) <= _MOST_WORDS and len(text) <= _LONGEST


def _is_capitalised(text: str) -> bool:
    words = text.split()
    return words[0][0].isupper() and words[-1][0].isupper()
