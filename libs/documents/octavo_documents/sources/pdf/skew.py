"""Straightens a scan, since OCR runs slanting lines into each other."""

import numpy
from PIL import Image

_DEGREES = numpy.arange(-5, 5.1, 0.2)
NOTICEABLE_DEGREES = 0.5
_REDUCTION = 3


def slant(image: Image.Image, reduction: int = _REDUCTION, stride: int = 1) -> float:
    """The angle at which the ink falls most sharply into rows, judged by every `stride`th column."""
    grey = numpy.asarray(image.convert("L").reduce(reduction))[:, ::stride]
    down, across = numpy.nonzero(grey < 0.7 * numpy.median(grey))
    if not len(down):
        return 0

    def sharpness(degrees: float) -> float:
        rows = numpy.rint(down - across * (stride * numpy.tan(numpy.radians(degrees)))).astype(int)
        return float(numpy.square(numpy.diff(numpy.bincount(rows - rows.min()))).sum())

    best = float(max(_DEGREES, key=sharpness))
    return best if sharpness(best) > 1.5 * sharpness(0) else 0


def straightened(image: Image.Image) -> Image.Image:
    """Two facing pages may each slant their own way."""
    width, height = image.size
    parts = [(0, 0, width, height)]
    if width > height > _REDUCTION:
        halves = [(0, 0, width // 2, height), (width // 2, 0, width, height)]
        left, right = (slant(image.crop(half)) for half in halves)
        parts = halves if abs(left - right) >= NOTICEABLE_DEGREES else parts
    result = image.convert("L")
    for box in parts:
        part = result.crop(box)
        if abs(degrees := slant(part)) >= NOTICEABLE_DEGREES:
            result.paste(part.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255), box)
    return result
