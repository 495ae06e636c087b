"""How longer text is made to fit: first free space, then tighter leading, then smaller type."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from octavo_documents.layout.frames import Frame
from octavo_documents.layout.stories import ASCENT

SCALES = (1.0, 0.97, 0.94, 0.91, 0.88, 0.855, 0.82, 0.79, 0.76, 0.73, 0.7, 0.63, 0.56, 0.5, 0.43, 0.36, 0.3, 0.25)
"""Of the source's size."""
_FLOOR, _LARGE_POINTS = 0.7, 14
"""Only type that stays so large goes below the floor."""
_SQUEEZES = (0, 0.25, 0.5, 0.75, 1)
_TIGHTEST_SOURCE = 1.05
_FOLLOWS_LINES = 2.5
_MAIN_SHARE = 0.15


class Step(NamedTuple):
    scale: float
    squeeze: float
    """From 0, for the source's leading, to 1, for the tightest."""

    @property
    def spacing(self) -> float:
        """How much is kept of the space between paragraphs."""
        return self.scale * (1 - self.squeeze / 3)


STEPS = [Step(scale, squeeze) for scale in SCALES for squeeze in _SQUEEZES]
Lines = Callable[[Frame, float], int]
"""How many lines a frame's text takes at a scale."""


@dataclass(frozen=True, slots=True)
class Script:
    """What the target language's letters need, in ems."""

    height: float = 1
    tightest: float = 1.15
    """From one baseline to the next."""

    def pitch(self, frame: Frame, step: Step) -> float:
        loosest = max(frame.pitch, self.tightest if self.height > 1 else _TIGHTEST_SOURCE)
        ems = loosest - step.squeeze * (not frame.has_tall_formula) * max(0, loosest - self.tightest)
        return ems * frame.size * step.scale

    def line(self, frame: Frame, step: Step) -> float:
        return self.height * frame.size * step.scale

    def block(self, frame: Frame, step: Step, lines: int) -> float:
        return (lines - 1) * self.pitch(frame, step) + self.line(frame, step) if lines else 0

    def gap(self, upper: Frame, lower: Frame, step: Step) -> float:
        """The least between two frames: the new leading, and some of what the source had beyond its own."""
        return max(0, self.pitch(upper, step) - self.line(upper, step) + lower.above[upper] * step.spacing)


def groups(frames: Sequence[Frame]) -> list[list[Frame]]:
    """Frames that push each other, each group from the top."""
    group_of: dict[Frame, set[Frame]] = {}
    for frame in frames:
        joined = {frame}.union(*(group_of[other] for other in frame.above))
        group_of |= dict.fromkeys(joined, joined)
    found: dict[int, list[Frame]] = {}
    for frame in frames:
        found.setdefault(id(group_of[frame]), []).append(frame)
    return list(found.values())


def shortfall(group: Sequence[Frame], step: Step, lines: Lines, script: Script) -> tuple[float, list[Frame]]:
    """By how much the group is too long, and the frames, one under the other, that make it so."""
    ends: dict[Frame, float] = {}
    leadings: dict[Frame, float] = {}
    pushed_by: dict[Frame, Frame] = {}
    spacing = step.spacing
    for frame in group:
        top = frame.ceiling
        for other, space in frame.above.items():
            if (push := ends[other] + max(0, leadings[other] + space * spacing)) > top:
                top, pushed_by[frame] = push, other
        pitch, line, count = script.pitch(frame, step), script.line(frame, step), lines(frame, step.scale)
        ends[frame], leadings[frame] = top + ((count - 1) * pitch + line if count else 0), pitch - line
    chain = [worst := max(group, key=lambda frame: ends[frame] - frame.floor)]
    while chain[-1] in pushed_by:
        chain.append(pushed_by[chain[-1]])
    return max(0, ends[worst] - worst.floor - 0.05), chain[::-1]


def tops(group: Sequence[Frame], step: Step, lines: Lines, script: Script) -> dict[Frame, float]:
    """Each frame as near to its source's place as the others allow."""
    heights = {frame: script.block(frame, step, lines(frame, step.scale)) for frame in group}
    latest = {frame: frame.floor - heights[frame] for frame in group}
    for frame in reversed(group):
        for other in frame.above:
            latest[other] = min(latest[other], latest[frame] - script.gap(other, frame, step) - heights[other])
    placed: dict[Frame, float] = {}
    for frame in group:
        wanted = frame.box.top + ASCENT * (frame.size - script.line(frame, step))
        earliest = max([frame.ceiling, *(placed[o] + heights[o] + script.gap(o, frame, step) for o in frame.above)])
        close = any(frame.box.top - other.box.bottom < 1.5 * frame.size for other in frame.above)
        if close and wanted - earliest < _FOLLOWS_LINES * frame.pitch * frame.size and step != STEPS[0]:
            wanted = earliest  # a stray blank line would look like a break in the text
        placed[frame] = max(earliest, min(wanted, latest[frame]))
    return placed


def _main_size(group: Sequence[Frame]) -> float:
    sizes: Counter[float] = Counter()
    for frame in group:
        sizes[round(frame.size * 2)] += len(frame.lines)
    return sizes.most_common(1)[0][0]


def choose(page: Sequence[Sequence[Frame]], lines: Lines, script: Script) -> list[Step]:
    """A step for each group. Text of one kind and size gets the same scale all over the page.

    Only a small group that needs more goes further alone, so that one tight caption does not shrink a whole page.
    """

    def first_fit(group: Sequence[Frame], least: Step) -> Step:
        def fits(step: Step) -> bool:
            return not shortfall(group, step, lines, script)[0]

        lowest = min(_FLOOR, _LARGE_POINTS / min(frame.size for frame in group))
        if least.scale >= lowest and fits(least):
            return least
        allowed = [scale for scale in SCALES if scale >= lowest]
        scales = [scale for scale in allowed if scale <= least.scale] or allowed[-1:]
        scale = scales[bisect_left(scales, True, hi=len(scales) - 1, key=lambda scale: fits(Step(scale, 1)))]
        return Step(
            scale, _SQUEEZES[bisect_left(_SQUEEZES, True, hi=len(_SQUEEZES) - 1, key=lambda it: fits(Step(scale, it)))]
        )

    own = [first_fit(group, STEPS[0]) for group in page]
    kinds = [(group[0].story.table, group[0].story.kind in ("label", "head"), _main_size(group)) for group in page]
    weights = [sum(frame.box.width * len(frame.lines) for frame in group) for group in page]
    shared: dict[object, Step] = {}
    for kind in set(kinds):
        alike = [(step, weight) for step, weight, its in zip(own, weights, kinds, strict=True) if its == kind]
        alike.sort(key=lambda pair: STEPS.index(pair[0]))
        spared = _MAIN_SHARE * sum(weight for _, weight in alike)
        while len(alike) > 1 and (spared := spared - alike[-1][1]) > 0 and alike[-1][0].scale < 0.85:
            alike.pop()
        shared[kind] = alike[-1][0]
    chosen = zip(page, own, map(shared.__getitem__, kinds), strict=True)
    return [step if step == least else first_fit(group, least) for group, step, least in chosen]
