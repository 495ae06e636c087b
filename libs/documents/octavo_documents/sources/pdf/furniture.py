"""Drops running heads, page numbers and logos."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.columns import rows
from octavo_documents.sources.pdf.page import Line, Sheet

_ROMAN = r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"\W*(?:(?i:page|seite|p\.|página)\s*)?(?:\d{{1,5}}|{_ROMAN})(?:\s*(?:/|of|von|de|sur)\s*\d+)?\W*"
)
_NUMBERED = re.compile(r"^\d{1,4}\s|\s\d{1,4}$")
_PRINTOUT = re.compile(r"(?:https?|file)://\S+|(?:Page )?\d+ of \d+")
_MARGIN = 0.22


def _margins(sheet: Sheet, body_size: float) -> list[Line]:
    """The first and last rows of a page, if they stand apart from its text."""
    lines = rows(sheet.lines)
    found: list[Line] = []
    for ordered, edge in ((lines, 0), (lines[::-1], sheet.height)):
        for count in (1, 2, 3):
            outer, inner = ordered[:count], ordered[count : count + 2]
            if len(outer) < count or abs(outer[-1].baseline - edge) > _MARGIN * sheet.height:
                break
            pitch = abs(inner[0].baseline - inner[1].baseline) if len(inner) == 2 else 0
            gap = abs(outer[-1].baseline - inner[0].baseline) if inner else sheet.height
            if gap > min(max(1.25 * pitch, 1.5 * body_size), 2.6 * body_size):
                found += [line for line in outer if line not in found]
    return [line for line in found if line.size < 1.2 * body_size or _PAGE_NUMBER.fullmatch(line.text)]


def _close_heads(sheets: list[Sheet]) -> dict[int, list[Line]]:
    """Outermost rows that stand no way apart, but recur on many pages or count along with them."""
    places: dict[tuple[object, int], list[tuple[int, Line]]] = defaultdict(list)
    for sheet in sheets:
        lines = rows(sheet.lines)
        for line in lines[:1] + lines[1:][-1:]:
            if not _MARGIN < line.baseline / sheet.height < 1 - _MARGIN:
                offsets = {int(printed) - sheet.number for printed in re.findall(r"^\d{1,4}\b|\b\d{1,4}$", line.text)}
                for key in {_key(line), *offsets} - {""}:
                    places[key, _height(line)].append((sheet.number, line))
    heads = defaultdict(list)
    for found in places.values():
        for number, line in found if len(found) >= max(4, len(sheets) / 3) else ():
            heads[number].append(line)
    return heads


def _key(line: Line) -> str:
    return re.sub(rf"\b{_ROMAN}\b|[\W\d]", "", line.text.lower())


def _height(line: Line) -> int:
    return round(line.baseline / 4)


def _with_own_numbers(sheets: list[Sheet]) -> set[Line]:
    """Outer rows that recur with numbers that neither stay the same nor follow the page's, as answers to sums do."""
    alike: dict[str, list[tuple[int, Line]]] = defaultdict(list)
    for sheet in sheets:
        lines = rows(sheet.lines)
        for line in dict.fromkeys(lines[:3] + lines[-3:]):
            if re.search(r"\d", line.text) and not _PAGE_NUMBER.fullmatch(line.text):
                alike[_key(line)].append((sheet.number, line))
    own: set[Line] = set()
    for key, found in alike.items():
        numbers = [(page, [int(number) for number in re.findall(r"\d{1,6}", line.text)]) for page, line in found]
        follow = sum(
            before == after
            or any(
                0 < b - a == later - page or 0 < b - a == 2 * (later - page)
                for a, b in zip(before, after, strict=False)
            )
            for (page, before), (later, after) in pairwise(numbers)
        )
        if key and len(found) > 2 and follow < (len(found) - 1) / 2:
            own |= {cell for _, line in found for cell in line.cells}
    return own


def strip_furniture(sheets: list[Sheet], body_size: float, reading: Reading) -> None:
    found = reading.surveyed("furniture", lambda: list(_furniture(sheets, body_size, reading)))
    for sheet in sheets:
        (places, logos), lines = found[sheet.number], [*sheet.lines, *sheet.asides]
        gone = [line for index, line in enumerate(lines) if index in places]
        sheet.heads = list(filter(_is_worded, gone))
        sheet.left_out += [("running_head", line.text) for line in sheet.heads]
        sheet.letters -= sum(line.letters for line in gone)
        sheet.lines = [line for line in sheet.lines if line not in gone]
        sheet.asides = [line for line in sheet.asides if line not in gone]
        sheet.figures = [figure for index, figure in enumerate(sheet.figures) if index not in logos]


def _is_worded(line: Line) -> bool:
    return bool(_key(line)) and not _PAGE_NUMBER.fullmatch(line.text)


def _furniture(sheets: list[Sheet], body_size: float, reading: Reading) -> Iterator[tuple[list[int], list[int]]]:
    """For each sheet, which of its lines and asides are to go, and which of its figures."""
    margins = {sheet.number: _margins(sheet, body_size) for sheet in sheets}
    repeats: dict[str, dict[int, float]] = defaultdict(dict)
    offsets: dict[tuple[int, int], set[int]] = defaultdict(set)
    for number, lines in margins.items():
        for line in lines:
            repeats[_key(line)][number] = line.baseline
            for printed in _NUMBERED.findall(line.text):
                offsets[int(printed) - number, _height(line)].add(number)

    def recurs(number: int, line: Line) -> bool:
        if _PAGE_NUMBER.fullmatch(line.text):
            return line.size < 1.5 * body_size
        if any(len(offsets[int(printed) - number, _height(line)]) > 2 for printed in _NUMBERED.findall(line.text)):
            return not re.match(r"\w+ \d+$", line.text) or len(repeats[_key(line)]) < len(sheets) or len(line.cells) > 1
        if len(line.cells) > 1 and any(_PRINTOUT.fullmatch(cell.text) for cell in line.cells):
            return True
        places = repeats[_key(line)]
        near = any(abs(places.get(number + step, -99) - line.baseline) < body_size for step in (-2, -1, 1, 2))
        return near and len(places) >= min(3, len(sheets))

    dropped = {number: [line for line in lines if recurs(number, line)] for number, lines in margins.items()}
    # Where most pages have a running head, so has the page of a chapter too short to repeat its own.
    heads = Counter(_height(line) for lines in dropped.values() for line in lines if _key(line))
    # On a page that is turned on its side, the running head stays upright. Stamps down the edge repeat too.
    stamps = Counter(key for sheet in sheets for key in {_key(line) for line in sheet.asides})
    known = [
        key
        for key, count in (stamps + Counter(_key(line) for lines in dropped.values() for line in lines)).most_common(20)
        if count > 2
    ]
    logos = Counter(tuple(map(round, figure.crop)) for sheet in sheets for figure in sheet.figures)
    close, own = _close_heads(sheets), _with_own_numbers(sheets) if reading.since(2) else set()
    for sheet in sheets:
        gone = [line for line in margins[sheet.number] if heads[_height(line)] > max(2, len(sheets) / 3)]
        cells = {cell for line in gone + dropped[sheet.number] for cell in line.cells}
        cells |= {cell for line in close[sheet.number] if line.size < 1.2 * body_size for cell in line.cells}
        table = reading.since(2) and len(sheet.asides) > 3  # whose cells may be numbers, or a word of a running head
        cells |= {
            line
            for line in sheet.asides
            if (
                _key(line) in known and _key(line)
                if table
                else not _key(line) or any(_key(line) in key for key in known)
            )
        }
        cells -= {line for line in cells if _is_worded(line)} if reading.includes("running_head") else own
        yield (
            [index for index, line in enumerate((*sheet.lines, *sheet.asides)) if line in cells],
            [
                index
                for index, figure in enumerate(sheet.figures)
                if logos[tuple(map(round, figure.crop))] >= max(3, len(sheets) / 2)
                and figure.crop[3] - figure.crop[1] <= 100
            ],
        )
