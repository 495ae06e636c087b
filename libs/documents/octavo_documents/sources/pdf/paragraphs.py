"""Lines joined into paragraphs, across columns and pages and around whatever interrupts them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from octavo_documents.lines import CHAPTER, LIST_MARKER, SENTENCE_END
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.columns import Item, columns, rows, with_tables
from octavo_documents.sources.pdf.page import Figure, Grid, Line, Sheet, Table, commonest, runs_right_to_left

LEADER = re.compile(r"(?: ?[.·…]){5,} ?\w{0,5}$")
_CAPTION = re.compile(
    r"(?:fig(?:ure|ura)?|tab(?:le|elle|la|leau)?|abb(?:ildung)?|plate|рис|таблица)\.? ?[\dIVX]+\b", re.I
)


@dataclass(eq=False, slots=True)
class Paragraph:
    page: int
    lines: list[Line]
    breaks: set[Line] = field(default_factory=set)
    """The lines before which the author broke the line."""
    centred: bool = False
    last_page: int = 0
    room: float = 0
    """What its last line leaves free."""

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def is_caption(self) -> bool:
        return bool(_CAPTION.match(self.lines[0].text))


Piece = Paragraph | tuple[int, Table] | tuple[int, Figure]


def ends_sentence(line: Line) -> bool:
    words = [word.text for word in line.words[-4:] if "sup" not in word.styles]
    return bool(SENTENCE_END.search("".join(words)))


def _alike(a: float, b: float, sheet: Sheet) -> bool:
    return abs(a - b) <= (0.2 if sheet.scanned else 0.06) * max(a, b)


def _had_room(paragraph: Paragraph, line: Line) -> bool:
    """Whether the first word of `line` would have fitted on the line before."""
    first = line.words[0]
    width = line.size if first.text[0] >= "\u2e80" else first.right - first.left
    return paragraph.room > width + 1.2 * line.size


def _runs_on(paragraph: Paragraph, line: Line) -> bool:
    """Whether the paragraph stops in mid-sentence, on a line too full for its author to have broken it."""
    last = paragraph.lines[-1]
    width = last.right - last.left
    if line.text[0].islower():
        return width > (8 if ends_sentence(last) else 2) * paragraph.room
    midway = last.text[-1].islower() or last.text[-1] == ","
    return midway and not paragraph.breaks and width > 3 * paragraph.room and len(last.text) > 30


class Paragraphs:
    def __init__(self, sheets: list[Sheet], body_size: float, reading: Reading) -> None:
        self.pieces: list[Piece] = []
        self._body_size, self._reading = body_size, reading
        sample = "".join(line.text for sheet in sheets for line in sheet.lines[:20])
        if reading.surveyed("mirrored", lambda: runs_right_to_left(sample)):
            for sheet in sheets:
                _mirror(sheet)
        laid_out = [(sheet, _laid_out(sheet, strictly=reading.since(4))) for sheet in sheets]
        steps, widths = defaultdict(list), []
        for _, page in laid_out:
            for column in page:
                for above, line in pairwise(column):
                    if isinstance(above, Line) and isinstance(line, Line) and not ends_sentence(above):
                        steps[round(line.size)].append((round(2 * (line.baseline - above.baseline)) / 2, 1))
                        widths.append(above.right - above.left)
        pitches = [(size, commonest(found)) for size, found in steps.items() if len(found) > 2]
        self._pitches = dict(reading.surveyed("pitches", lambda: pitches))
        self._measure = reading.surveyed("measure", lambda: median(widths or [0]))
        for sheet, page in laid_out:
            for column in page:
                self._add_column(sheet, column, alone=len(page) == 1)
            asides = list(with_tables(rows(sheet.asides))) if reading.since(2) else []
            tables = [(sheet.number, item) for item in asides if not isinstance(item, Line)]
            if lines := [item for item in asides if isinstance(item, Line)] if tables else sheet.asides:
                runs = _turned_paragraphs(lines) if reading.since(4) else [lines]
                self.pieces += [Paragraph(sheet.number, run, last_page=-9) for run in runs]
            self.pieces += tables

    def _add_column(self, sheet: Sheet, column: list[Line | Table | Figure], alone: bool) -> None:
        lines = [line for line in column if isinstance(line, Line)]
        rights = sorted(line.right for line in lines) or [0]
        left = sorted(line.left for line in lines)[len(lines) // 10] if lines else 0
        right = max(rights[len(rights) * 9 // 10], left + self._measure * alone)
        current: Paragraph | None = None
        for item in column:
            if not isinstance(item, Line):
                self.pieces.append((sheet.number, item))  # type: ignore[arg-type]
                current = None
                continue
            centred = item.left - left > 2 * item.size and abs(item.left - left - (right - item.right)) < item.size
            if current and not self._follows(current, item, sheet, centred):
                current = (
                    None
                    if _alike(current.size, item.size, sheet) and not current.is_caption
                    else self._resumed(item, sheet, left)
                )
            elif not current:
                current = self._resumed(item, sheet, left)
            if current:
                current.lines.append(item)
                current.centred &= centred
            else:
                self.pieces.append(current := Paragraph(sheet.number, [item], centred=centred))
            current.last_page, current.room = sheet.number, right - item.right

    def _follows(self, paragraph: Paragraph, line: Line, sheet: Sheet, centred: bool) -> bool:
        above, em = paragraph.lines[-1], line.size
        step = line.baseline - above.baseline
        if not _alike(above.size, em, sheet) or LEADER.search(above.text):
            return False
        if self._reading.since(4) and self._ends_entry(above, line):
            return False
        if em > 1.15 * self._body_size and len(paragraph.lines) < 5 and not ends_sentence(above):
            return step < 1.7 * em
        ended, lower = ends_sentence(above), line.text[0].islower()
        pitch = min(self._pitches.get(round(em), 1.3 * em), 2.5 * em)
        if step > pitch * (1.6 if lower and not ended else 1.35 if sheet.scanned else 1.2):
            return False
        short, first = _had_room(paragraph, line), len(paragraph.lines) == 1
        listed = bool(LIST_MARKER.match(paragraph.lines[0].text))
        shift = line.left - above.left
        if LIST_MARKER.match(line.text) and (ended or short or (listed and shift < em / 2)):
            return False
        if "sup" in line.words[0].styles and (ended or short):
            return False
        if above.all("bold") != line.all("bold") and (short or ended) and not lower:
            return False
        if paragraph.centred and centred:
            paragraph.breaks |= set() if lower else {line}
            return True
        if short and not (lower and not ended and listed) and not _runs_on(paragraph, line):
            # Verse, an address: lines that were all broken early.
            verse = len(paragraph.breaks) == len(paragraph.lines) - 1 and not listed and not CHAPTER.match(above.text)
            if (
                verse
                and (not ended or (paragraph.breaks and abs(shift) < em / 2))
                and not (first and self._is_full(line))
            ):
                paragraph.breaks.add(line)
                return True
            return False
        if shift > 0.6 * em:
            return (first and listed) or (not ended and (first or lower))
        return shift > -0.6 * em or first or not ended

    def _ends_entry(self, above: Line, line: Line) -> bool:
        """Among entries with leaders, one may have only a gap before its number, or room for only a few dots."""
        if len(above.cells) > 1 and above.cells[-1].text.isdecimal():
            return bool(LEADER.search(line.text))
        if len(self.pieces) < 2 or not above.text.endswith(". ."):
            return False
        before = self.pieces[-2]
        return isinstance(before, Paragraph) and before.page == above.words[0].page and bool(LEADER.search(before.text))

    def _is_full(self, line: Line) -> bool:
        return line.right - line.left > 0.85 * self._measure > 25 * line.size

    def _resumed(self, line: Line, sheet: Sheet, left: float) -> Paragraph | None:
        """The paragraph that this line carries on, from before a page's end, its notes, a figure or a table."""
        if line.size > 1.15 * self._body_size or LIST_MARKER.match(line.text) or CHAPTER.match(line.text):
            return None
        if self._reading.since(4) and not line.letters and not ends_sentence(line):
            return None  # a figure that its table lost must stay where it is
        for paragraph in reversed(self.pieces[-400:]):
            if isinstance(paragraph, tuple) and isinstance(paragraph[1], Figure) and paragraph[1].formula:
                return None  # a translation could move words from one side of it to the other
            if not isinstance(paragraph, Paragraph) or paragraph.is_caption or paragraph.last_page < 0:
                continue
            if paragraph.size > line.size and not _alike(paragraph.size, line.size, sheet):
                return None
            if _alike(paragraph.size, line.size, sheet):
                last = paragraph.lines[-1]
                if (
                    sheet.number - paragraph.last_page > 3
                    or last.all("bold") != line.all("bold")
                    or LEADER.search(last.text)
                ):
                    return None
                if line.text[0].islower() and (not ends_sentence(last) or _runs_on(paragraph, line)):
                    return paragraph
                flush = line.left - left < 0.6 * line.size and not _CAPTION.match(line.text)
                full = (
                    (not _had_room(paragraph, line) or _runs_on(paragraph, line))
                    and not paragraph.breaks
                    and len(last.text) > 30
                )
                return (
                    paragraph
                    if full and flush and (not ends_sentence(last) or paragraph.room < line.size / 2)
                    else None
                )
        return None


def _turned_paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Such as the titles of two charts' axes. Bare figures come last, together, so that no translation moves them."""
    runs: list[list[Line]] = []
    figures = []
    for line in lines:
        above = runs[-1][-1] if runs else line
        beneath = (
            line.left < above.right and above.left < line.right and above.words[0].face.way == line.words[0].face.way
        )
        if beneath and 0 < line.baseline - above.baseline < 2 * line.size:
            runs[-1].append(line)
        elif line.letters:
            runs.append([line])
        else:
            figures.append(line)
    return [*runs, figures] if figures else runs


def _laid_out(sheet: Sheet, *, strictly: bool) -> list[list[Line | Table | Figure]]:
    found = columns([*sheet.lines, *sheet.figures, *sheet.grids], strictly=strictly)
    return [list(_content(column, strictly)) for column in found if column]


def _content(column: list[Item], strictly: bool) -> Iterator[Line | Table | Figure]:
    for is_text, run in groupby(column, key=lambda item: isinstance(item, Line)):
        items = list(run)
        if is_text:
            yield from with_tables(rows([item for item in items if isinstance(item, Line)], strictly=strictly))
        else:
            yield from (item.table if isinstance(item, Grid) else item for item in items)


def _mirror(sheet: Sheet) -> None:
    """So that the same rules serve text that runs from the right."""
    items: list[Item] = [*sheet.lines, *sheet.figures, *sheet.grids]
    for item in items:
        item.left, item.right = -item.right, -item.left
    for row in (row for grid in sheet.grids for row in grid.table):
        row.reverse()
    for line in sheet.lines:
        for word in line.words:
            word.left, word.right = -word.right, -word.left
