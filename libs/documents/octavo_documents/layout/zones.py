"""The parts of a page whose text is to be erased."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from octavo_documents.layout.geometry import IDENTITY, Box, Matrix, reading_matrix


@dataclass(slots=True)
class Drawing:
    """Glyphs and rules that were lifted off the page, to be drawn elsewhere. In the page's own coordinates."""

    matrix: Matrix = IDENTITY
    """From those to its zone's."""
    content: list[str] = field(default_factory=list)
    fonts: dict[str, bytes] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Zone:
    """A line of text, or an inline formula."""

    way: int
    left: float
    right: float
    baseline: float
    size: float
    above: float
    below: float
    """How far from the baseline its glyphs may stand."""
    drawing: Drawing | None = None
    """Where what is erased is collected, if it is a formula."""
    underlines: list[Box] = field(default_factory=list)
    bulleted: bool = False


class Zones:
    def __init__(self, page: Box, zones: Iterable[Zone]) -> None:
        self.matrices: list[Matrix] = [reading_matrix(page, way) for way in range(4)]
        self._by_way: dict[int, list[Zone]] = defaultdict(list)
        for zone in sorted(zones, key=lambda zone: zone.baseline):
            self._by_way[zone.way].append(zone)
            if zone.drawing:
                zone.drawing = Drawing(self.matrices[zone.way])  # it may have been lifted ahead of its page
        self._baselines = {way: [zone.baseline for zone in zones] for way, zones in self._by_way.items()}
        self._reach = max((max(z.above, z.below) for zones in self._by_way.values() for z in zones), default=0)

    def _near(self, way: int, y: float, reach: float) -> list[Zone]:
        baselines = self._baselines.get(way, [])
        near = self._by_way.get(way, [])[bisect_left(baselines, y - reach) : bisect_right(baselines, y + reach)]
        return sorted(
            near, key=lambda zone: (zone.drawing is None, abs(y + 1 - zone.baseline))
        )  # a formula lies within its line

    def of_text(self, way: int, x: float, baseline: float, size: float) -> list[Zone]:
        """Those that glyphs on this baseline may be in. A drop cap stands lower than the line that it starts."""
        return [
            zone
            for zone in self._near(way, baseline, max(self._reach, size))
            if -zone.above <= baseline - zone.baseline <= zone.below
            or (size > 1.8 * zone.size and 0 < baseline - zone.baseline < 0.8 * size and abs(x - zone.left) < zone.size)
        ]

    def of_rule(self, rule: Box) -> tuple[Zone, Box] | None:
        """The zone that it underlines, or whose fraction bar it is, and the rule as seen from there."""
        for way in self._by_way:
            box = rule.through(self.matrices[way])
            for zone in self._near(way, box.top, self._reach + 3) if box.height < 1.6 and box.width > 2 else ():
                # TeX draws an underscore as a rule, just above the baseline.
                highest, lowest = (
                    (-zone.above - 0.3 * zone.size, zone.below) if zone.drawing else (-0.5, 0.27 * zone.size)
                )
                inside = zone.left - 2 <= box.left and box.right <= zone.right + 0.35 * zone.size
                if inside and highest <= (box.top + box.bottom) / 2 - zone.baseline <= lowest:
                    return zone, box
        return None

    def has_bullet(self, shape: Box) -> bool:
        """Whether this is what was read as a list item's bullet, which is set again as a character."""
        for way in self._by_way if max(shape.width, shape.height) < 9 else ():
            box = shape.through(self.matrices[way])
            for zone in self._near(way, box.bottom, self._reach):
                if zone.bulleted and abs(box.left - zone.left) < 1 and 0 < zone.baseline - box.top < 0.8 * zone.size:
                    return True
        return False
