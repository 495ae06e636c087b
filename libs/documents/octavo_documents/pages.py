"""Segments gathered into pages, and stored pages matched to segments again."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from octavo_documents.inline import Segment, tidy
from octavo_documents.limits import PAGE_CHARACTERS
from octavo_documents.model import Page
from octavo_documents.passage import Passage
from octavo_segments import TAG, fault, plain, tags

MOST_SEGMENTS = 120  # a model miscounts a longer list, however short its entries
LONGEST_TITLE = 300

StoredPages = Sequence[tuple[list[str], list[str] | None]]


def short_title(title: str) -> str:
    return tidy(title).strip()[:LONGEST_TITLE]


def paginate(passages: list[Passage], first_title: str) -> tuple[list[str], list[Page]]:
    """The chapters' titles and the pages. A label that repeats other text is neither translated nor charged again."""
    seen = {segment.source for passage in passages if not passage.label for segment in passage.segments}
    chapters: list[str] = []
    pages: list[Page] = []
    title: str | None = first_title
    filled, sheet = 0, None
    for passage in passages:
        if passage.chapter is not None:
            title = short_title(passage.chapter) or f"Section {len(chapters) + 1}"
        for segment in passage.segments:
            if passage.label:
                if segment.source in seen:
                    continue
                seen.add(segment.source)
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


def assign(passages: list[Passage], pages: StoredPages) -> set[Segment]:
    """Gives each segment its translation, and returns the segments at which an untranslated page starts.

    A translation goes only to the same words, so a parser that has changed since the import cannot misplace it.
    Position decides between repeats.
    """
    stored = [
        (number, source, None if translations is None else translations[index])
        for number, (sources, translations) in enumerate(pages)
        for index, source in enumerate(sources)
    ]
    places = defaultdict(list)
    for index, (_, source, _) in enumerate(stored):
        places[plain(source)].append(index)
    noticed: dict[int, Segment] = {}
    cursor = 0
    for passage in passages:
        for segment in passage.segments:
            if not (found := places.get(plain(segment.source))):
                continue
            index = found[min(bisect_left(found, cursor), len(found) - 1)]
            if passage.label:
                cursor += index == cursor
                if stored[index][2] is None:
                    index = next((i for i in found if stored[i][2] is not None), index)
            else:
                cursor = index + 1
            number, source, translation = stored[index]
            if translation is not None:
                segment.translation = _fitted(segment.source, source, translation)
            elif not passage.label and not passage.heading:
                noticed.setdefault(number, segment)
    return set(noticed.values())


def _fitted(source: str, stored_source: str, translation: str) -> str:
    if translation == stored_source:
        return source
    if fault(source, translation) is None:
        return translation
    # The words are the same but the markup is now seen differently: keep the words, and every mark after them.
    return TAG.sub("", translation) + "".join(tags(source))
