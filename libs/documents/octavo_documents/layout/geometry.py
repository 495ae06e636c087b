"""Boxes and matrices. Text is laid out in points from the top left corner of the page, as that text is read."""

from collections.abc import Iterable
from typing import NamedTuple

Matrix = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def shares_columns(self, other: "Box", slack: float = 0.5) -> bool:
        return self.left + slack < other.right and other.left + slack < self.right

    def shares_rows(self, other: "Box", slack: float = 0.5) -> bool:
        return self.top + slack < other.bottom and other.top + slack < self.bottom

    def overlaps(self, other: "Box", slack: float = 0.5) -> bool:
        return self.shares_rows(other, slack) and self.shares_columns(other, slack)

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def within(self, other: "Box") -> "Box":
        return Box(max(self[0], other[0]), max(self[1], other[1]), min(self[2], other[2]), min(self[3], other[3]))

    def holds(self, other: "Box") -> bool:
        return self[0] <= other[0] and self[1] <= other[1] and self[2] >= other[2] and self[3] >= other[3]

    def edges(self) -> list["Box"]:
        left, top, right, bottom = self
        return [
            self._replace(right=left),
            self._replace(bottom=top),
            self._replace(left=right),
            self._replace(top=bottom),
        ]

    def through(self, matrix: Matrix) -> "Box":
        a, b, c, d, e, f = matrix
        left, top, right, bottom = self
        xs, ys = (a * left, a * right), (b * left, b * right)
        us, vs = (c * top, c * bottom), (d * top, d * bottom)
        return Box(min(xs) + min(us) + e, min(ys) + min(vs) + f, max(xs) + max(us) + e, max(ys) + max(vs) + f)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def then(first: Matrix, second: Matrix) -> Matrix:
    a, b, c, d, e, f = first
    g, h, i, j, k, m = second
    return a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f = matrix
    det = a * d - b * c
    return d / det, -b / det, -c / det, a / det, (c * f - d * e) / det, (b * e - a * f) / det


def reading_matrix(page: Box, way: int) -> Matrix:
    """From the page's own coordinates to those of a reader of text that is turned by so many quarters."""
    x0, y0, x1, y1 = page
    turns: list[Matrix] = [
        (1, 0, 0, -1, -x0, y1),
        (0, 1, 1, 0, -y0, -x0),
        (-1, 0, 0, 1, x1, -y0),
        (0, -1, -1, 0, y1, x1),
    ]
    return turns[way]


def operands(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.5f}" for number in numbers)
