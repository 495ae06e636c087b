"""Each page's lines and figures: from its text layer, or by OCR where it has no usable one, and never from both."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import median
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from PIL import Image

from octavo_documents.inline import UNSPACED
from octavo_documents.languages import detect
from octavo_documents.limits import SPLIT, Limits
from octavo_documents.model import Unreadable
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.artwork import Artwork, artwork
from octavo_documents.sources.pdf.columns import grid
from octavo_documents.sources.pdf.page import Box, Figure, Line, Sheet, Word, gathered
from octavo_documents.sources.pdf.words import TextLayer, turned

if TYPE_CHECKING:
    from octavo_documents.sources.pdf.ocr import Scan

_LONGEST_SIDE_PIXELS = 5000
_STAMP_CHARACTERS = 120  # a scan may carry a line of real text, such as its library's stamp
_PLATE_WORDS = 12
_OCR_AT_ONCE = 2
_BULLET = re.compile("[=#«»°©@¢+]{1,2}")  # as OCR misreads one
_UNSPACED = re.compile(f"[{UNSPACED}]")


def rendered(page: pdfium.PdfPage, dpi: float, crop: Box | None = None, *, grey: bool = False) -> Image.Image:
    width, height = page.get_size()
    scale = min(dpi / 72, _LONGEST_SIDE_PIXELS / max(width, height))
    left, top, right, bottom = crop or (0, 0, width, height)
    margins = (max(0, left), max(0, height - bottom), max(0, width - right), max(0, top))
    image: Image.Image = page.render(scale=scale, crop=margins, grayscale=grey, may_draw_forms=False).to_pil()
    return image


def read_sheets(document: pdfium.PdfDocument, limits: Limits, language: str | None, reading: Reading) -> list[Sheet]:
    sheets, scanned = [], []
    for number in range(len(document)):
        page = document[number]
        sheet, wants_ocr = _from_text_layer(page, number)
        page.close()
        sheets.append(sheet)
        scanned += [number] * wants_ocr
        if len(scanned) > limits.max_scanned_pages:
            raise Unreadable(
                "too_long", f"This scan has more than {limits.max_scanned_pages:,} pages, the limit. {SPLIT}"
            )
    if scanned == [0] and len(sheets) > 2 and sheets[0].figures:
        return sheets  # only its cover is a picture
    known = reading.scans
    if missing := [number for number in scanned if number not in known]:
        text = [line.text for sheet in sheets for line in sheet.lines]
        known |= _ocr(document, missing, language or (detect(text, None) if len(text) > 50 * len(scanned) else None))
    for number in scanned:
        sheet = _from_scan(known[number], sheets[number], document.get_page_size(number)[0])
        if sum(len(line.text) for line in sheet.lines) > sum(len(line.text) for line in sheets[number].lines):
            sheets[number] = sheet
    return sheets


def _from_text_layer(page: pdfium.PdfPage, number: int) -> tuple[Sheet, bool]:
    layer, drawn = TextLayer(page), artwork(page)
    legible = layer.legible
    ways = layer.words() if legible else {}
    way = max(ways, key=lambda way: len(ways[way]), default=page.get_rotation() // 90)
    rules = [turned(rule, 0, layer.width, layer.height) for art in drawn for rule in art.rules if way == 0]
    rules = [rule for rule in rules if rule[3] - rule[1] > 8]
    sheet = Sheet(number, layer.width if way not in (0, 2) else layer.height, gathered(ways.pop(way, []), rules), [])
    sheet.asides = [line for words in ways.values() for line in gathered(words)]
    if layer.hidden:
        sheet.scanned = True
        _even_out(sheet.lines)
    for art in drawn:
        _add_artwork(sheet, art, way, layer, page.get_rotation() // 90)
    covered = sum(art.area for art in drawn if art.photos or art.shapes > 100) / (layer.width * layer.height or 1)
    if not legible:
        return sheet, layer.characters > 0 or covered > 0.1
    return sheet, covered > 0.6 and layer.characters < _STAMP_CHARACTERS and not layer.hidden


def _add_artwork(sheet: Sheet, art: Artwork, way: int, layer: TextLayer, rotation: int) -> None:
    left, top, right, bottom = turned(art.box, way, layer.width, layer.height)
    inside = [
        line for line in sheet.lines if left - 4 < line.left and line.right < right + 4 and top < line.baseline < bottom
    ]
    rules = [turned(rule, way, layer.width, layer.height) for rule in art.rules]
    if not art.photos and not art.shapes and (table := grid(inside, rules)):
        sheet.lines = [line for line in sheet.lines if line not in inside]
        sheet.grids.append(table)
        return
    characters = sum(len(line.text) for line in inside)
    prose = sum(len(line.text) for line in inside if len(line.text) > 40)
    if art.photos:
        # Under a page of text, a picture is its scan or its paper.
        if characters > (6 * _PLATE_WORDS if layer.hidden else 700):
            return
    elif prose > 200 or characters > art.area / 150 or (art.shapes < 2 and inside):
        return
    labels = [] if prose or art.area > 0.6 * layer.width * layer.height else inside
    sheet.lines = [line for line in sheet.lines if line not in labels]
    sheet.figures.append(Figure(left, right, top, turned(art.box, rotation, layer.width, layer.height), labels))


def _even_out(lines: list[Line]) -> None:
    """OCR measures each line's size anew, and a little differently."""
    usual = median(line.size for line in lines for _ in line.words) if lines else 0
    for line in lines:
        line.size = usual if 0.8 < line.size / usual < 1.25 else line.size
        for word in line.words:
            word.styles -= {"sup", "sub"}


def _from_scan(scan: "Scan", plain: Sheet, width: float) -> Sheet:
    scale = width / 1000
    lines = []
    for baseline, size, words in scan["lines"]:
        if _BULLET.fullmatch(words[0][0]) and len(words) > 1:
            words = [("•", *words[0][1:]), *words[1:]]
        spaced = [not _UNSPACED.match(text) for text, _, _ in words]
        points = max(2, round(size * scale, 1))
        lines += gathered(
            Word(text, left * scale, right * scale, baseline * scale, points, spaced[i] or spaced[i - 1])
            for i, (text, left, right) in enumerate(words)
        )
    if scan["confidence"] < 50:
        lines = []
    _even_out(lines)
    sheet = Sheet(plain.number, scan["height"] * scale, lines, [], scanned=True)
    for left, top, right, bottom in ([n * scale for n in photo] for photo in scan["photos"] if not scan["turn"]):
        inside = sum(left < line.left < right and top < line.baseline < bottom for line in lines)
        if min(right - left, bottom - top) > 0.12 * width and inside < 4:
            sheet.figures.append(Figure(left, right, top, (left, top, right, bottom)))
    if not sheet.figures and scan["confidence"] < 80 and sum(len(line.words) for line in lines) < _PLATE_WORDS:
        sheet.figures = plain.figures
    return sheet


def _ocr(document: pdfium.PdfDocument, numbers: list[int], language: str | None) -> "dict[int, Scan]":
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
