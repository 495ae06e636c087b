"""A book's pages as a grid of bounded size. In a long book a cell stands for several, and shows the most pressing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_PRESSING_FIRST = ("failed", "processing", "flagged", "pending", "translated", "excluded")


@dataclass(frozen=True)
class Cell:
    first_page: int
    last_page: int
    look: str
    page: int
    """The first of its pages that has this look."""


def cells(runs: Iterable[tuple[int, int, str]], most: int) -> list[Cell]:
    """`runs` are the first page, the last page and the look of each run, in order and with no gaps."""
    looks = [look for first, last, look in runs for _ in range(first, last + 1)]
    size = max(1, math.ceil(len(looks) / most))
    found = []
    for start in range(0, len(looks), size):
        group = looks[start : start + size]
        look = min(group, key=_MOST_PRESSING_FIRST.index)
        found.append(Cell(start + 1, start + len(group), look, start + 1 + group.index(look)))
    return found
