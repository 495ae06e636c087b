"""Each page's lines and figures: from its text layer, and by OCR whatever that lacks."""

import pypdfium2 as pdfium

from octavo_documents.languages import detect
from octavo_documents.limits import SPLIT, Limits
from octavo_documents.model import Unreadable
from octavo_documents.reading import OcrNeeded, Reading
from octavo_documents.sources.pdf.artwork import Artwork, add_bullets, artwork, dots
from octavo_documents.sources.pdf.clipping import clipped_text
from octavo_documents.sources.pdf.columns import grid
from octavo_documents.sources.pdf.formulas import lift_displayed, with_inline_formulas
from octavo_documents.sources.pdf.overprint import once, unnumbered
from octavo_documents.sources.pdf.page import Box, Figure, Sheet, Word, gathered
from octavo_documents.sources.pdf.scans import (
    LEGIBLE_CONFIDENCE,
    PLATE_WORDS,
    UNREADABLE,
    completed,
    even_out,
    from_scan,
    scanned_pages,
    shows_more,
    text_length,
)
from octavo_documents.sources.pdf.words import TextLayer, turned

_STAMP_CHARACTERS = 120  # a scan may carry a line of real text, such as its library's stamp


def read_sheets(document: pdfium.PdfDocument, limits: Limits, language: str | None, reading: Reading) -> list[Sheet]:
    sheets, scanned, doubtful = {}, [], []
    for number in (number for number in range(len(document)) if not reading.only or number in reading.only):
        page = document[number]
        sheet, wants_ocr, boxes = _from_text_layer(page, number, reading)
        sheets[number] = sheet
        if wants_ocr and (number or not reading.since(2) or len(document) <= 2 or not sheet.figures):
            scanned.append(number)
        elif reading.since(2) and (number in reading.scans if reading.imported else shows_more(page, sheet, boxes)):
            doubtful.append(number)
        page.close()
        if len(scanned) + len(doubtful) > limits.max_scanned_pages:
            raise Unreadable(
                "too_long", f"This scan has more than {limits.max_scanned_pages:,} pages, the limit. {SPLIT}"
            )
    if not reading.since(2) and scanned == [0] and len(sheets) > 2 and sheets[0].figures:
        return list(sheets.values())  # only its cover is a picture
    if missing := [number for number in sorted(scanned + doubtful) if number not in reading.scans]:
        if reading.most_new_scans is not None and len(missing) > reading.most_new_scans:
            raise OcrNeeded(len(missing))
        text = [line.text for sheet in sheets.values() for line in sheet.lines]
        try:
            reading.scans |= scanned_pages(
                document, missing, language or (detect(text, None) if len(text) > 50 * len(missing) else None)
            )
        except Unreadable as error:
            if scanned or error.code != "no_ocr":
                raise
            for number in doubtful:
                sheets[number].left_out.append((UNREADABLE, ""))
            return list(sheets.values())
    for number in scanned + doubtful:
        typed, scan = sheets[number], reading.scans[number]
        read = from_scan(scan, typed, document.get_page_size(number)[0], document[number].get_rotation())
        if number in doubtful:
            sheets[number] = completed(typed, read, scan, strictly=reading.since(4))
        else:
            sheets[number] = max(typed, read, key=text_length)
        if scan["confidence"] < LEGIBLE_CONFIDENCE and len(scan["lines"]) > 2 and not sheets[number].figures:
            sheets[number].left_out.append((UNREADABLE, ""))
    return list(sheets.values())


def _from_text_layer(page: pdfium.PdfPage, number: int, reading: Reading) -> tuple[Sheet, bool, list[Box]]:
    """The sheet, whether it has no usable text, and where its words are on the page as shown."""
    layer, drawn = TextLayer(page, formulas=reading.since(2), through_forms=reading.since(3)), artwork(page)
    legible, rotation = layer.legible, page.get_rotation() // 90
    ways = _words(page, layer, drawn, reading) if legible else {}
    way = max(ways, key=lambda way: len(ways[way]), default=rotation)
    rules = [turned(rule, 0, layer.width, layer.height) for art in drawn for rule in art.rules if way == 0]
    rules = [rule for rule in rules if rule[3] - rule[1] > 8]
    letters = sum(sum(map(str.isalpha, word.text)) for words in ways.values() for word in words)
    lines = gathered(ways.pop(way, []), rules, strictly=reading.since(4))
    sheet = Sheet(number, layer.width if way not in (0, 2) else layer.height, lines, [])
    sheet.asides = [line for words in ways.values() for line in gathered(words, strictly=reading.since(4))]
    sheet.letters = letters
    sheet.left_out = [(kind, "" if kind == UNREADABLE else " ".join(words)) for kind, words in layer.left_out.items()]
    sheet.left_out += [(UNREADABLE, "")] * (not legible and layer.characters > 0)
    if layer.hidden:
        sheet.scanned = True
        even_out(sheet.lines)
    for art in drawn:
        _add_artwork(sheet, art, way, layer, rotation)
    if way == rotation:
        lift_displayed(sheet)
    if reading.since(2):
        add_bullets(sheet, [turned(dot, way, layer.width, layer.height) for dot in dots(page)])
    covered = sum(art.area for art in drawn if art.photos or art.shapes > 100) / (layer.width * layer.height or 1)
    boxes = [turned(box, rotation, layer.width, layer.height) for box in layer.boxes]
    if not legible:
        return sheet, layer.characters > 0 or covered > 0.1, boxes
    return sheet, covered > 0.6 and layer.characters < _STAMP_CHARACTERS and not layer.hidden, boxes


def _words(page: pdfium.PdfPage, layer: TextLayer, drawn: list[Artwork], reading: Reading) -> dict[int, list[Word]]:
    if not reading.since(2):
        return layer.words(set(), {}, unseen=True)
    everything = reading.includes("hidden")
    # Text with no ink that lies over a picture is what OCR once read in it.
    unseen = everything or layer.hidden or any(art.photos for art in drawn)
    ways = layer.words(layer.illegible_passages(), {} if everything else clipped_text(page), unseen=unseen)
    return {way: with_inline_formulas(unnumbered(once(words))) for way, words in ways.items()}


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
        if characters > (6 * PLATE_WORDS if layer.hidden else 700):
            return
    elif prose > 200 or characters > art.area / 150 or (art.shapes < 2 and inside):
        return
    labels = [] if prose or art.area > 0.6 * layer.width * layer.height else inside
    sheet.lines = [line for line in sheet.lines if line not in labels]
    sheet.figures.append(Figure(left, right, top, turned(art.box, rotation, layer.width, layer.height), labels))
