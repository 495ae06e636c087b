"""What a replacement would change, paragraph by paragraph, and the source term that it is about."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from octavo_api.pages.domain import corrections
from octavo_api.search.domain import matching
from octavo_api.search.domain.matching import Query
from octavo_segments import plain
from octavo_translation.glossary.matching import Glossary

MOST_HITS = 100_000
MOST_CHARACTERS = 10_000_000
"""Of the paragraphs that have a hit. They are all stored in one transaction."""
_LEAST_AGREEMENT = 0.6


class PageText(NamedTuple):
    number: int
    source: list[str]
    translation: list[str | None]


class Paragraph(NamedTuple):
    page: int
    segment: int
    before: str
    hits: list[tuple[int, int, int, str]]
    """Each one's number in the replacement, its start and end in the plain text, and its new text."""

    def after(self, unticked: Collection[int] = ()) -> str:
        changes = [((start, end), new) for number, start, end, new in self.hits if number not in unticked]
        return matching.replace(self.before, changes) if changes else self.before


class BadReplacement(Exception):
    pass


class Planner:
    """Numbers the hits from 1, through all the pages and books that it is given."""

    def __init__(self, query: Query, replacement: str) -> None:
        self._query, self._replacement = query, replacement
        self._hits = self._characters = 0

    def plan(self, pages: Iterable[PageText]) -> list[Paragraph]:
        planned = []
        for page in pages:
            found = [self._paragraph(page.number, index, it) for index, it in enumerate(page.translation) if it]
            if changed := [paragraph for paragraph in found if paragraph.hits]:
                self._check(page, changed)
                planned += changed
        return planned

    def _paragraph(self, page: int, index: int, segment: str) -> Paragraph:
        paragraph = Paragraph(page, index, segment, [])
        if spans := self._query.spans(segment):
            text = plain(segment)
            for start, end in spans:
                if (new := self._query.cased(self._replacement, text[start:end])) != text[start:end]:
                    self._hits += 1
                    paragraph.hits.append((self._hits, start, end, new))
        return paragraph

    def _check(self, page: PageText, changed: Sequence[Paragraph]) -> None:
        self._characters += sum(len(paragraph.before) for paragraph in changed)
        if self._hits > MOST_HITS or self._characters > MOST_CHARACTERS:
            raise BadReplacement(
                f"One replacement can change {MOST_HITS:,} places, in paragraphs of {MOST_CHARACTERS:,} characters. "
                "Look for a longer text, or go book by book."
            )
        after = [translation or source for source, translation in zip(page.source, page.translation, strict=True)]
        for paragraph in changed:
            after[paragraph.segment] = paragraph.after()
        if fault := corrections.fault(page.number, page.source, after):
            raise BadReplacement(f"This replacement would spoil a page. {fault}")


def source_term(
    query: Query, pages: Iterable[PageText], proposed: Iterable[str], glossary: Mapping[str, str]
) -> str | None:
    """The term that the query's text translates: by the glossary, or else the one that is in most of the same paragraphs."""
    if settled := [term for term, translation in glossary.items() if translation == query.text]:
        return settled[0]
    candidates = Glossary({term: "" for term in (*proposed, query.text.strip()) if term not in glossary})
    with_term: Counter[str] = Counter()
    with_both: Counter[str] = Counter()
    with_hit = 0
    for page in pages:
        for source, translation in zip(page.source, page.translation, strict=True):
            if translation:
                terms = candidates.on_page([source]).keys()
                with_term.update(terms)
                if query.spans(translation):
                    with_hit += 1
                    with_both.update(terms)
    agreement = {term: 2 * count / (with_term[term] + with_hit) for term, count in with_both.items()}
    words = len(query.text.split())
    ranked = sorted(agreement, key=lambda it: (-agreement[it], it != query.text, abs(len(it.split()) - words)))
    return ranked[0] if ranked and agreement[ranked[0]] >= _LEAST_AGREEMENT else None
