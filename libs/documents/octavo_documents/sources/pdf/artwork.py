"""Where a page has pictures and drawings."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from octavo_documents.sources.pdf.page import Box, Line, Sheet

_NEAR, _SMALLEST, _MOST_GROUPS, _MOST_RULES = 12, 36, 200, 1000


@dataclass(slots=True)
class Artwork:
    box: Box
    """In PDF's own measures."""
    photos: int = 0
    shapes: int = 0
    """Paths that are neither a rule nor a frame, of which tables and boxes are made."""
    rules: list[Box] = field(default_factory=list)

    @property
    def area(self) -> float:
        return (self.box[2] - self.box[0]) * (self.box[3] - self.box[1])


def _objects(holder: object, matrix: pdfium.PdfMatrix, depth: int) -> Iterator[Artwork]:
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if depth
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    bounds = [ctypes.c_float() for _ in range(4)]
    for index in range(count(holder)):
        drawn = get(holder, index)
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < 8:
            raw.FPDFPageObj_GetMatrix(drawn, inner := raw.FS_MATRIX())
            yield from _objects(drawn, pdfium.PdfMatrix.from_raw(inner).multiply(matrix), depth + 1)
        elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH) and raw.FPDFPageObj_GetBounds(drawn, *bounds):
            box = matrix.on_rect(*(bound.value for bound in bounds))
            thick = min(box[2] - box[0], box[3] - box[1]) > 4
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                yield Artwork(box, photos=int(thick))
            elif thick:
                yield Artwork(box, shapes=int(raw.FPDFPath_CountSegments(drawn) not in (4, 5)))
            else:
                yield Artwork(box, rules=[box] if max(box[2] - box[0], box[3] - box[1]) > 8 else [])


def _touch(a: Box, b: Box) -> bool:
    return a[0] - _NEAR <= b[2] and b[0] - _NEAR <= a[2] and a[1] - _NEAR <= b[3] and b[1] - _NEAR <= a[3]


def artwork(page: pdfium.PdfPage) -> list[Artwork]:
    """Pictures and paths, joined where they touch."""
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    groups: list[Artwork] = []
    for piece in _objects(page.raw, pdfium.PdfMatrix(e=-left, f=-bottom), 0):
        x0, y0, x1, y1 = piece.box
        piece.box = (max(x0, 0), max(y0, 0), min(x1, width), min(y1, height))
        if not piece.photos and piece.area > 0.7 * width * height:
            continue  # a background
        for other in [group for group in groups if _touch(group.box, piece.box)]:
            groups.remove(other)
            (a0, b0, a1, b1), (x0, y0, x1, y1) = other.box, piece.box
            box = (min(a0, x0), min(b0, y0), max(a1, x1), max(b1, y1))
            rules = (other.rules + piece.rules)[:_MOST_RULES]
            piece = Artwork(box, piece.photos + other.photos, piece.shapes + other.shapes, rules)
        groups = [*groups[-_MOST_GROUPS:], piece]
    return [g for g in groups if min(g.box[2] - g.box[0], g.box[3] - g.box[1]) >= _SMALLEST]


def dots(page: pdfium.PdfPage) -> list[Box]:
    left, bottom, _, _ = page.get_bbox()
    boxes = (piece.box for piece in _objects(page.raw, pdfium.PdfMatrix(e=-left, f=-bottom), 0) if not piece.photos)
    found = [(x0, y0, x1, y1) for x0, y0, x1, y1 in boxes if 1.5 < x1 - x0 < 8 and abs(x1 - x0 - (y1 - y0)) < 0.5]
    return found if len(found) < _MOST_GROUPS else []


def add_bullets(sheet: Sheet, dots: list[Box]) -> None:
    """A browser draws a list's bullets as shapes, without which its items would be read as one paragraph."""
    for left, top, right, bottom in dots:
        for index, line in enumerate(sheet.lines):
            level = line.baseline - 0.7 * line.size < top and bottom < line.baseline + 0.5
            if level and right - left < 0.45 * line.size and 0 < line.left - right < 1.5 * line.size:
                first = line.words[0]
                bullet = replace(first, text="•", left=left, right=right, styles=frozenset(), link=None, parts=())
                sheet.lines[index] = Line([bullet, *line.words])
