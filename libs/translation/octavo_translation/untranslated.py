"""Finds text that is not in the language asked for."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import islice
from typing import Literal

from babel.core import get_global

from octavo_translation import detector
from octavo_translation.languages import base

Verdict = Literal["translated", "unchanged", "doubtful", "echoed"]

_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"(?<!\S)\S*?(?:://|www\.|@|\w[_/\\=]\w)\S*")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_CITATION = re.compile(r"\d\s?[:(]\s?\d|\bpp?\. ?\d|\bdoi\b|\bet al\b|^\W*(?:\d+\W+)?[A-Z]\w+,? [A-Z]{1,3}[.,:]")
_PARAGRAPH_WORDS = 8
_PAGE_WORDS = 3
_LONGEST_EPIGRAPH = 500
_COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "de": "der die das und nicht ist ein eine mit sich auf zu von den dem ich sie war",
        "en": "the and of to was that with his her he she it is for not had you",
        "es": "el la los las y que de en una con por para del se su no era",
        "fr": "le la les et des une que de est dans pour qui pas il elle du au",
        "it": "il la che di e non una per con del della un gli era si le nel",
        "nl": "de het een en van niet dat ik zijn op te met voor hij ze was",
        "pl": "i w nie się na z że do to jest jak ale po co tak od był",
        "pt": "o a os as e que de não uma com para do da em um se ao",
        "ro": "și în de la cu nu să o un pe că din care este mai se era",
    }.items()
}
_ANY_COMMON_WORD = frozenset[str]().union(*_COMMON_WORDS.values())
_SCRIPTS = {
    "Arab": ("ARABIC",),
    "Cyrl": ("CYRILLIC",),
    "Deva": ("DEVANAGARI",),
    "Grek": ("GREEK",),
    "Hans": ("CJK",),
    "Hant": ("CJK",),
    "Hebr": ("HEBREW",),
    "Jpan": ("CJK", "HIRAGANA", "KATAKANA"),
    "Kore": ("HANGUL", "CJK"),
    "Latn": ("LATIN",),
    "Thai": ("THAI",),
}


def paragraph(source: str, translation: str, source_language: str) -> Verdict:
    """Names, numbers, addresses, references and quotations in a third language may rightly stay as they are."""
    if not _resembles(source, translation):
        return "translated"
    if len(translation) < 0.8 * len(source):
        source, translation = translation, source  # an echo may stop short, so ask how much of it is copied
    if (share := share_kept(source, translation)) < 0.6:
        return "translated"
    prose, words = _prose(source)
    if _weight(prose) < _PARAGRAPH_WORDS or 2 * len(prose) < len(words) or _is_citation(source):
        return "unchanged" if share >= 0.9 else "translated"
    return "echoed" if share >= 0.9 and detector.language_of(source) == base(source_language) else "doubtful"


def _resembles(source: str, translation: str) -> bool:
    """Whether two thirds of its first words are in the source. It is quick, and nearly always false."""
    sample = translation.split(maxsplit=24)[:24]
    new = (word for word in sample if word not in source)
    return next(islice(new, len(sample) // 3, None), None) is None


def share_kept(source: str, translation: str) -> float:
    """How many of the source's words, names apart, are still there."""
    prose, words = _prose(source)
    kept = set(_WORD.findall(translation))
    return sum(word in kept for word in prose) / len(prose) if prose else float(kept >= set(words))


def unchanged_page(sources: list[str], source_language: str, target_language: str) -> Verdict:
    """Verse and dialogue are prose too, though each line is short. A page of headings may be a page of names."""
    text = "\n".join(source for source in sources if not _is_citation(source))
    prose, words = _prose(text)
    if _weight(prose) < _PAGE_WORDS or 5 * len(prose) < 2 * len(words):
        return "doubtful" if len(words) >= _PAGE_WORDS else "unchanged"
    if (language := detector.language_of(text)) == base(target_language):
        return "unchanged"
    # An epigraph in a third language may have a page to itself. The detector alone is too unsure of short texts.
    common = _COMMON_WORDS.get(base(source_language))
    foreign = language != base(source_language) and common and common.isdisjoint(map(str.lower, words))
    return "doubtful" if foreign and len(text) <= _LONGEST_EPIGRAPH else "echoed"


def seems_another_language(text: str, target_language: str) -> bool:
    letters = list(filter(str.isalpha, text[:: len(text) // 40 + 1]))
    script = _script(target_language) if len(letters) >= 16 else None
    if script and 3 * sum(map(script.__contains__, map(_script_of, letters))) < len(letters):
        return True
    if (own := _COMMON_WORDS.get(base(target_language))) is None:
        return False
    words = _ANY_COMMON_WORD.intersection(text[:800].split())
    enough = 2 * len(own & words) + 5
    return len(words) >= enough and any(len(common & words) >= enough for common in _COMMON_WORDS.values())


def _prose(text: str) -> tuple[list[str], list[str]]:
    """The words that are no names, and all the words."""
    words = _WORD.findall(_ADDRESS.sub(" ", text))
    shouted = len(words) >= 2 * _PARAGRAPH_WORDS and text.isupper()
    return [word for word in words if len(word) > 1 and (shouted or not word[0].isupper())], words


def _weight(words: list[str]) -> int:
    # Chinese and Japanese have no spaces: about three characters make a word.
    return sum(max(1, len(word) // 3) if "\u3040" <= word[0] <= "\u9fff" else 1 for word in words)


def _is_citation(text: str) -> bool:
    return len(text) < 500 and bool(_YEAR.search(text) and _CITATION.search(text))


@lru_cache(maxsize=4096)
def _script_of(letter: str) -> str:
    return re.split("[ -]", unicodedata.name(letter, ""))[0]


@cache
def _script(tag: str) -> tuple[str, ...] | None:
    parts = tag.split("-")[1:] + get_global("likely_subtags").get(base(tag), "").split("_")
    return _SCRIPTS.get(next((part for part in parts if len(part) == 4), ""))
