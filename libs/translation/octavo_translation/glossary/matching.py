"""Where a glossary's terms occur. A term with capitals matches only with them, so "Will" is not "will"."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

import ahocorasick

from octavo_segments import plain

# Scripts without capitals have no spaces, or join particles to their words: only the others have edges to match.
_CASED = re.compile(r"[^\W\u0590-\u1cff\u2e80-\uffff]")
_ENDING = re.compile(f"(?:e?s)?(?!{_CASED.pattern})")
_WORD = re.compile(r"\w+")
_SPACES = re.compile(r"\s+")
_CHARACTER_OR_SPACES = re.compile(r"\s+|.")
# The automaton holds only the start of each term, so long terms do not make it large or slow to build.
_PREFIX = 16


class Glossary:
    """Terms made ready for matching. Build it once: a page then costs the same whatever their number.

    It never changes, so threads may share it.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms: Mapping[str, str] = MappingProxyType(dict(terms))
        self._places = {term: place for place, term in enumerate(terms)}
        self._exact: dict[str, list[str]] = {}
        self._any_case: dict[str, list[str]] = {}
        lengths: dict[str, set[int]] = defaultdict(set)
        for term in terms:
            if not (spelling := " ".join(term.replace("’", "'").split())):
                continue
            forms, table = {spelling, spelling.upper()}, self._exact
            if term.islower():
                forms, table = set(map(_lower, forms)), self._any_case
            for form in forms:
                table.setdefault(form, []).append(term)
                lengths[_lower(form[:_PREFIX])].add(len(form))
        self._automaton = ahocorasick.Automaton()
        for prefix, found in lengths.items():
            self._automaton.add_word(prefix, (len(prefix), tuple(found)))
        self._automaton.make_automaton()

    def on_page(self, segments: Iterable[str]) -> dict[str, str]:
        """The terms that occur in these segments, with their translations, in the glossary's order."""
        if not self.terms:
            return {}
        text = unicodedata.normalize("NFC", "\n".join(map(plain, segments)))
        groups = {id(terms): terms for _, _, terms in self._occurrences(text)}
        found = {term for terms in groups.values() for term in terms}
        return {term: self.terms[term] for term in sorted(found, key=self._places.__getitem__)}

    def find(self, text: str) -> list[tuple[int, int, str]]:
        """Each occurrence as start, end and term. Of two that overlap, the earlier and then the longer is taken."""
        hits = [(start, end, terms[0]) for start, end, terms in self._occurrences(text)]
        offsets = [*(found.start() for found in _CHARACTER_OR_SPACES.finditer(text)), len(text)] if hits else []
        taken: list[tuple[int, int, str]] = []
        for start, end, term in sorted(hits, key=lambda hit: (hit[0], -hit[1], -len(hit[2]), self._places[hit[2]])):
            if not taken or offsets[start] >= taken[-1][1]:
                taken.append((offsets[start], offsets[end], term))
        return taken

    def _occurrences(self, text: str) -> Iterator[tuple[int, int, list[str]]]:
        """Start, end and the terms that are spelt so. A run of white space counts as one character."""
        if not self._automaton:
            return
        text = _SPACES.sub(" ", text).replace("’", "'")
        lower = _lower(text)
        for last, (prefix_length, lengths) in self._automaton.iter(lower):
            start = last + 1 - prefix_length
            if start and _CASED.match(text, start) and _CASED.match(text, start - 1):
                continue
            for end in (start + length for length in lengths if start + length <= len(text)):
                for table, spelt in ((self._exact, text), (self._any_case, lower)):
                    if not (terms := table.get(spelt[start:end])):
                        continue
                    if not _CASED.match(spelt, end - 1):
                        yield start, end, terms
                    elif ending := _ENDING.match(spelt, end):
                        yield start, ending.end(), terms


def on_page(terms: Mapping[str, str], segments: Iterable[str]) -> dict[str, str]:
    return Glossary(terms).on_page(segments)


def find(terms: Mapping[str, str], text: str) -> list[tuple[int, int, str]]:
    return Glossary(terms).find(text)


def missed(terms: Mapping[str, str], source: str, translation: str) -> bool:
    """Whether a term of the source lacks its translation. Endings may differ, since grammar changes them."""
    text = translation.casefold()
    wanted = {terms[term].casefold() for _, _, term in find(terms, source)}
    return any(word[: max(3, len(word) - 2)] not in text for phrase in wanted for word in _WORD.findall(phrase))


def _lower(text: str) -> str:
    """Letter for letter, so that offsets hold: `lower` alone makes two characters of İ, and spells Σ by its place."""
    return text.replace("İ", "i").lower().replace("ς", "σ")
