"""Text may be drawn outside the area that shows, as in a figure cropped from another page."""

import ctypes
from collections.abc import Iterator

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from octavo_documents.sources.pdf.page import Box

_MOST_POINTS = 50


def clipped_text(page: pdfium.PdfPage) -> dict[bytes, list[Box]]:
    """For each text object that is clipped, the boxes within all of which it shows, in PDF's own measures."""
    return dict(_walk(page.raw, pdfium.PdfMatrix(), [], 0))


def _walk(holder: object, matrix: pdfium.PdfMatrix, outer: list[Box], depth: int) -> Iterator[tuple[bytes, list[Box]]]:
    for index in range((raw.FPDFFormObj_CountObjects if depth else raw.FPDFPage_CountObjects)(holder)):
        drawn = (raw.FPDFFormObj_GetObject if depth else raw.FPDFPage_GetObject)(holder, index)
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind == raw.FPDF_PAGEOBJ_TEXT and (boxes := outer + _boxes(drawn, matrix)):
            yield bytes(drawn), boxes
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < 8:
            raw.FPDFPageObj_GetMatrix(drawn, own := raw.FS_MATRIX())
            inner = pdfium.PdfMatrix.from_raw(own).multiply(matrix)
            yield from _walk(drawn, inner, outer + _boxes(drawn, matrix), depth + 1)


def _boxes(drawn: object, matrix: pdfium.PdfMatrix) -> list[Box]:
    clip, boxes = raw.FPDFPageObj_GetClipPath(drawn), []
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        count, x, y = raw.FPDFClipPath_CountPathSegments(clip, path), ctypes.c_float(), ctypes.c_float()
        points = [
            (x.value, y.value)
            for index in range(count if count <= _MOST_POINTS else 0)
            if raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
        ]
        if points:
            xs, ys = zip(*points, strict=True)
            boxes.append(matrix.on_rect(min(xs), min(ys), max(xs), max(ys)))
    return boxes
