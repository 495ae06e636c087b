"""Settles the size and place of every frame on some pages, with as few runs of the typesetter as it can."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from octavo_documents.layout import fitting
from octavo_documents.layout.fitting import Step
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.runs import Run
from octavo_documents.layout.typesetter import Setting, Typesetter

Continue = Callable[[Frame], Run]
"""Notes that a frame's text goes on elsewhere, and gives the mark that says where."""


class Composer:
    """Line counts are estimated until a choice rests on them, and are then measured."""

    def __init__(self, typesetter: Typesetter, pages: Sequence[Sequence[Frame]]) -> None:
        self._typesetter, self._script = typesetter, typesetter.script
        self._pages = [fitting.groups(frames) for frames in pages]
        self._measured: dict[tuple[Frame, int, int], dict[float, float]] = {}
        self._steps: dict[int, list[Step]] = {index: [] for index in range(len(pages))}

    def _known(self, frame: Frame) -> dict[float, float]:
        return self._measured.setdefault((frame, frame.start, frame.end), {})

    def _lines(self, frame: Frame, scale: float) -> int:
        if frame.start >= frame.end and not frame.last_words:
            return 0
        if known := self._known(frame):
            nearest = min(known, key=lambda measured: abs(measured - scale))
            lines = known[nearest] * scale / nearest
        else:
            lines = (frame.end - frame.start) * self._typesetter.character_ems * frame.size * scale / frame.box.width
        return max(1, math.ceil(lines - 1e-6))

    def _settings(self) -> list[Setting]:
        groups = (
            pair for page in zip(self._pages, self._steps.values(), strict=True) for pair in zip(*page, strict=True)
        )
        return [Setting(frame, step) for group, step in groups for frame in group if self._lines(frame, step.scale)]

    def _measure(self, settings: Sequence[Setting]) -> list[Setting]:
        """Returns those that were not measured before."""
        if unknown := [it for it in settings if it.step.scale not in self._known(it.frame)]:
            for setting, lines in zip(unknown, self._typesetter.measure(unknown), strict=True):
                self._known(setting.frame)[setting.step.scale] = lines
        return unknown

    def _choose(self) -> None:
        unsettled = set(self._steps)
        while unsettled:
            for index in unsettled:
                self._steps[index] = fitting.choose(self._pages[index], cache(self._lines), self._script)
            measured = {setting.frame for setting in self._measure(self._settings())}
            unsettled = {i for i, page in enumerate(self._pages) if any(map(measured.intersection, page))}

    def _fill_last_lines(self) -> None:
        """A paragraph that goes on in another frame was cut by proportion, and so in the middle of a line."""
        waiting = [it for it in self._settings() if it.frame.runs_on and it.frame.story.kind == "body"]
        while waiting:
            frames = {it.frame for it in waiting}
            ready = [it for it in waiting if it.frame.before not in frames and it.frame.start < it.frame.end]
            waiting = [it for it in waiting if it.frame.before in frames]
            self._measure(ready)
            self._cut({it: self._lines(it.frame, it.step.scale) for it in ready}, 0)
            for frame in (frame for page in self._pages for group in page for frame in group):
                frame.end = max(frame.start, frame.end)

    def _cut(self, allowed: dict[Setting, int], spare_ems: float) -> None:
        """Ends each frame with the last word that fits in so many lines."""
        cuts = {}
        for setting, lines in allowed.items():
            frame, scale = setting.frame, setting.step.scale
            per_line = (frame.end - frame.start) / self._known(frame)[scale]
            first, last = (frame.start + int(per_line * (lines + more)) for more in (-2, 1))
            stop = frame.end if frame.last_words else len(frame.story.runs.text)
            if ends := frame.story.runs.cuts(max(frame.start, first), min(stop, last + 20)):
                cuts[setting] = ends
        for setting, places in zip(cuts, self._typesetter.lines_at_cuts(cuts) if cuts else (), strict=True):
            frame = setting.frame
            room = allowed[setting] - spare_ems * frame.size * setting.step.scale / frame.box.width
            if fits := [end for end, lines in places.items() if lines <= room]:
                frame.end = max(fits)

    def _shorten(self, group: Sequence[Frame], step: Step, continued: Continue) -> None:
        """Moves the end of the longest paragraph elsewhere, until the rest fits."""
        while True:
            short, chain = fitting.shortfall(group, step, self._lines, self._script)
            if not short or not (chain := [frame for frame in chain if frame.start < frame.end]):
                return
            frame = max(chain, key=lambda frame: self._lines(frame, step.scale) - len(frame.lines) / step.scale)
            setting, end = Setting(frame, step), frame.end
            lines = self._lines(frame, step.scale) - math.ceil(short / self._script.pitch(frame, step))
            if not frame.last_words:
                frame.last_words, frame.continued_to = continued(frame), end
            self._cut({setting: max(lines, min(len(frame.lines), self._lines(frame, step.scale) - 1), 1)}, 3.5)
            if frame.end >= end:
                frame.end = max([frame.start, *frame.story.runs.cuts(frame.start, end - 1)])
            self._measure([setting])

    def compose(self, continued: Continue) -> list[list[Setting]]:
        self._choose()
        self._fill_last_lines()
        self._choose()
        pages: list[list[Setting]] = []
        for page, steps in zip(self._pages, self._steps.values(), strict=True):
            pages.append([])
            for group, step in zip(page, steps, strict=True):
                self._shorten(group, step, continued)
                tops = fitting.tops(group, step, self._lines, self._script)
                pages[-1] += [Setting(frame, step, top) for frame, top in tops.items() if frame.runs()]
        return pages
