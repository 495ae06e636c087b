"""Reads a translated PDF a few pages at a time, since its words take far more memory than its text."""

import gc
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2 as pdfium

from octavo_documents.book import Book
from octavo_documents.inline import tidy
from octavo_documents.languages import Languages
from octavo_documents.layout.geometry import Box
from octavo_documents.layout.stories import Story, stories
from octavo_documents.layout.table import Table
from octavo_documents.limits import Limits
from octavo_documents.model import Unreadable
from octavo_documents.placement import StoredPages, assign
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.book import RUNS_ON, Pdf
from octavo_segments import plain

if TYPE_CHECKING:
    from octavo_documents.layout.covering import Scan

PART_PAGES = 12
_FIRST_PAGES = 3
"""Nothing can be set until the first part is read."""
_MARGINS = (0, 8)
"""How many more pages to read on either side, until a part reads as it did in the whole book."""
_LONGEST_LABEL = 400


@dataclass(slots=True)
class Part:
    numbers: range
    """Of its pages, from 0."""
    boxes: dict[int, tuple[Box, int]]
    """What shows of each page that it reaches, and by how many quarters that is turned."""
    stories: list[Story]
    """Those that start on its pages."""
    scans: dict[tuple[int, int], "Scan"]
    """For each page on which those are part of a picture, and each way that they run there."""
    book_pages: int
    title: str | None
    """The book's, if this is its first part."""
    author: str


def no_layout() -> Unreadable:
    return Unreadable(
        "no_layout",
        "The original layout is a PDF, of a book that came as a PDF. Ask for no layout, or no other format.",
    )


@dataclass
class Parts:
    path: Path
    limits: Limits
    notes: Path | None
    pages: StoredPages
    languages: Languages
    scratch: Path
    read_whole: Callable[[], Book]
    """With its translations assigned: for a book of the first release, which has no survey, and as a last resort."""

    @cached_property
    def reading(self) -> Reading:
        return Reading.load(self.notes, only=range(0))

    @cached_property
    def whole(self) -> Pdf:
        if not isinstance(book := self.read_whole(), Pdf):
            raise no_layout()
        return book

    def __iter__(self) -> Iterator[Part]:
        numbers, count = range(min(_FIRST_PAGES, PART_PAGES)), 1
        while numbers.start < count:
            yield (part := self.part(numbers))
            numbers, count = range(numbers.stop, numbers.stop + PART_PAGES), part.book_pages
            del part
            gc.collect()  # a reading is full of cycles, and the child seldom collects

    def part(self, numbers: range) -> Part:
        book = self._book(numbers)
        for passage in book.passages:
            if passage.page in numbers:
                passage.write(bilingual=False, noticed=set())
        count = len(book.document)
        numbers = range(max(0, numbers.start), min(count, numbers.stop))
        found = list(stories(book, numbers, self.translate))
        reached = {*numbers, *(line.page for story in found for line in story.lines)}
        boxes = {number: _box(book.document[number]) for number in reached}
        scans = _scans(book, found, self.scratch / str(numbers.start))
        return Part(numbers, boxes, found, scans, count, book.title, book.details().author)

    def reach(self, numbers: range) -> range:
        """These pages, and the others of the paragraphs that are on them."""
        spans = (self.reading if self._surveyed else self.whole.reading).survey[RUNS_ON]
        ends = [end for first, last in spans if first < numbers.stop and last >= numbers.start for end in (first, last)]
        return range(min([numbers.start, *ends]), max([numbers.stop - 1, *ends]) + 1)

    @property
    def _surveyed(self) -> bool:
        return RUNS_ON in self.reading.survey and len(self.reading.sheets) == len(self.pages)

    def _book(self, numbers: range) -> Pdf:
        """With every stored translation of these pages in its place."""
        own = [
            self.pages[index] for index, sheet in enumerate(self.reading.sheets[: len(self.pages)]) if sheet in numbers
        ]
        for margin in _MARGINS if self._surveyed and "whole" not in vars(self) else ():
            reach = self.reach(numbers)
            reading = Reading.load(self.notes, only=range(reach.start - margin, reach.stop + margin))
            book = Pdf(self.path, replace(self.limits), self.languages.source, reading)
            if not assign([it for it in book.passages if it.label or it.page in numbers], own).unplaced:
                return book
        return self.whole

    @cached_property
    def _labels(self) -> tuple[Table[str], Table[str]]:
        """The first translation of each short segment: by its words, and by those in any case."""
        exact, any_case = Table[str](), Table[str]()
        for sources, translations in reversed(self.pages):
            pairs = zip(sources, translations or (), strict=False)
            short = [(plain(source), plain(done)) for source, done in pairs if len(source) < _LONGEST_LABEL][::-1]
            exact.update(short)
            any_case.update((source.casefold(), done) for source, done in short)
        return exact, any_case

    def translate(self, text: str) -> str | None:
        """The translation that the book has of these very words, wherever they stand."""
        (exact, any_case), text = self._labels, tidy(text).strip()
        similar = any_case.get(text.casefold())
        return exact.get(text) or (similar and (similar.upper() if text.isupper() else similar))


def _scans(book: Pdf, found: list[Story], stem: Path) -> dict[tuple[int, int], "Scan"]:
    ways = {(it.page, 0 if it.vertical else it.zone.way) for story in found for it in story.lines if it.scanned}
    if not ways:
        return {}
    from octavo_documents.layout.covering import Scan

    return {
        (at, way): Scan(book.document[at], way, stem.with_suffix(f".{at}-{way}"), straighten=at in book.reading.scans)
        for at, way in ways
    }


def _box(page: pdfium.PdfPage) -> tuple[Box, int]:
    try:
        return Box(*page.get_bbox()), page.get_rotation() // 90
    finally:
        page.close()
