"""Which pages need OCR, and what it adds to them."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import median
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from PIL import Image

from octavo_documents.inline import UNSPACED
from octavo_documents.sources.pdf import ink
from octavo_documents.sources.pdf.page import Box, Face, Figure, Line, Sheet, Word, commonest, gathered

if TYPE_CHECKING:
    from octavo_documents.sources.pdf.ocr import Scan

_LONGEST_SIDE_PIXELS = 5000
PLATE_WORDS = 12
_OCR_AT_ONCE = 2
LEGIBLE_CONFIDENCE = 65
UNREADABLE = "unreadable_page"
_BULLET = re.compile("[=#«»°©@¢+]{1,2}")  # as OCR misreads one
_UNSPACED = re.compile(f"[{UNSPACED}]")


def rendered(page: pdfium.PdfPage, dpi: float, crop: Box | None = None, *, grey: bool = False) -> Image.Image:
    width, height = page.get_size()
    scale = min(dpi / 72, _LONGEST_SIDE_PIXELS / max(width, height))
    left, top, right, bottom = crop or (0, 0, width, height)
    margins = (max(0, left), max(0, height - bottom), max(0, width - right), max(0, top))
    image: Image.Image = page.render(scale=scale, crop=margins, grayscale=grey, may_draw_forms=False).to_pil()
    return image


def text_length(sheet: Sheet) -> int:
    return sum(len(line.text) for line in sheet.lines)


def _fills_page(figure: Figure, width: float, height: float) -> bool:
    left, top, right, bottom = figure.crop
    return (right - left) * (bottom - top) > 0.6 * width * height


def shows_more(page: pdfium.PdfPage, sheet: Sheet, boxes: list[Box]) -> bool:
    """Whether the page has print that is neither among its words nor in a figure."""
    if sheet.scanned or any(kind == UNREADABLE for kind, _ in sheet.left_out):
        return not sheet.scanned
    figures = [figure.crop for figure in sheet.figures if not _fills_page(figure, *page.get_size())]
    image = rendered(page, ink.DPI, grey=True)
    enough = 1.4 if len(figures) == len(sheet.figures) else 2.4  # a cover or a plate may have a title
    return ink.unexplained_lines(image, image.width / page.get_width(), boxes + figures) > enough


def _without_scraps(lines: list[Line]) -> list[Line]:
    """In a plot or a map OCR reads many lines of one or two letters. Among those, only a long word is believed."""

    def longest(line: Line) -> int:
        """In bytes, so that a Chinese word is no scrap."""
        return max(len("".join(filter(str.isalpha, word.text)).encode()) for word in line.words)

    lettered = [line for line in lines if line.letters]
    scraps = sum(longest(line) < 3 for line in lettered)
    return [line for line in lines if longest(line) > 4] if scraps > max(3, len(lettered) / 2) else lines


def completed(typed: Sheet, read: Sheet, scan: "Scan", *, strictly: bool) -> Sheet:
    """The page's own text, and the lines that only OCR found. If those are most of the page, it is a scan."""
    own = [*typed.lines, *(line for figure in typed.figures for line in figure.labels)]
    own += [line for table in typed.grids for row in table.table for cell in row for line in cell]

    def is_new(line: Line) -> bool:
        beside = (o for o in own if abs(o.baseline - line.baseline) < 0.7 * max(o.size, line.size))
        return (
            sum(max(0, min(o.right, line.right) - max(o.left, line.left)) for o in beside)
            < (line.right - line.left) / 3
        )

    plate = any(_fills_page(figure, read.height * 1000 / scan["height"], read.height) for figure in typed.figures)
    crops = [] if plate else [figure.crop for figure in typed.figures]
    new = [
        line
        for line in read.lines
        if is_new(line) and not any(x0 < line.left + 2 < x1 and y0 < line.baseline < y1 for x0, y0, x1, y1 in crops)
    ]
    new = _without_scraps(new) if strictly else new
    if scan["confidence"] < LEGIBLE_CONFIDENCE or sum(len(line.words) for line in new) < (
        2 * PLATE_WORDS if plate else 3
    ):
        return typed
    if plate or scan["turn"]:
        return max(typed, read, key=text_length)
    usual = commonest((line.size, len(line.text)) for line in typed.lines)
    for line in new:
        line.size = usual if 0.6 * usual < line.size < 1.4 * usual else line.size
    typed.lines += new
    typed.letters += sum(line.letters for line in new)
    typed.left_out = [omission for omission in typed.left_out if omission[0] != UNREADABLE]
    return typed


def even_out(lines: list[Line]) -> None:
    """OCR measures each line's size anew, and a little differently."""
    usual = median(line.size for line in lines for _ in line.words) if lines else 0
    for line in lines:
        line.size = usual if 0.8 < line.size / usual < 1.25 else line.size
        for word in line.words:
            word.styles -= {"sup", "sub"}


def from_scan(scan: "Scan", plain: Sheet, width: float, rotation: int) -> Sheet:
    scale, face = width / 1000, Face((rotation + scan["turn"]) // 90 % 4, scanned=True)
    lines = []
    for baseline, size, words in scan["lines"]:
        if _BULLET.fullmatch(words[0][0]) and len(words) > 1:
            words = [("•", *words[0][1:]), *words[1:]]
        spaced = [not _UNSPACED.match(text) for text, _, _ in words]
        points = max(2, round(size * scale, 1))
        lines += gathered(
            Word(text, left * scale, right * scale, baseline * scale, points, spaced[i] or spaced[i - 1], face=face)
            for i, (text, left, right) in enumerate(words)
        )
    if scan["confidence"] < 50:
        lines = []
    even_out(lines)
    sheet = Sheet(
        plain.number, scan["height"] * scale, lines, [], scanned=True, letters=sum(line.letters for line in lines)
    )
    for left, top, right, bottom in ([n * scale for n in photo] for photo in scan["photos"] if not scan["turn"]):
        inside = sum(left < line.left < right and top < line.baseline < bottom for line in lines)
        if min(right - left, bottom - top) > 0.12 * width and inside < 4:
            sheet.figures.append(Figure(left, right, top, (left, top, right, bottom)))
    if not sheet.figures and scan["confidence"] < 80 and sum(len(line.words) for line in lines) < PLATE_WORDS:
        sheet.figures = plain.figures
    return sheet


def scanned_pages(document: pdfium.PdfDocument, numbers: list[int], language: str | None) -> "dict[int, Scan]":
    from octavo_documents.sources.pdf import ocr

    def image(number: int) -> Image.Image:
        page = document[number]
        try:
            return rendered(page, ocr.DPI, grey=True)
        finally:
            page.close()

    scans: dict[int, ocr.Scan] = {}
    if language is None:
        language, most = "en", 0
        for number in dict.fromkeys(numbers[len(numbers) * share // 6] for share in (3, 2, 4, 1, 5)):
            found, scan = ocr.first_reading(image(number))
            if len(scan["lines"]) > most:
                language, most, scans = found, len(scan["lines"]), {number: scan}
            if most > 8:
                break
    reading: dict[int, Future[ocr.Scan]] = {}
    with ThreadPoolExecutor(_OCR_AT_ONCE) as pool:
        for number in (number for number in numbers if number not in scans):
            reading[number] = pool.submit(ocr.read_page, image(number), language)
            if len(reading) > _OCR_AT_ONCE:  # rendered pages are large, so few may wait
                oldest = next(iter(reading))
                scans[oldest] = reading.pop(oldest).result()
    return scans | {number: future.result() for number, future in reading.items()}
