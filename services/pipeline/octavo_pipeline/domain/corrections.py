"""What a person's correction makes of a page's text."""

from dataclasses import dataclass

from octavo_segments.versions import merge_segments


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
