"""Which edits of an XLIFF file are stored, and which are skipped because the book has changed since its export."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from octavo_api.pages.domain import corrections
from octavo_translation.xliff import BadXliff, Edit, stamp


@dataclass
class PagePlan:
    translation: list[str] | None = None
    """None if the page stays as it is."""
    changed: int = 0
    unchanged: int = 0
    """Edits that the page has already."""
    skipped: list[int] = field(default_factory=list)


def plan(
    number: int,
    source: list[str],
    present: Sequence[str | None],
    hand_segments: Collection[int],
    edits: Mapping[int, Edit],
    *,
    overwrite: bool,
) -> PagePlan:
    if max(edits) >= len(source):
        raise not_in_book(number)
    result, merged = PagePlan(), list(present)
    for index, edit in edits.items():
        stored = present[index]
        # With no stamp it was exported untranslated, or a tool has dropped that. It may then replace a machine's text.
        changed_since = edit.stamp != stamp(stored or "") if edit.stamp else index in hand_segments
        if edit.target == stored:
            result.unchanged += 1
        elif changed_since and not overwrite:
            result.skipped.append(index)
        else:
            merged[index] = edit.target
            result.changed += 1
    if result.changed:
        result.translation = [segment for segment in merged if segment is not None]
        if len(result.translation) < len(source):
            raise BadXliff(f"Page {number} is translated only in part. Fill in all its targets, or edit none.")
        if fault := corrections.fault(number, source, result.translation):
            raise BadCorrection(fault)
    return result


class BadCorrection(ValueError):
    pass


def not_in_book(number: int) -> BadXliff:
    return BadXliff(f"Page {number} is not as in this book. Export it again, and edit that file.")
