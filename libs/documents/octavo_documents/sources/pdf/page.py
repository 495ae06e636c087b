"""What is on a page. Measures are in points, from the top left corner as the text is read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""
UNLIKE_SIZES = 2.5
"""The ratio from which two pieces of text are a title and small print."""
_DECIMAL = re.compile(r"\d+[.,]\d")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Face(NamedTuple):
    """How a word is printed."""

    way: int = 0
    colour: str = "#000000"
    family: str = "serif"
    bold: bool = False
    scanned: bool = False
    """Whether what shows of it is part of a picture."""


@dataclass(eq=False, slots=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    spaced: bool = True
    """Whether a space comes before it."""
    styles: frozenset[str] = frozenset()
    link: str | None = None
    face: Face = Face()  # noqa: RUF009
    page: int = 0
    parts: "Sequence[Word]" = ()
    """Of an inline formula."""

    def __reduce__(self) -> tuple[type["Word"], tuple[object, ...]]:
        """Three times as fast as pickle's own way with slots."""
        return Word, _FIELDS(self)


_FIELDS = attrgetter(*Word.__match_args__)


class Line:
    """Words that follow each other closely on one baseline; or several such runs side by side, its `cells`."""

    __slots__ = ("baseline", "cells", "left", "right", "size", "text", "words")

    def __init__(self, words: list[Word], cells: "list[Line] | None" = None) -> None:
        self.words, self.cells = words, cells or [self]
        self.left, self.right = min(word.left for word in words), max(word.right for word in words)
        self.size = commonest((word.size, len(word.text)) for word in words)
        self.baseline = next(word.baseline for word in words if word.size == self.size)
        self.text = "".join(" " * word.spaced + word.text for word in words).strip()

    @property
    def letters(self) -> int:
        return sum(map(str.isalpha, self.text))

    def all(self, style: str) -> bool:
        return all(style in word.styles for word in self.words if word.text[0].isalpha())


@dataclass(slots=True)
class Figure:
    left: float
    right: float
    baseline: float
    crop: Box
    """Where it is on the page as shown."""
    labels: list[Line] = field(default_factory=list)
    formula: str = ""
    """Its text, if it is a displayed formula."""


Table = list[list[list[Line]]]
"""Rows of cells of lines."""


@dataclass(slots=True)
class Grid:
    """A table whose rules say where its cells are."""

    left: float
    right: float
    baseline: float
    table: Table


@dataclass(slots=True)
class Sheet:
    number: int
    """From 0."""
    height: float
    lines: list[Line]
    figures: list[Figure]
    asides: list[Line] = field(default_factory=list)
    """Text that runs another way than the rest."""
    grids: list[Grid] = field(default_factory=list)
    scanned: bool = False
    left_out: list[tuple[str, str]] = field(default_factory=list)
    """The kind and the text of each omission."""
    letters: int = 0
    """How many the page has, as counted before any rule about its layout."""
    heads: list[Line] = field(default_factory=list)
    """Its running heads and feet, once they are taken out of its lines."""

    def every_line(self) -> list[Line]:
        cells = [line for grid in self.grids for row in grid.table for cell in row for line in cell]
        return [*self.lines, *self.asides, *cells, *(line for figure in self.figures for line in figure.labels)]


def commonest(weighted: Iterable[tuple[float, int]]) -> float:
    weights: dict[float, int] = {}
    for value, weight in weighted:
        weights[value] = weights.get(value, 0) + weight
    return max(weights, key=weights.__getitem__, default=0.0)


def runs_right_to_left(text: str) -> bool:
    return not text.isascii() and len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) / 2


def stacked(gap: float, rise: float, smaller_size: float) -> bool:
    """Whether two pieces of text are one above the other. Beside a large title, a line's step is a small rise."""
    return gap < -smaller_size and abs(rise) > 0.9 * smaller_size


def gathered(words: Iterable[Word], rules: Sequence[Box] = (), *, strictly: bool = False) -> list[Line]:
    """Words, in the order that they were drawn, as lines that stop at any wide gap and at upright rules.

    `strictly`, they also stop at a rule in a narrow gap, at words above, below or of a very different size,
    and where a leader ends in figures.
    """
    runs: list[list[Word]] = []
    left = right = baseline = size = 0.0
    for word in words:
        run = runs[-1] if runs else []
        gap = max(word.left - right, left - word.right)
        ruled = gap > (0.1 if strictly else 0.4) * size and any(
            right < x0 and x1 < word.left and y0 < baseline < y1 for x0, y0, x1, y1 in rules
        )
        if len(run) == 1 and _is_drop_cap(run[0], word):
            cap = run.pop()
            word.text = cap.text + " " * (cap.text in "AIO" and word.left - cap.right > word.size * 0.6) + word.text
            word.left = left = cap.left
            right, baseline, size = word.right, word.baseline, word.size
        elif (
            not run
            or ruled
            or abs(word.baseline - baseline) > 0.6 * max(size, word.size)
            or gap > 1.6 * max(size, word.size)
            or (strictly and (_leads_to_figure(run, word) or _stands_apart(word, gap, baseline, size)))
        ):
            runs.append(run := [])
            word.spaced = True
            left, right, baseline, size = word.left, word.right, word.baseline, word.size
        elif word.text == run[-1].text and abs(word.left - run[-1].left) < 1:
            continue  # drawn twice, to look bold
        run.append(word)
        left, right = min(left, word.left), max(right, word.right)
        if word.size > size:
            baseline, size = word.baseline, word.size
    return [_with_shifts(Line(_unspread(run))) for run in runs]


def _stands_apart(word: Word, gap: float, baseline: float, size: float) -> bool:
    small, large = sorted((size, word.size))
    return (large > UNLIKE_SIZES * small and gap > 1.6 * small) or stacked(gap, word.baseline - baseline, small)


def _leads_to_figure(run: list[Word], word: Word) -> bool:
    """A page's number stays with its entry."""
    return bool(_DECIMAL.match(word.text)) and "".join(it.text for it in run[-5:]).endswith(".....")


def _unspread(words: list[Word]) -> list[Word]:
    """In a heading with its l e t t e r s spread out, only the wider gaps are spaces."""
    letters = sum(len(word.text) == 1 and word.text.lower() != word.text.upper() and word.spaced for word in words)
    if letters < 4 or letters < 0.6 * len(words):
        return words
    gaps = [after.left - before.right for before, after in pairwise(words)]
    if (usual := median(gaps)) < 0.6 * words[0].size:
        for word, gap in zip(words[1:], gaps, strict=True):
            word.spaced &= gap > usual + 0.17 * word.size
    return words


def _is_drop_cap(cap: Word, word: Word) -> bool:
    large = cap.size > 1.8 * word.size and len(cap.text) <= 2 and cap.text[-1].isupper()
    return large and -2 < word.left - cap.right < 2 * word.size and -cap.size < word.baseline - cap.baseline < 2


def shifted(word: Word, baseline: float, size: float) -> set[str]:
    """Its style, if it is raised or lowered in such a line."""
    rise = (baseline - word.baseline) / size if word.size < 0.88 * size else 0
    return {"sup"} if rise > 0.2 else {"sub"} if rise < -0.05 else set()


def _with_shifts(line: Line) -> Line:
    for word in line.words:
        if shift := shifted(word, line.baseline, line.size):
            word.styles |= shift
    return line
