"""Where a glossary's terms occur. A term with capitals matches only with them, so "Will" is not "will"."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from octavo_segments import plain

# Scripts without capitals have no spaces, or join particles to their words: only the others have edges to match.
_CASED = r"[^\W\u0590-\u1cff\u2e80-\uffff]"
_CASED_WORD = re.compile(f"{_CASED}+")
_WORD = re.compile(r"\w+")


def on_page(terms: Mapping[str, str], segments: Iterable[str]) -> dict[str, str]:
    if not terms:
        return {}
    text = unicodedata.normalize("NFC", "\n".join(map(plain, segments)))
    return {term: terms[term] for term in _candidates(terms, text) if _pattern(term).search(text)}


def find(terms: Mapping[str, str], text: str) -> list[tuple[int, int, str]]:
    """Each occurrence as start, end and term. Of two that overlap, the earlier and then the longer is taken."""
    hits = [(*hit.span(), term) for term in _candidates(terms, text) for hit in _pattern(term).finditer(text)]
    taken: list[tuple[int, int, str]] = []
    for hit in sorted(hits, key=lambda hit: (hit[0], -hit[1], -len(hit[2]))):
        if not taken or hit[0] >= taken[-1][1]:
            taken.append(hit)
    return taken


def missed(terms: Mapping[str, str], source: str, translation: str) -> bool:
    """Whether a term of the source lacks its translation. Endings may differ, since grammar changes them."""
    text = translation.casefold()
    wanted = {terms[term].casefold() for _, _, term in find(terms, source)}
    return any(word[: max(3, len(word) - 2)] not in text for phrase in wanted for word in _WORD.findall(phrase))


def _candidates(terms: Iterable[str], text: str) -> Iterator[str]:
    """Rules out most of a large glossary by one look-up a term."""
    words = set(_CASED_WORD.findall(text.lower()))
    words |= {word.removesuffix(ending) for word in words if word[-1] == "s" for ending in ("s", "es")}
    for term in terms:
        key, is_word = _key(term)
        if key in (words if is_word else text):
            yield term


@lru_cache(maxsize=65536)
def _key(term: str) -> tuple[str, bool]:
    """A word, or else a character, that any text with this term has."""
    first = _CASED_WORD.search(term.lower())
    return (first[0], True) if first else (term[:1], False)


@lru_cache(maxsize=4096)
def _pattern(term: str) -> re.Pattern[str]:
    forms = (
        r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in form.split()) for form in (term, term.upper())
    )
    before = f"(?<!{_CASED})" if _CASED_WORD.match(term) else ""
    after = f"(?:e?s)?(?!{_CASED})" if _CASED_WORD.match(term[-1:]) else ""
    return re.compile(f"{before}(?:{'|'.join(forms)}){after}", re.IGNORECASE if term.islower() else 0)
