"""Finds lines of print on a page that its text layer does not account for."""

from collections.abc import Iterable
from itertools import groupby

from PIL import Image, ImageChops

from octavo_documents.sources.pdf.page import Box

DPI = 72
_STRIPS = 4  # each is narrow enough that neither columns nor a slant blur its lines
_MARGIN = 0.06
_CONTRAST = [255 * (difference > 40) for difference in range(256)]
_INKED = 12  # of 255: the share of a row's pixels that are the edge of a stroke
_LINE_HEIGHTS = range(3, 22)


def unexplained_lines(page: Image.Image, scale: float, explained: Iterable[Box]) -> float:
    """About how many lines of the page's width. Print is low bands of sharp edges, with clear rows between them."""
    edges = ImageChops.difference(page, ImageChops.offset(page, 1, 0)).point(_CONTRAST)
    for left, top, right, bottom in explained:
        edges.paste(0, (int(left * scale) - 2, int(top * scale) - 2, int(right * scale) + 3, int(bottom * scale) + 3))
    margin = int(_MARGIN * page.height)
    body = edges.crop((0, margin, page.width, page.height - margin))
    rows = body.resize((_STRIPS, body.height), Image.Resampling.BOX).tobytes()
    bands = (band for strip in range(_STRIPS) for band in groupby(rows[strip::_STRIPS], key=_INKED.__le__))
    return sum(inked and len(list(band)) in _LINE_HEIGHTS for inked, band in bands) / _STRIPS
