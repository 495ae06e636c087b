"""On a scan the old words are part of the picture, so they are covered in the colour of the paper around them."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy
import pypdfium2 as pdfium
from numpy.typing import NDArray
from PIL import Image, ImageStat

from octavo_documents.layout.geometry import Box, then
from octavo_documents.layout.stories import SourceLine
from octavo_documents.sources.pdf.scans import rendered
from octavo_documents.sources.pdf.skew import NOTICEABLE_DEGREES, slant

_DPI = 100
_LONGEST_SIDE_PIXELS = 2000
_CONTRAST = 60
_BOLD = 1.25
"""Times the width of the page's usual stroke."""
_CELL_PIXELS = 4
_REACH_EMS = (0.7, 0.35)
"""How far a patch may grow along its line, and across it: too little to take in a line of figures that stays."""
Pixels = NDArray[numpy.int16]
"""Band by band, since numpy is slow along an axis as short as a pixel's."""


def _distance(pixels: Pixels, colour: Pixels) -> Pixels:
    red, green, blue = (numpy.abs(band - level) for band, level in zip(pixels, colour, strict=True))
    apart: Pixels = red + green + blue
    return apart


def _middle(pixels: Pixels) -> Pixels:
    """The median of each band."""
    return numpy.sort(pixels)[:, pixels.shape[1] // 2]


def _stroke(pixels: Pixels, paper: Pixels, ink: Pixels) -> float:
    """How many pixels wide the letters' strokes are: all the ink, over the number of times that a row enters it."""
    inked = numpy.minimum(_distance(pixels, paper) / max(1, int(_distance(ink, paper))), 1)
    dark = inked > 0.35
    return float(inked.sum() / max(1, numpy.count_nonzero(dark[:, 1:] > dark[:, :-1])))


class Scan:
    """A page's pixels, as the reader of its text sees them."""

    def __init__(self, page: pdfium.PdfPage, way: int, file: Path, *, straighten: bool) -> None:
        """The pixels wait in `file`, since a part's would take more memory than all else."""
        size, turn = page.get_size(), page.get_rotation() - 90 * way
        image = (
            rendered(page, min(_DPI, 72 * _LONGEST_SIDE_PIXELS / max(size))).convert("RGB").rotate(turn, expand=True)
        )
        width = size[turn // 90 % 2]
        page.close()
        degrees = slant(image, 1, stride=4) if straighten else 0
        degrees *= abs(degrees) >= NOTICEABLE_DEGREES
        image = image.rotate(degrees, Image.Resampling.BILINEAR, fillcolor="white")
        self._file, self._shape, self._scale = file, (image.height, image.width, 3), image.width / width
        file.write_bytes(image.tobytes())
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        x, y = width / 2, image.height / self._scale / 2
        self.matrix = then((1, 0, 0, 1, -x, -y), (cos, -sin, sin, cos, x, y))
        """From the page to the picture that OCR read, which was straightened."""

    @cached_property
    def _pixels(self) -> NDArray[numpy.uint8]:
        pixels = numpy.fromfile(self._file, numpy.uint8).reshape(self._shape)
        self._file.unlink()
        return pixels

    def _area(self, box: Box) -> NDArray[numpy.uint8]:
        left, top, right, bottom = (max(0, round(edge * self._scale)) for edge in box)
        return self._pixels[top : bottom + 1, left : right + 1]

    def _past_ink(self, box: Box, paper: Pixels, size: float) -> Box:
        """A scanner's own OCR may place words a little off. So an edge that cuts ink moves out, if paper is near."""
        for side, outwards in enumerate((-1, -1, 1, 1)):
            strip = list(box)
            strip[(side + 2) % 4], strip[side] = box[side], box[side] + outwards * size * _REACH_EMS[side % 2]
            inked = _distance(self._bands(Box(*strip)), paper) > 3 * _CONTRAST
            clear = numpy.flatnonzero(inked.sum(axis=side % 2)[::outwards] == 0)
            if len(clear) and clear[0]:
                box = box._replace(**{box._fields[side]: box[side] + outwards * (clear[0] + 0.5) / self._scale})
        return box

    def _bands(self, box: Box) -> Pixels:
        return self._area(box).transpose(2, 0, 1).astype(numpy.int16, order="C")

    def cover(self, lines: Sequence[SourceLine]) -> Iterator[tuple[Box, tuple[float, ...]]]:
        """Each line's patch and its colour. The line's words are given the colour and weight of their ink."""
        patches = []
        for line in lines:
            zone = line.zone
            baselines = [word.baseline for word in line.words]
            box = Box(zone.left, min(baselines) - 0.85 * zone.size, zone.right, max(baselines) + 0.25 * zone.size)
            box = (line.printed or box).grown(0.12 * zone.size)
            area = self._bands(box)
            if not (pixels := area.reshape(3, -1)).size:
                continue
            contrast = _distance(pixels, _middle(pixels))
            low, high = numpy.sort(contrast)[[len(contrast) // 2, len(contrast) * 98 // 100]]
            paper, ink = (_middle(pixels.compress(it, axis=1)) for it in (contrast <= low, contrast >= high))
            if numpy.ptp(ink) < 40 and ink.sum() < paper.sum():
                ink = numpy.zeros_like(ink)  # thin black strokes come out grey
            patches.append((line, box, paper, ink, _stroke(area, paper, ink) / zone.size))
        usual = numpy.median([stroke for *_, stroke in patches] or [0])
        for line, box, paper, ink, stroke in patches:
            for word in line.words:
                word.face = word.face._replace(
                    colour="#" + bytes(map(int, ink)).hex(), bold=bool(stroke > _BOLD * usual)
                )
            box = self._past_ink(box, paper, line.zone.size)
            self._area(box)[:] = paper
            yield box, tuple(paper / 255)

    def obstacles(self) -> Iterator[Box]:
        """The ink that is left, in strips."""
        grey = Image.fromarray(self._pixels).convert("L", (1 / 3, 1 / 3, 1 / 3, 0))
        paper = ImageStat.Stat(grey).median[0]
        ink = grey.point([_CELL_PIXELS**2 * (abs(level - paper) > _CONTRAST) for level in range(256)])
        cells = numpy.asarray(ink.reduce(_CELL_PIXELS)) > 2  # the mean is how many of a cell's pixels have ink
        unit = _CELL_PIXELS / self._scale
        edges = numpy.argwhere(numpy.diff(cells, prepend=False, append=False)).tolist()
        for (row, start), (_, end) in zip(edges[::2], edges[1::2], strict=True):
            if end - start > 1 or cells[max(0, row - 2) : row + 3, start].sum() > 1:  # not a speck
                yield Box(start * unit, row * unit, end * unit, (row + 1) * unit)
