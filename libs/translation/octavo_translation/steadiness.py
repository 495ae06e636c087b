"""How steadily a translation renders names and terms: the paragraphs that have one, against those that have its spelling."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from octavo_translation.glossary import Glossary
from octavo_translation.languages import base

_WORD = re.compile(r"\w+")
_LETTERS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # vowel signs, which \w leaves out
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3400-\u9fff\uac00-\ud7af]+")
_SPACED = re.compile(rf"[ァ-ヺー・]{{2,}}|(?:[^\W\d\u0e00-\u109f\u1780-\u17ff\u3040-\ud7af]|[{_LETTERS}]){{2,}}")
# Here grammar changes a name's last letters: Anna, Anny. Elsewhere it only adds to them: Anna, Annas.
_CHANGING = frozenset("be bs cs el et fi hr hu hy is la lt lv pl ro ru sk sl sq sr uk".split())  # noqa: SIM905
_SAMPLE_PARAGRAPHS = 40


class Paragraph(NamedTuple):
    page: int
    source: str
    translation: str
    """Both are plain text."""


@dataclass(frozen=True)
class Rendering:
    term: str
    spelling: str
    paragraphs: int
    """Those whose source has the term."""
    kept: int
    """Those of them whose translation has the spelling."""
    pages: list[int]
    """Where the others are."""


def measure(paragraphs: Iterable[Paragraph], spellings: Mapping[str, str], language: str) -> dict[str, Rendering]:
    """For the terms that occur, the most frequent first. `language` is the translation's."""
    terms, stems = Glossary(spellings), {}
    found: Counter[str] = Counter()
    missed: dict[str, list[int]] = defaultdict(list)
    for paragraph in paragraphs:
        if not (here := _terms_in(terms, paragraph)):
            continue
        found.update(here)
        text = _normal(paragraph.translation)
        forms = text.casefold(), " " + " ".join(_WORD.findall(text))
        for term in here:
            if term not in stems:
                stems[term] = _stems(term, spellings[term], language)
            if not all(_has(stem, *forms) for stem in stems[term]):
                missed[term].append(paragraph.page)
    return {
        term: Rendering(term, spellings[term], count, count - len(missed[term]), list(dict.fromkeys(missed[term])))
        for term, count in found.most_common()
    }


def share(renderings: Iterable[Rendering]) -> float | None:
    """Of all their paragraphs, those that have the spelling. None if there are none."""
    counts = [(it.kept, it.paragraphs) for it in renderings]
    return sum(kept for kept, _ in counts) / sum(total for _, total in counts) if counts else None


def usual_spellings(paragraphs: Sequence[Paragraph], names: Iterable[str]) -> dict[str, str]:
    """For names that nobody has settled: the name itself if the translation keeps it, else the word that goes with it most."""
    terms = Glossary(dict.fromkeys(names, ""))
    texts: dict[str, list[str]] = defaultdict(list)
    for paragraph in paragraphs:
        for name in _terms_in(terms, paragraph):
            texts[name].append(paragraph.translation)
    spellings, candidates = {}, {}
    for name, own in texts.items():
        sample = own[:: len(own) // _SAMPLE_PARAGRAPHS + 1]
        if 2 * sum(name in text for text in sample) >= len(sample):
            spellings[name] = name
            continue
        counts = Counter(word for text in sample for word in _candidates(text))
        least = max(2, len(sample) / 5)
        candidates[name] = {word: count * len(own) / len(sample) for word, count in counts.items() if count >= least}
    wanted = {form for words in candidates.values() for word in words for form in (word, word.lower())}
    in_book = Counter(word for it in paragraphs if wanted for word in _candidates(it.translation) & wanted)
    for name, words in candidates.items():
        if not name.islower():  # a word that is more often without its capital has that only to open a sentence
            words = {it: n for it, n in words.items() if not it.islower() and in_book[it.lower()] <= in_book[it]}
        if words:  # by Dice's coefficient, and of equals the longest
            spellings[name] = max((n / (len(texts[name]) + in_book[it]), len(it), it) for it, n in words.items())[2]
    return spellings


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _terms_in(terms: Glossary, paragraph: Paragraph) -> list[str]:
    return list(dict.fromkeys(term for _, _, term in terms.find(_normal(paragraph.source))))


def _candidates(text: str) -> set[str]:
    """Its words. Where spaces do not show them, or particles join them, every run of two to five characters."""
    runs = _UNSPACED.findall(text)
    pieces = {run[at : at + size] for run in runs for size in range(2, 6) for at in range(len(run) - size + 1)}
    return pieces.union(_SPACED.findall(text))


def _stems(term: str, spelling: str, language: str) -> list[str]:
    """What must be in the text for each word of a spelling. One that has to begin a word there starts with a space."""
    stems, words = [], _WORD.findall(_normal(spelling))
    for place, word in enumerate(words, 1):
        shortened = word[: max(3, len(word) - 2)]
        if word.lower() == word.upper():  # a script without capitals, where particles join a name on either side
            stems.append(word)
        elif term.islower() or word.islower():  # a common word, which may be part of a compound
            stems.append(shortened.casefold())
        else:  # a name; any word but its last may be an adjective
            stems.append(" " + (shortened if base(language) in _CHANGING or place < len(words) else word))
    return stems


def _has(stem: str, folded: str, words: str) -> bool:
    return (stem in words or stem.upper() in words) if stem[0] == " " else stem in folded
