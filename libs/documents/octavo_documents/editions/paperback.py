"""The measures of a paperback's page, and the printers' rules behind them. All are in inches."""

from dataclasses import asdict, dataclass
from typing import Self

from octavo_documents.publication import TRIMS

FINE_PPI = 300
FEWEST_PAGES, MOST_PAGES = 24, 828
"""What KDP binds."""
_KDP_GUTTERS = {150: 0.375, 300: 0.5, 500: 0.625, 700: 0.75, MOST_PAGES: 0.875}
_PAGE_THICKNESS = {"white": 0.002252, "cream": 0.0025}
"""KDP's papers. IngramSpark's cover template gives the figure for its own."""


def gutter_inches(pages: int) -> float:
    """A quarter of an inch over KDP's least, which is also over IngramSpark's half inch."""
    return 0.25 + next((least for most, least in _KDP_GUTTERS.items() if pages <= most), _KDP_GUTTERS[MOST_PAGES])


def spine_inches(pages: int) -> dict[str, float]:
    return {paper: round(pages * thickness, 3) for paper, thickness in _PAGE_THICKNESS.items()}


@dataclass(frozen=True, slots=True)
class Format:
    width: float
    height: float
    gutter: float
    outside: float
    top: float
    bottom: float
    """These two hold the running head and the page number, which IngramSpark also wants half an inch from the edge."""
    type_points: float

    @classmethod
    def of(cls, trim: str, gutter: float) -> Self:
        width, height = TRIMS[trim]
        outside, ends = 0.58 + 0.17 * (width - 5) + 0.1 * max(0, width - 6.2), max(0.9, 0.1 * height)
        type_points = 10.5 if width < 5.4 else 11 if width < 6.5 else 12
        return cls(width, height, gutter, outside, ends, ends, type_points)

    @classmethod
    def estimated(cls, trim: str, characters: int) -> Self:
        format = cls.of(trim, gutter_inches(0))
        width, height = format.room_points
        on_a_page = width * height / (0.66 * format.type_points**2)
        return cls.of(trim, gutter_inches(round(characters / on_a_page)))

    @property
    def room_points(self) -> tuple[float, float]:
        return 72 * (self.width - self.gutter - self.outside), 72 * (self.height - self.top - self.bottom)

    @property
    def head_characters(self) -> int:
        return int(self.room_points[0] / (0.52 * self.type_points))

    def described(self) -> dict[str, object]:
        return {"format": asdict(self)}
