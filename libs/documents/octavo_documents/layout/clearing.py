"""Clears a page of its translated words, and finds the frames for the new ones."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from octavo_documents.layout.canvas import Canvas
from octavo_documents.layout.erasing import Eraser, Fonts
from octavo_documents.layout.frames import Frame, fill_in_pitches, frames_of
from octavo_documents.layout.geometry import Box, Matrix, around, inverse, operands, reading_matrix, then
from octavo_documents.layout.parts import Part
from octavo_documents.layout.room import make_room
from octavo_documents.layout.source import Source
from octavo_documents.layout.stories import SourceLine, Story
from octavo_documents.layout.vertical import lay_across
from octavo_documents.layout.zones import Zones

if TYPE_CHECKING:
    from octavo_documents.layout.covering import Scan

_USUAL_MARGIN = 0.1
Shape = tuple[int, int, int]


@dataclass(slots=True)
class Layer:
    """The text of one page that runs one way."""

    number: int
    """Of the page, from 0."""
    box: Box
    matrix: Matrix
    """From the page's own coordinates to the layer's."""
    frames: list[Frame]


def _bottom_margin(ends: Collection[float], height: float) -> float:
    """Where several pages' text ends, or the lowest does. A book with no full page does not show its margin."""
    lowest = heapq.nlargest(max(3, len(ends) // 10), ends)
    if len(lowest) > 2 and lowest[-1] > 0.7 * height and lowest[-2] - lowest[-1] < 6:
        return lowest[-2]
    return lowest[0] if lowest and lowest[0] > 0.8 * height else (1 - _USUAL_MARGIN) * height


class Clearer:
    def __init__(self, source: Source, *, from_right: bool) -> None:
        self._source, self._from_right = source, from_right
        self._scans: dict[tuple[int, int], Scan] = {}
        self.stories: dict[int, list[Story]] = defaultdict(list)
        """By the pages that they are on."""
        self._lowest: dict[tuple[Shape, int], dict[int, float]] = defaultdict(dict)
        """How far down the body text goes, on each page of a size."""

    def take(self, part: Part) -> None:
        self._boxes = part.boxes
        self._scans |= part.scans
        part.scans.clear()  # so that each is freed once it is used
        self._fonts: Fonts = {}
        for story in part.stories:
            for number in dict.fromkeys(line.page for line in story.lines):
                self.stories[number].append(story)
        self._lift_ahead(part)
        for number in part.numbers:
            for story in self.stories.get(number, ()):
                if story.kind == "body" and not story.lines[0].vertical:
                    last = [line for line in story.lines if line.page == number][-1]
                    lowest = self._lowest[self._shape(number), last.zone.way]
                    lowest[number] = max(lowest.get(number, 0), last.box.bottom)

    def _lift_ahead(self, part: Part) -> None:
        """The translation may have a formula on one of these pages that the source has on a later one."""
        for number in sorted(part.boxes.keys() - part.numbers):
            lines = (line for story in self.stories[number] for line in story.lines if line.page == number)
            if formulas := [zone for line in lines for zone in line.formulas.values()]:
                box, _ = part.boxes[number]
                eraser = Eraser(self._source, Zones(box, formulas), self._fonts, hidden_too=False)
                eraser.read(self._source.page(number), box)

    def _shape(self, number: int) -> Shape:
        box, turns = self._boxes[number]
        return round(box.width / 10), round(box.height / 10), turns

    def clear(self, page: Canvas, number: int) -> list[Layer]:
        stories, (box, _) = self.stories.pop(number, []), self._boxes[number]
        if vertical := [line for story in stories for line in story.lines if line.page == number and line.vertical]:
            lay_across(vertical, box.width)
        ways: dict[int, dict[Story, list[SourceLine]]] = defaultdict(lambda: defaultdict(list))
        for story in stories:
            for line in (line for line in story.lines if line.page == number):
                ways[line.zone.way][story].append(line)
        lines = [line for on_way in ways.values() for its in on_way.values() for line in its]
        zones = Zones(box, (zone for line in lines for zone in line.erased or (line.zone, *line.formulas.values())))
        eraser = Eraser(self._source, zones, self._fonts, hidden_too=any(line.scanned for line in lines))
        page.start(*eraser.erase(self._source.page(number), box))
        layers: list[Layer] = []
        taken = {line: line.box.through(inverse(zones.matrices[line.zone.way])) for line in lines}
        for way in sorted(ways, key=lambda way: len(ways[way])):
            matrix = reading_matrix(box, way)
            layer = Layer(number, box.through(matrix), matrix, [])
            scanned = [line for line in lines if line.scanned and line.zone.way == way]
            ink = self._cover(page, layer, way, scanned) if scanned else []
            obstacles = ink + [it.through(matrix) for it in eraser.obstacles.boxes]
            obstacles += [its.through(matrix) for line, its in taken.items() if line.zone.way != way]
            for earlier in layers:
                rooms = (frame.box._replace(top=frame.ceiling, bottom=frame.floor) for frame in earlier.frames)
                obstacles += [room.through(then(inverse(earlier.matrix), matrix)) for room in rooms]
            self._frame(layer, way, ways[way], obstacles)
            layers.append(layer)
        return layers

    def _cover(self, page: Canvas, layer: Layer, way: int, lines: Sequence[SourceLine]) -> list[Box]:
        scan = self._scans.pop((layer.number, way))
        layer.matrix = then(layer.matrix, scan.matrix)
        patches = (
            f"{operands(colour)} rg {operands((box.left, box.top, box.width, box.height))} re f"
            for box, colour in scan.cover(lines)
        )
        page.paint(inverse(layer.matrix), "\n".join(patches).encode())
        return list(scan.obstacles())

    def _frame(self, layer: Layer, way: int, stories: dict[Story, list[SourceLine]], obstacles: list[Box]) -> None:
        boxes = {story: [line.box for line in lines] for story, lines in stories.items()}
        for story, lines in stories.items():
            others = obstacles + [box for other, its in boxes.items() if other is not story for box in its]
            layer.frames += frames_of(story, lines, others, from_right=self._from_right)
        fill_in_pitches(layer.frames)
        text, page = around(frame.box for frame in layer.frames), layer.box
        side = min(text.left, page.width - text.right)
        bottom = _bottom_margin(self._lowest[self._shape(layer.number), way].values(), page.height)
        full = text.width > 0.6 * page.width
        side = min(side, 1.5 * _USUAL_MARGIN * page.width)
        margins = Box(text.left, 0, text.right, bottom) if full else Box(side, 0, page.width - side, bottom)
        make_room(layer.frames, obstacles, margins, page, from_right=self._from_right)
