"""What new text must keep clear of: pictures, the edges of shapes, and the text that stays."""

from collections import deque
from itertools import pairwise

from octavo_documents.layout.geometry import Box, around
from octavo_documents.layout.showing import State

_MOST_SEGMENTS = 40
_MOST_BOXES = 4000
_WHITE = {"1", "1 1 1", "0 0 0 0"}
_CELL_POINTS = 12


class Obstacles:
    """In the page's own coordinates."""

    def __init__(self) -> None:
        self._boxes: set[Box] = set()
        self._grounds: deque[tuple[Box, str]] = deque(maxlen=300)
        """What was filled lately, and in what colour."""

    @property
    def boxes(self) -> list[Box]:
        """A map or a plot may have a hundred thousand strokes, which are then taken by the cells of a grid."""
        if len(self._boxes) <= _MOST_BOXES:
            return sorted(self._boxes)
        cells: dict[tuple[float, ...], Box] = {}
        for box in self._boxes:
            cell = tuple(edge // _CELL_POINTS for edge in box)
            cells[cell] = around([box, cells.get(cell, box)])
        return sorted(cells.values())

    def add(self, box: Box, state: State) -> None:
        box = box.within(state.clip)
        if box.width >= 0 and box.height >= 0:
            self._boxes.add(box)

    def add_picture(self, box: Box, state: State) -> None:
        self._grounds.append((box.within(state.clip), "picture"))
        self.add(box, state)

    def add_shape(self, path: list[list[tuple[float, float]]], whole: Box, operator: str, state: State) -> None:
        """Text may stand inside a shape, so only its outline is in the way."""
        shown = whole.within(state.clip)
        if min(shown.width, shown.height) < 4:
            self.add(whole, state)
        elif operator[0] in "fF" and self._blends_in(shown, state.fill):
            return
        elif max(shown.width, shown.height) < 16:
            self.add(whole, state)
        elif not state.clip.grown(1).holds(whole):  # the clipping path is then the shape that shows
            self._boxes.update(shown.edges())
        else:
            for points in path:
                closed = points + points[:1] * (operator != "S")
                edges = [Box(*start, *end).through(state.matrix) for start, end in pairwise(closed)]
                for edge in edges if len(edges) <= _MOST_SEGMENTS else [around(edges)]:
                    self.add(edge, state)

    def _blends_in(self, box: Box, fill: str) -> bool:
        """Word processors shade a cell, and then each paragraph in it again."""
        under = next(((ground, its) for ground, its in reversed(self._grounds) if ground.overlaps(box, 1)), None)
        if fill in _WHITE if under is None else under[1] == fill and under[0].grown(1).holds(box):
            return True
        self._grounds.append((box, fill))
        return False
