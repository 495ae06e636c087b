"""Segments gathered into pages."""

from itertools import accumulate

from octavo_documents.inline import Segment, tidy
from octavo_documents.limits import PAGE_CHARACTERS
from octavo_documents.model import Page
from octavo_documents.passage import Passage
from octavo_segments import plain

MOST_SEGMENTS = 120  # a model miscounts a longer list, however short its entries
LONGEST_TITLE = 300


def short_title(title: str) -> str:
    return tidy(title).strip()[:LONGEST_TITLE]


def repeated_labels(passages: list[Passage]) -> set[Segment]:
    """A label that repeats other text is neither translated nor charged again."""
    seen = {segment.source for passage in passages if not passage.label for segment in passage.segments}
    repeats = set()
    for segment in (segment for passage in passages if passage.label for segment in passage.segments):
        if segment.source in seen:
            repeats.add(segment)
        seen.add(segment.source)
    return repeats


def paginate(passages: list[Passage], first_title: str) -> tuple[list[str], list[Page]]:
    """The chapters' titles and the pages."""
    repeats = repeated_labels(passages)
    chapters: list[str] = []
    pages: list[Page] = []
    title: str | None = first_title
    filled, sheet = 0, None
    for passage in passages:
        if passage.chapter is not None:
            title = short_title(passage.chapter) or f"Section {len(chapters) + 1}"
        for segment in passage.segments:
            if segment in repeats:
                continue
            size = len(plain(segment.source))
            room = PAGE_CHARACTERS if passage.page is None else 4 * PAGE_CHARACTERS
            if title is not None:
                chapters.append(title)
            if (
                title is not None
                or passage.page != sheet
                or filled + size > room
                or len(pages[-1].segments) >= MOST_SEGMENTS
            ):
                pages.append(Page(len(chapters), []))
                title, filled, sheet = None, 0, passage.page
            pages[-1].segments.append(segment.source)
            filled += size
    return chapters, pages


def sheets_of(passages: list[Passage], pages: list[list[str]]) -> list[int]:
    """For each page, the PDF's page on which it starts, from 0."""
    repeats = repeated_labels(passages)
    places = [passage.page or 0 for passage in passages for segment in passage.segments if segment not in repeats]
    return [places[min(start, len(places) - 1)] for start in accumulate(map(len, pages[:-1]), initial=0)]
