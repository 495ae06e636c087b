"""Frames: the rectangles that a paragraph took on a page, and how its lines were aligned in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median

from octavo_documents.layout.geometry import Box, around
from octavo_documents.layout.runs import Run
from octavo_documents.layout.stories import SourceLine, Story, extent

_USUAL_PITCH = 1.2


@dataclass(eq=False)
class Frame:
    story: Story
    lines: list[SourceLine]
    before: "Frame | None"
    """The frame that it carries on from."""
    end: int
    """Where its part of the translation ends."""
    box: Box
    """What its source took; and then, what width it may take."""
    pitch: float
    """From one baseline to the next, in ems."""
    align: str = "left"
    justified: bool = False
    indent: float = 0
    """Of its first line. Less than 0 if the others are indented instead."""
    pinned: bool = False
    """It may not make way for the text above it."""
    ceiling: float = 0
    floor: float = 0
    above: dict["Frame", float] = field(default_factory=dict)
    """The frames that push it down when they grow, and the space that each left beyond its leading, up to a line."""
    apart: bool = False
    """Its paragraph goes on further along the same line, as an entry does with its price."""
    last_words: Run | None = None
    """The mark that says where it is continued."""
    continued_to: int = 0
    """Where the part that is continued elsewhere ends."""

    @cached_property
    def size(self) -> float:
        return self.story.size

    @cached_property
    def has_tall_formula(self) -> bool:
        """Such as a fraction, which needs all of the leading that the source gave it."""
        zones = (zone for line in self.story.lines for zone in line.formulas.values())
        return any(zone.above + zone.below > 0.95 * zone.size for zone in zones)

    @property
    def ends_in_leader(self) -> bool:
        """It points to something on its line, such as the figures of its row."""
        return self.lines[-1].text.replace(" ", "").endswith("....")

    @property
    def start(self) -> int:
        return max(self.before.end, self.before.continued_to) if self.before else 0

    @property
    def runs_on(self) -> bool:
        """Whether its last line is followed by more of the same paragraph."""
        text = self.story.runs.text
        return self.end < len(text) and text[self.end] != "\n" and not self.last_words and not self.apart

    @property
    def marker(self) -> str:
        return "" if self.before else self.story.marker

    def runs(self) -> list[Run]:
        return self.story.runs.between(self.start, self.end) + ([self.last_words] if self.last_words else [])


def _follows(lines: list[SourceLine], line: SourceLine, others: Sequence[Box]) -> bool:
    """Whether one rectangle holds them all, and nothing else."""
    last, size = lines[-1], line.zone.size
    if not (0.5 * size < line.zone.baseline - last.zone.baseline < 3 * size and line.box.shares_columns(last.box)):
        return False
    boxes = [it.box for it in (*lines, line)]
    whole = around(boxes)
    inside = (other for other in others if other.overlaps(whole, 1.5))
    return all(any(other.overlaps(box, 0) for box in boxes) for other in inside)


def frames_of(story: Story, lines: list[SourceLine], others: Sequence[Box], *, from_right: bool) -> list[Frame]:
    """For a story's lines on one page. `others` is all else that is on it."""
    whole = around(line.box for line in lines)
    others = [other for other in others if other.overlaps(whole, 1.5)]
    groups: list[list[SourceLine]] = []
    for line in lines:
        if not (groups and story.kind != "label" and _follows(groups[-1], line, others)):
            others += [it.box for it in groups[-1]] if groups else []
            groups.append([])
        groups[-1].append(line)
    frames = []
    for group in groups:
        steps = [after.zone.baseline - before.zone.baseline for before, after in pairwise(group)]
        before = story.last_frame
        start = max(before.end, before.continued_to) if before else 0
        end, box = max(start, story.end_for(group[-1], start)), around(line.box for line in group)
        frame = story.last_frame = Frame(story, group, before, end, box, median(steps or [0]) / story.size)
        frame.pinned = story.kind in ("cell", "label", "head") or frame.ends_in_leader
        if before and before.lines[-1] in lines:
            before.apart = before.lines[-1].box.shares_rows(group[0].box, 0.5 * frame.size)
        _align(frame, from_right)
        frames.append(frame)
    return frames


def _align(frame: Frame, from_right: bool) -> None:
    """As far as its own lines tell. The alignment of a single line is left to its surroundings."""
    boxes, size = [line.box for line in frame.lines], frame.size
    slack = size * (0.5 if frame.lines[0].scanned else 0.25 if len(boxes) > 4 else 0.08)

    def even(edges: list[float]) -> bool:
        return sum(abs(edge - median(edges)) < slack for edge in edges) > 0.8 * len(edges)

    starts = [-box.right if from_right else box.left for box in boxes]
    ends = [-box.left if from_right else box.right for box in boxes]
    near, far = ("right", "left") if from_right else ("left", "right")
    frame.align = near if len(boxes) > 1 else ""
    if len(boxes) > 1 and not frame.marker:
        level = even(starts[1:] if len(boxes) > 2 else starts)
        level |= sum(start - min(starts) < slack for start in starts) > max(1, len(starts) / 2)
        if not level and even([box.middle for box in boxes]):
            frame.align = "center"
        elif not level and even(ends) and (len(boxes) > 2 or abs(starts[0] - starts[1]) > 4 * size):
            frame.align = far
        elif abs(indent := starts[0] - median(starts[1:])) > slack and abs(indent) < frame.box.width / 2:
            frame.indent = indent
    # Verse breaks most of its lines, and prose only a few, as after a heading that is read as part of it.
    prose = 5 * frame.story.runs.text.count("\n") <= len(frame.story.lines)
    frame.justified = frame.align == near and len(boxes) > 2 and even(ends[:-1]) and prose
    if frame.marker:
        words = frame.lines[0].words
        left, right = extent(words[min(1, len(words) - 1)])
        frame.align, frame.indent = near, starts[0] - (-right if from_right else left)


def fill_in_pitches(frames: Sequence[Frame]) -> None:
    """A single line has no pitch of its own, and takes that of its like."""
    known = [frame for frame in frames if frame.pitch]
    for frame in frames:
        if not frame.pitch:
            alike = [o.pitch for o in known if abs(o.size - frame.size) < 0.3 and o.pinned == frame.pinned]
            frame.pitch = median(alike or [_USUAL_PITCH])
