"""What is to be replaced: each translated paragraph, with the lines that its source took on the pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from octavo_documents.inline import UNSPACED, Mark, Node, Role, tidy
from octavo_documents.layout.geometry import Box
from octavo_documents.layout.runs import OBJECT, Run, Runs
from octavo_documents.layout.zones import Drawing, Zone
from octavo_documents.lines import LIST_MARKER
from octavo_documents.sources.pdf.book import Pdf
from octavo_documents.sources.pdf.formulas import is_formula
from octavo_documents.sources.pdf.page import Face, Line, Word
from octavo_documents.sources.pdf.paragraphs import LEADER
from octavo_documents.sources.pdf.printed import Printed
from octavo_documents.sources.pdf.words import VERTICAL

if TYPE_CHECKING:
    from octavo_documents.layout.frames import Frame

ASCENT, DESCENT = 0.78, 0.22
"""Of a line's size: how far its ink reaches."""
_UPRIGHT = re.compile(f"[{UNSPACED}]")
_APART_EMS = 2.5
_NO_GLYPH = re.compile(f"[\ue000-\uf8ff{OBJECT}]")


@dataclass(eq=False)
class SourceLine:
    words: list[Word]
    zone: Zone
    page: int
    scanned: bool
    formulas: dict[Word, Zone] = field(default_factory=dict)
    vertical: bool = False
    erased: list[Zone] = field(default_factory=list)
    printed: Box | None = None
    """For a vertical line: where it is erased and where it stood, since its `zone` says where it is set."""

    @property
    def box(self) -> Box:
        zone = self.zone
        return Box(zone.left, zone.baseline - ASCENT * zone.size, zone.right, zone.baseline + DESCENT * zone.size)

    @cached_property
    def text(self) -> str:
        return "".join(" " * word.spaced + word.text for word in self.words).strip()


def extent(word: Word) -> tuple[float, float]:
    """Its left and right. The reader mirrors the pages of a book that runs from the right."""
    return (-word.right, -word.left) if word.left + word.right < 0 else (word.left, word.right)


def _source_line(line: Line, book: Pdf) -> SourceLine:
    first, size, baseline = line.words[0], line.size, line.baseline
    way, vertical = first.face.way, first.face.way == VERTICAL
    if first.face.scanned and (scan := book.reading.scans.get(first.page)):
        # OCR measures in shares of the width of the picture that it was given, which it may have turned.
        width, height = book.document.get_page_size(first.page)
        scale = height / width if scan["turn"] % 180 else 1
        size, baseline = size * scale, baseline * scale
        for word in line.words:
            word.left, word.right, word.baseline = word.left * scale, word.right * scale, word.baseline * scale
        if scan["height"] == 1000 and abs(width - height) > 1:  # its lines ran downwards, and have only a middle
            vertical = bool(_UPRIGHT.search(line.text))
            way, baseline = way + 3, baseline + 0.28 * size * (not vertical)
            for word in line.words:
                word.baseline = baseline
    left, right = min(extent(word)[0] for word in line.words), max(extent(word)[1] for word in line.words)
    zone = Zone(way % 4, left, right, baseline, size, 0.7 * size, 0.4 * size)
    formulas = {word: _formula_zone(word, zone.way) for word in line.words if word.parts}
    return SourceLine(line.words, zone, first.page, first.face.scanned, formulas, vertical)


def _formula_zone(word: Word, way: int) -> Zone:
    rises = [0.45 * word.size, -0.25 * word.size, *(word.baseline - part.baseline for part in word.parts)]
    slack = 0.12 * word.size
    return Zone(way, *extent(word), word.baseline, word.size, max(rises) + slack, slack - min(rises), Drawing())


def _spans(nodes: list[Node], look: Printed) -> Iterator[Printed]:
    for node in nodes:
        match node:
            case str():
                yield replace(look, text=tidy(node))
            case Mark(role=Role.BREAK):
                yield Printed("\n")
            case Mark(role=Role.WRAP, what=Printed() as inner):
                both = Printed("", look.styles | inner.styles, inner.link or look.link, face=inner.face or look.face)
                yield from _spans(node.children, both)
            case Mark(what=Printed() as whole):
                yield whole
            case Mark():
                yield from _spans(node.children, look)


@dataclass(eq=False)
class Story:
    lines: list[SourceLine]
    spans: list[Printed]
    kind: str
    """One of body, heading, cell, label and head."""
    table: int = 0
    """The same number for the cells of one table."""
    marker: str = ""
    """Of a list item."""
    last_frame: "Frame | None" = field(default=None, repr=False)

    @cached_property
    def size(self) -> float:
        return Counter(line.zone.size for line in self.lines).most_common(1)[0][0]

    @cached_property
    def runs(self) -> Runs:
        """Ask once its first page is erased, which is when its underlines and a scan's ink are known."""
        looks: dict[object, Counter[Run]] = defaultdict(Counter)
        formulas = {key: zone for line in self.lines for key, zone in line.formulas.items()}
        letters: Counter[tuple[Face, frozenset[str], str | None, float, bool]] = Counter()
        for line in self.lines:
            rules, size = line.zone.underlines, line.zone.size
            for word in line.words:
                underlined = bool(rules) and any(rule.left < sum(extent(word)) / 2 < rule.right for rule in rules)
                letters[word.face, word.styles, word.link, word.size / size, underlined] += (
                    0 if word.parts else len(word.text)
                )
        for (face, styles, link, size, underlined), count in letters.items():
            size = 1 if face.scanned or styles & {"sup", "sub"} else min(1, round(size, 2))
            look = Run("", face.colour, face.family, frozenset(["underline"] * underlined + ["bold"] * face.bold), size)
            for key in (self._key(styles, link), face, None):
                looks[key][look] += count
        runs = []
        for span in self.spans:
            known = looks.get(span.face or self._key(span.styles, span.link)) or looks[None]
            look = known.most_common(1)[0][0]
            if span.formula:
                runs.append(Run(OBJECT, span.formula.face.colour, formula=formulas[span.formula]))
            else:
                text = _NO_GLYPH.sub("", span.text)
                runs.append(replace(look, text=text, styles=span.styles | look.styles, link=span.link))
        if runs and (leader := LEADER.search(self.lines[-1].text)):
            usual = looks[None].most_common(1)[0][0]
            runs += [replace(usual, text=OBJECT, leader=True), replace(usual, text=leader[0].strip(" .·…"))]
        return Runs(runs)

    def _key(self, styles: frozenset[str], link: str | None) -> object:
        return styles - {"bold" if self.kind == "heading" else ""}, link

    def end_for(self, line: SourceLine, start: int) -> int:
        """How much of the translation belongs to the lines up to this one."""
        runs, done = self.runs, self.lines.index(line) + 1
        if done == len(self.lines):
            return len(runs.text)
        breaks = [found.start() for found in re.finditer("\n", runs.text)]
        if len(breaks) == len(self.lines) - 1:
            return breaks[done - 1]
        if runs.text.endswith(rest := " " + " ".join(line.text for line in self.lines[done:])):
            return len(runs.text) - len(rest)  # as a page number does
        lengths = [len(line.text) + 1 for line in self.lines]
        wanted = len(runs.text) * sum(lengths[:done]) / sum(lengths)
        return min(runs.cuts(start, len(runs.text)), key=lambda cut: abs(cut - wanted), default=start)


def _apart(line: Line, marker: str) -> list[Line]:
    """The reader joins all that is on one baseline, however far apart."""
    groups = [list(line.cells[0].words)]
    for before, cell in zip(line.cells, line.cells[1:], strict=False):
        if cell.left - before.right > _APART_EMS * line.size and before.text != marker:
            groups.append([])
        groups[-1] += cell.words
    return [line] if len(groups) == 1 else [Line(words) for words in groups]


def _reach_hyphens(lines: list[SourceLine]) -> None:
    """PDFium loses the end of a hyphenated word inside a form. Such a line is as full as the one beside it."""
    for line, beside in zip(lines[:-1], [*lines[1:2], *lines], strict=False):
        zone = line.zone
        if line.words[-1].text.endswith(("-", "\u00ad")) and abs(beside.zone.baseline - zone.baseline) < 2 * zone.size:
            zone.right = beside.zone.right if 0 < beside.zone.right - zone.right < 6 * zone.size else zone.right


def stories(book: Pdf, numbers: range, translate: Callable[[str], str | None]) -> Iterator[Story]:
    """Those that start on these pages. What is not translated, or is the same in both languages, stays as it was drawn."""
    for text in book.texts:
        if text.page in numbers and any(it.translation not in (None, it.source) for it in text.segments):
            marker = text.shape.marker
            lines = [_source_line(part, book) for line in text.lines for part in _apart(line, marker)]
            _reach_hyphens(lines)
            # The first release took formulas for text.
            if not is_formula([word for line in lines for word in line.words]):
                spans = list(_spans(text.nodes, Printed()))
                found = LIST_MARKER.match(lines[0].text)
                if found and not marker and spans and spans[0].text.startswith(found[0]):
                    marker, spans[0] = found[0].strip(), replace(spans[0], text=spans[0].text[found.end() :])
                lines[0].zone.bulleted = marker == "•"
                yield Story(lines, spans, text.kind, text.table, marker)
    for line in book.heads:
        if line.words[0].page in numbers and (translation := translate(line.text)) and translation != line.text:
            styles = frozenset(["italic"] * line.all("italic"))
            yield Story([_source_line(line, book)], [Printed(translation, styles)], "head")
