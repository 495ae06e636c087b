"""Reads a translated PDF a few pages at a time, so that memory does not grow with the book."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from octavo_documents.book import Book
from octavo_documents.inline import tidy
from octavo_documents.languages import Languages
from octavo_documents.layout.stories import Story, stories
from octavo_documents.limits import Limits
from octavo_documents.model import Unreadable
from octavo_documents.placement import StoredPages, assign
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.book import Pdf
from octavo_segments import plain

PART_PAGES = 16
_MARGINS = (1, 8, 64)
"""How many pages to read on either side of a part, until the paragraphs that run on are whole."""
_LONGEST_LABEL = 400


@dataclass(slots=True)
class Part:
    numbers: range
    """Of its pages, from 0."""
    book: Pdf
    stories: list[Story]
    """Those that start on its pages."""


def no_layout() -> Unreadable:
    return Unreadable(
        "no_layout",
        "The original layout is a PDF, of a book that came as a PDF. Ask for no layout, or no other format.",
    )


@dataclass
class Parts:
    path: Path
    limits: Limits
    reading: Reading
    pages: StoredPages
    languages: Languages
    read_whole: Callable[[], Book]
    """With its translations assigned. For a book of the first release, which stored no survey, and as a last resort."""

    @property
    def surveyed(self) -> bool:
        return bool(self.reading.survey) and len(self.reading.sheets) == len(self.pages)

    @cached_property
    def whole(self) -> Pdf:
        if not isinstance(book := self.read_whole(), Pdf):
            raise no_layout()
        return book

    @cached_property
    def first(self) -> Pdf:
        """As much as says the book's title and its number of pages."""
        return self._book(range(PART_PAGES))

    def __iter__(self) -> Iterator[Part]:
        count = len(self.first.document)
        yield self._part(self.first, range(min(PART_PAGES, count)))
        del self.first
        for start in range(PART_PAGES, count, PART_PAGES):
            yield self.part(range(start, min(start + PART_PAGES, count)))

    def part(self, numbers: range) -> Part:
        return self._part(self._book(numbers), numbers)

    def _part(self, book: Pdf, numbers: range) -> Part:
        for passage in book.passages:
            if passage.page in numbers:
                passage.write(bilingual=False, noticed=set())
        return Part(numbers, book, list(stories(book, numbers, self.translate)))

    def _book(self, numbers: range) -> Pdf:
        """With every stored translation of these pages in its place."""
        own = [page for page, sheet in zip(self.pages, self.reading.sheets, strict=False) if sheet in numbers]
        for margin in _MARGINS if self.surveyed and "whole" not in vars(self) else ():
            only = range(numbers.start - margin, numbers.stop + margin)
            book = Pdf(self.path, replace(self.limits), self.languages.source, replace(self.reading, only=only))
            if not assign([it for it in book.passages if it.label or it.page in numbers], own).unplaced:
                return book
        return self.whole

    @cached_property
    def _labels(self) -> tuple[dict[str, str], dict[str, str]]:
        pairs = (
            pair for sources, done in self.pages[::-1] for pair in zip(sources[::-1], (done or [])[::-1], strict=False)
        )
        exact = {plain(source): plain(done) for source, done in pairs if len(source) < _LONGEST_LABEL}
        return exact, {source.casefold(): done for source, done in exact.items()}

    def translate(self, text: str) -> str | None:
        """The translation that the book has of these very words, wherever they stand."""
        (exact, any_case), text = self._labels, tidy(text).strip()
        similar = any_case.get(text.casefold())
        return exact.get(text) or (similar and (similar.upper() if text.isupper() else similar))
