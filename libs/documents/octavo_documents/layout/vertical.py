"""A page whose lines run downwards, as Japanese may. Its translation runs across the block that they filled."""

from collections.abc import Sequence

from octavo_documents.layout.geometry import Box, around
from octavo_documents.layout.stories import ASCENT, SourceLine
from octavo_documents.layout.zones import Zone

_PITCH_EMS = 1.4


def lay_across(lines: Sequence[SourceLine], page_width: float) -> None:
    """Gives each line, in reading order, a row of the block in place of its column."""
    for line in lines:
        zone, half = line.zone, line.zone.size / 2
        line.printed = box = Box(
            page_width - zone.baseline - half, zone.left, page_width - zone.baseline + half, zone.right
        )
        upright = Zone(0, box.left, box.right, box.bottom, zone.size, box.height + zone.size, 3 * half)
        sideways = Zone(3, zone.left, zone.right, zone.baseline, zone.size, half, half)
        line.erased = [upright, sideways]
    block = around(line.printed for line in lines if line.printed)
    squeeze, top = min(1, block.height / sum(_PITCH_EMS * line.zone.size for line in lines)), block.top
    # A page with few lines still has the width of a full one, less its margins.
    left = min(block.left, page_width - block.right)
    for line in lines:
        size = line.zone.size
        line.zone = Zone(0, left, max(block.right, page_width - left), top + ASCENT * size, size, 0, 0)
        top += _PITCH_EMS * size * squeeze
