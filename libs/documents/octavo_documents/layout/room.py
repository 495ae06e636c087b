"""The free space around each frame. No two frames are given the same space, unless one pushes the other."""

from collections.abc import Sequence

from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box, around

_WIDE_EMS = 12


def make_room(frames: list[Frame], obstacles: Sequence[Box], margins: Box, page: Box, *, from_right: bool) -> None:
    """Sorts the frames from the top, and settles each one's alignment, width, ceiling and floor."""
    frames.sort(key=lambda frame: frame.box.top)
    sources = {frame: frame.box for frame in frames}
    # What lies under the old words is their background.
    in_the_way = {
        frame: [box for box in obstacles if not box.overlaps(frame.box, 0.2 * frame.size)] for frame in frames
    }
    for frame in frames:
        others = [_with_share(other, frame) for other in frames if other is not frame]
        limit = around([margins, frame.box])
        in_the_way[frame] += [edge for picture in obstacles if picture.holds(frame.box) for edge in picture.edges()]
        _widen(frame, sources, in_the_way[frame], others, limit.within(page), from_right)
    for index, frame in enumerate(frames):
        fixed = [
            sources[other]._replace(left=other.box.left, right=other.box.right)
            for other in frames
            if other is not frame and (other.pinned or frame.pinned)
        ]
        stacked = (o for o in frames[:index] if not o.pinned and not frame.pinned and o.box.shares_columns(frame.box))
        _bound(frame, list(stacked), in_the_way[frame], fixed, max(margins.bottom, frame.box.bottom), page)


def _with_share(other: Frame, frame: Frame) -> Box:
    """Running heads at the two ends of a line share the space between them, and so do the ends of one entry."""
    box = other.box
    if other.before is frame and frame.apart and box.left > frame.box.right:
        return box._replace(left=max(box.left - box.width, (box.left + frame.box.right) / 2))
    if other.story.kind == frame.story.kind == "head" and not other.align:
        return box._replace(left=min(box.left, (box.left + frame.box.right) / 2)) if box.left > frame.box.right else box
    return box


def _column(frame: Frame, sources: dict[Frame, Box], fixed: list[Box]) -> Frame | None:
    """The nearest paragraph above or below whose width it shares."""
    box, slack = sources[frame], frame.size
    rules = [it for it in fixed if it.height < slack and it.left < box.left + slack and it.right > box.right]

    def ruled_off(column: Box) -> bool:
        """As by the edge of a box that spans several columns."""
        top, bottom = min(box.bottom, column.bottom), max(box.top, column.top)
        return any(top < it.top < bottom and it.width > 1.5 * column.width for it in rules)

    wide = [
        other
        for other, its in sources.items()
        if other is not frame
        and len(other.lines) > 1
        and other.story.kind == "body"
        and other.align != "center"
        and "\n" not in other.story.runs.text
        and its.width > _WIDE_EMS * other.size
        and its.left - 3 * slack < box.left
        and box.right < its.right + (slack if other.justified else 4 * slack)
        and not ruled_off(its)
    ]
    return min(
        wide,
        key=lambda other: (
            max(sources[other].top - box.bottom, box.top - sources[other].bottom) + 60 * (len(other.lines) < 3)
        ),
        default=None,
    )


def _widen(
    frame: Frame, sources: dict[Frame, Box], fixed: list[Box], others: list[Box], limit: Box, from_right: bool
) -> None:
    box, size, kind = frame.box, frame.size, frame.story.kind
    titular = len(frame.lines) == 1 and box.left - limit.left > 3 * size and abs(box.middle - limit.middle) < 0.3 * size
    column = _column(frame, sources, fixed) if kind in ("body", "heading") and not titular else None
    edges = around([sources[column], box]) if column else limit
    beside = [(other, 0.3 * size) for other in fixed if other.shares_rows(box, 0.15 * size)]
    beside += [(other, 0.8 * size) for other in others if other.shares_rows(box, 0.15 * size)]
    left = max([edges.left, *(o.right + gap for o, gap in beside if o.right <= box.left + 1)])
    right = min([edges.right, *(o.left - gap for o, gap in beside if o.left >= box.right - 1)])
    left, right = min(left, box.left), max(right, box.right)
    if len(frame.lines) == 1 and (left > edges.left + size or right < edges.right - size):
        # It belongs with what is beside it, as an entry does with its page number.
        frame.pinned |= any(o.height < 2 * size and o.shares_columns(edges) for o, _ in beside)
    first = frame.lines[0].box
    # So does a paragraph with a sign, such as a box to tick, before its first line.
    signs = (o for o in fixed if o.height < 2 * size and 0 < o.width < 4 * size and o.shares_rows(first, 0.15 * size))
    frame.pinned |= any(
        0 <= (o.left - first.right if from_right else first.left - o.right) < 1.5 * size and o.height > 2 for o in signs
    )
    near = "right" if from_right else "left"
    if not frame.align:
        frame.align = _alignment(frame, sources, Box(left, 0, right, 0), edges, near)
        if kind == "cell":
            frame.align = _with_room(frame.align, box.left - left, right - box.right, box.width)
    if column and frame.align == near and len(frame.lines) < 3 and kind == "body":
        full = len(frame.lines) == 1 or frame.lines[0].box.width + abs(frame.indent) > edges.width - 3 * size
        frame.justified = column.justified and full and "\n" not in frame.story.runs.text
        inset = right - box.right if from_right else box.left - left
        if len(frame.lines) == 1 and not frame.marker and 0.5 * size < inset < 3 * size:
            frame.indent, frame.box = inset, box._replace(left=left, right=right)
            return
    if frame.align == "center":
        spare = min(box.left - left, right - box.right)
        frame.box = box._replace(left=box.left - spare, right=box.right + spare)
    elif len(frame.lines) < 3 or (
        not frame.justified
        and (column or "\n" in frame.story.runs.text or box.width < _WIDE_EMS * size or kind != "body")
    ):
        frame.box = box._replace(right=right) if frame.align == "left" else box._replace(left=left)


def _alignment(frame: Frame, sources: dict[Frame, Box], free: Box, edges: Box, near: str) -> str:
    """Of a single line."""
    box, size = frame.box, frame.size
    if frame.ends_in_leader:
        return near
    if frame.story.kind == "cell":
        cells = [its for o, its in sources.items() if o.story.table == frame.story.table and its.shares_columns(box)]
        votes = {
            "left": sum(abs(its.left - box.left) < 1 for its in cells),
            "right": sum(abs(its.right - box.right) < 1 for its in cells),
            "center": sum(abs(its.middle - box.middle) < 1 for its in cells),
        }
        if max(votes.values()) > 1:
            return max(votes, key=lambda side: (votes[side], side == near))
    for space in (edges, free):
        before, after = box.left - space.left, space.right - box.right
        if min(before, after) > (0.3 if frame.pinned else 1) * size and abs(before - after) < 1.2 * size:
            return "center"
    before, after = box.left - edges.left, edges.right - box.right
    if min(before, after) < size and max(before, after) > 4 * size:
        return "left" if before < after else "right"
    return "center" if frame.story.kind == "label" and box.left - free.left > size else near


def _with_room(align: str, before: float, after: float, width: float) -> str:
    """A cell's alignment is a guess. One that leaves it no room to grow gives way to one that does."""
    room = {"left": after, "right": before, "center": 2 * min(before, after)}
    best = max(room, key=room.__getitem__)
    return best if room[align] < min(0.4 * width, room[best] / 2) else align


def _bound(frame: Frame, stacked: list[Frame], fixed: list[Box], texts: list[Box], lowest: float, page: Box) -> None:
    """`texts` are the frames that neither push it nor give way to it."""
    box, size = frame.box, frame.size
    middle = (box.top + box.bottom) / 2
    ceiling, floor = page.top, min(page.bottom, max(lowest, box.bottom + 0.3 * size))
    for other, is_text in [*((it, False) for it in fixed), *((it, True) for it in texts)]:
        if not other.shares_columns(box):
            continue
        if (other.top + other.bottom) / 2 > middle:
            gap = other.top - box.bottom
            floor = min(floor, other.top - (min(gap / 2, 0.3 * size) if is_text else min(gap / 3, 0.4 * size)))
        elif not (is_text and any(it.box.top > other.top and it.box.shares_columns(other) for it in stacked)):
            gap = box.top - other.bottom
            ceiling = max(
                ceiling, box.top - min(gap / 2, 0.25 * size) if is_text else other.bottom + min(gap / 3, size)
            )
    frame.above = {
        other: min(box.top - other.box.bottom - (other.pitch - 1) * other.size, 1.2 * size)
        for other in stacked
        if other.box.bottom > ceiling - size and other.floor > box.top - 0.3 * size
    }
    rises = bool(frame.above) or (frame.story.kind == "cell" and box.top - ceiling < 2 * size)
    frame.ceiling = min(box.top, ceiling if rises else max(ceiling, box.top - 0.25 * size))
    frame.floor = max(box.bottom, floor)
    for upper in stacked:
        if upper not in frame.above and upper.floor > frame.ceiling:
            upper.floor = frame.ceiling = min(upper.floor, box.top)
