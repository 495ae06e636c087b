"""The operators that show text: where their glyphs land, and the same operators without some of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pikepdf

from octavo_documents.layout.geometry import IDENTITY, Box, Matrix, inverse, operands, then
from octavo_documents.layout.widths import Widths
from octavo_documents.layout.zones import Drawing, Zone, Zones

INVISIBLE = 3
_SLACK_EMS = 0.3


@dataclass(slots=True)
class State:
    """The part of PDF's graphics state that says where things are drawn."""

    clip: Box
    matrix: Matrix = IDENTITY
    font: Widths | None = None
    size: float = 0
    letter_spacing: float = 0
    word_spacing: float = 0
    stretch: float = 1
    leading: float = 0
    rise: float = 0
    mode: int = 0
    line_width: float = 1
    fill: str = "0"
    """The operands that chose its colour."""


class Shown:
    """One operator's strings, and the numbers that move the pen between them. Distances are in text space."""

    def __init__(self, items: list[Any], state: State, font: Widths, text_matrix: Matrix) -> None:
        self._state, self._font = state, font
        self._items = [float(item) if isinstance(item, int | Decimal) else bytes(item) for item in items]
        self._matrix = then(text_matrix, state.matrix)
        self.advance = sum(map(self._width, self._items))
        self.kept: list[tuple[float, float]] = [(0, self.advance)]
        """Where the glyphs that are left start and end."""

    def _width(self, item: bytes | float) -> float:
        state, font = self._state, self._font
        if isinstance(item, float):
            return -item / 1000 * state.size * state.stretch
        codes = font.codes(item)
        spacing = len(codes) * state.letter_spacing + (font.code_bytes == 1) * item.count(32) * state.word_spacing
        return (sum(map(font.ems.__getitem__, codes)) * state.size + spacing) * state.stretch

    def _move(self, distance: float) -> float:
        return round(-1000 * distance / (self._state.size * self._state.stretch or 1), 3)

    def _glyphs(self) -> Iterator[tuple[bytes, float, float]]:
        """Each with where it starts and ends. Letter spacing is left out, since it may be the gap to the next column."""
        at, step = 0.0, self._font.code_bytes
        for item in self._items:
            for glyph in [item] if isinstance(item, float) else (item[i : i + step] for i in range(0, len(item), step)):
                start, at = at, at + self._width(glyph)
                if isinstance(glyph, bytes):
                    yield glyph, start, at - self._state.letter_spacing * self._state.stretch

    def boxes(self) -> list[Box]:
        """Of what is left to see, in the page's own coordinates."""
        state = self._state
        if not self.kept or state.mode == INVISIBLE:
            return []
        if all(isinstance(item, float) or self._font.is_blank(item) for item in self._items):
            return []
        low, high = state.rise - 0.15 * state.size, state.rise + 0.7 * state.size
        return [Box(start, low, end, high).through(self._matrix) for start, end in self.kept]

    def erased(self) -> list[Any]:
        """Operands for `TJ` that show nothing, and leave the pen where it would have been."""
        self.kept = []
        return [self._move(self.advance)]

    def without(self, zones: Zones) -> list[Any] | None:
        """Operands for `TJ` that leave out the glyphs in these zones, or None if there are none."""
        sign = math.copysign(1, self._state.size)
        turns = math.atan2(sign * self._matrix[1], sign * self._matrix[0]) / (math.pi / 2)
        if abs(turns - round(turns)) >= 0.2:
            self.kept = []  # a slanting watermark lies behind the text, and takes no room
            return None
        way = round(turns) % 4
        a, _, _, d, x, y = then(self._matrix, zones.matrices[way])
        if not (near := zones.of_text(way, x, y + d * self._state.rise, abs(d * self._state.size))):
            return None

        def zone_at(distance: float) -> Zone | None:
            for zone in near:
                slack = 0.1 if zone.drawing else _SLACK_EMS * zone.size
                if zone.left - slack <= x + a * distance <= zone.right + slack:
                    return zone
            return None

        if not self._font.known:  # its string may start with spaces
            return self.erased() if zone_at(0) or zone_at(self.advance / 2) else None
        if not near[0].drawing and zone_at(0) is zone_at(self.advance) is not None:
            return self.erased()
        return self._some([(glyph, start, end, zone_at((start + end) / 2)) for glyph, start, end in self._glyphs()])

    def _some(self, glyphs: list[tuple[bytes, float, float, Zone | None]]) -> list[Any] | None:
        items: list[Any] = []
        pen, self.kept = 0.0, []
        for glyph, start, end, zone in glyphs:
            if zone and zone.drawing:
                self._lift(glyph, start, zone.drawing)
            elif not zone and not self._font.is_blank(glyph):
                joined = self.kept and abs(start - self.kept[-1][1]) < abs(self._state.size)
                self.kept.append((self.kept.pop()[0] if joined else start, end))
            if not zone:
                items += [self._move(start - pen)] * (start != pen) + [pikepdf.String(glyph)]
                pen = start + self._width(glyph)
        return [*items, self._move(self.advance - pen)] if any(glyph[3] for glyph in glyphs) else None

    def _lift(self, glyph: bytes, start: float, drawing: Drawing) -> None:
        state, name = self._state, f"/F{len(drawing.fonts)}"
        name = next((known for known, font in drawing.fonts.items() if font == self._font.copy), name)
        drawing.fonts[name] = self._font.copy
        matrix = then((state.stretch, 0, 0, 1, start, state.rise), self._matrix)
        drawing.content.append(f"BT {name} {state.size:.4f} Tf {operands(matrix)} Tm <{glyph.hex()}> Tj ET")


def lift_rule(zone: Zone, box: Box, zones: Zones) -> None:
    if zone.drawing:
        left, low, right, high = box.through(inverse(zones.matrices[zone.way]))
        zone.drawing.content.append(f"{operands((left, low, right - left, high - low))} re f")
    else:
        zone.underlines.append(box)
