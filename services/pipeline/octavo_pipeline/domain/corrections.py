"""What a person's correction makes of a page's text and doubts, and what a change of style leaves of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from octavo_segments.versions import merge_segments
from octavo_translation import typography


@dataclass(frozen=True)
class PageText:
    segments: list[str | None]
    """None where a paragraph has no translation yet."""
    hand_segments: list[int]
    """The indexes of those that a person wrote."""


def correct(stored: PageText, translation: list[str], base: list[str | None]) -> PageText | None:
    """The person made `translation` from `base`. None if that would undo a change which they have not seen."""
    merged, conflicts = merge_segments(base, translation, stored.segments)
    if conflicts:
        return None
    changed = {index for index, segment in enumerate(merged) if segment != stored.segments[index]}
    return PageText([*merged], sorted(changed.union(stored.hand_segments)))


def replace(
    stored: Mapping[int, Sequence[str | None]], changes: Iterable[tuple[int, int, str, str]]
) -> tuple[dict[int, list[str | None]], list[tuple[int, int]]]:
    """Each change is a page, an index, the old text and the new. Gives the changed pages, and where the old text was gone."""
    changed: dict[int, list[str | None]] = {}
    skipped = []
    for number, index, old, new in changes:
        segments = stored.get(number, ())
        if index < len(segments) and segments[index] == old:
            changed.setdefault(number, list(segments))[index] = new
        else:
            skipped.append((number, index))
    return changed, skipped


def dismiss(
    doubts: Sequence[dict[str, Any]], indexes: Collection[int], seen: Sequence[str], text: PageText
) -> list[dict[str, Any]]:
    """A person found these paragraphs right as they are in `seen`. That says nothing of one that has changed since."""
    numbers = {index + 1 for index in indexes if seen[index] == text.segments[index]}
    return [doubt | {"dismissed": True} if doubt["segment"] in numbers else doubt for doubt in doubts]


def flags_left(doubts: Sequence[dict[str, Any]], text: PageText) -> list[str]:
    """A correction clears the page's flags. A doubt is about one paragraph, so it stays until that one is dealt with."""
    still_open = any(not it.get("dismissed") and it["segment"] - 1 not in text.hand_segments for it in doubts)
    return ["doubtful_meaning"] if still_open else []


def typeset(text: PageText, sources: Sequence[str], language: str, style: str) -> list[str | None]:
    """A person's paragraphs stay as they are. They are read with the rest, since a quotation may run on from one."""
    present = {index: segment for index, segment in enumerate(text.segments) if segment is not None}
    styled = typography.apply([*present.values()], language, style, sources=[sources[index] for index in present])
    new = {index: it for index, it in zip(present, styled, strict=True) if index not in text.hand_segments}
    return [new.get(index, segment) for index, segment in enumerate(text.segments)]
