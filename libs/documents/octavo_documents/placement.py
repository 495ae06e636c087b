"""Matches a book's stored segments to those of its file, read again."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from octavo_documents.inline import Segment
from octavo_documents.model import UNPLACED, Unreadable
from octavo_documents.pages import repeated_labels
from octavo_documents.passage import Passage
from octavo_segments import TAG, fault, plain, tags

StoredPages = Sequence[tuple[list[str], list[str] | None]]


@dataclass(slots=True)
class Placement:
    noticed: set[Segment] = field(default_factory=set)
    """The segments at which untranslated text starts."""
    unplaced: list[int] = field(default_factory=list)
    """For each translation that has no place, the number of its page."""
    unknown: int = 0
    """How many of the file's segments were never stored."""

    def require_whole(self) -> None:
        if self.unplaced:
            raise Unreadable(
                UNPLACED,
                f"The translation of {len(self.unplaced):,} paragraph(s), the first on page {self.unplaced[0]}, cannot be "
                "put back into the file, for a fault on our side. Nothing is lost: the XLIFF download has all of it. "
                "Try again later, and tell the operator if this stays.",
            )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text))


def assign(passages: list[Passage], pages: StoredPages) -> Placement:
    """Gives each segment the translation of the same words. Repeats of them are taken in order."""
    stored = [
        (number, source, None if translations is None else translations[index])
        for number, (sources, translations) in enumerate(pages, 1)
        for index, source in enumerate(sources)
    ]
    places = defaultdict(list)
    for index, (_, source, _) in enumerate(stored):
        places[plain(source)].append(index)
    segments = [(passage, segment, plain(segment.source)) for passage in passages for segment in passage.segments]
    # A new release of a parsing library may give other spaces or punctuation.
    read = {text for _, _, text in segments}
    respelled = {_letters(text): text for text in places if text not in read}
    repeats, taken, placed = repeated_labels(passages), Counter[str](), set()
    placement, marked_pages, cursor = Placement(), set(), 0
    for passage, segment, text in segments:
        text = text if text in places else respelled.get(_letters(text), text)
        if not (found := places.get(text)):
            placement.unknown += 1
            placement.noticed.add(segment)
            continue
        if segment in repeats:
            index = found[min(bisect_left(found, cursor), len(found) - 1)]
        else:
            index = found[min(taken[text], len(found) - 1)]
            taken[text] += 1
            cursor = index + 1
        if passage.label and stored[index][2] is None:
            index = next((i for i in found if stored[i][2] is not None), index)
        placed.add(index)
        number, source, translation = stored[index]
        if translation is not None:
            segment.translation = _fitted(segment.source, source, translation)
        elif not passage.label and not passage.heading and number not in marked_pages:
            marked_pages.add(number)
            placement.noticed.add(segment)
    placement.unplaced = [page for i, (page, _, done) in enumerate(stored) if done is not None and i not in placed]
    return placement


def _fitted(source: str, stored_source: str, translation: str) -> str:
    if translation == stored_source:
        return source
    if fault(source, translation) is None:
        return translation
    # The words are the same but the markup is now seen differently: keep the words, and every mark after them.
    return TAG.sub("", translation) + "".join(tags(source))
