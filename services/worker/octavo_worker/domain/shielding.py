"""Hides from a small model what it would spoil: glossary terms, addresses, and characters that it does not know."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from octavo_translation import glossary

_ADDRESS = re.compile(r"(?:https?://|www\.)\S*[\w/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_WORD_OR_SIGN = re.compile(r"\w[\w\u0300-\u036f]*|\S")
_SPELLINGS = str.maketrans({"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L"})
_UNSEEN = "\u00ad\u200b\u2060\ufeff"


@dataclass(frozen=True)
class Swap:
    start: int
    end: int
    stand_in: str
    """What the model reads."""
    wanted: str
    """What the translation gets wherever the model has copied the stand-in."""
    required: bool = True


@dataclass(frozen=True)
class Shielded:
    text: str
    origins: list[int]
    """For each character, where it came from in the sentence."""
    swaps: list[Swap]


def shield(sentence: str, terms: Mapping[str, str], knows: Callable[[str], bool], *, opaque: bool) -> Shielded:
    """A readable stand-in lets the model get the grammar right. An `opaque` one is more surely copied."""
    spans = [(*found.span(), found[0], False) for found in _ADDRESS.finditer(sentence)]
    spans += [(start, end, terms[term], True) for start, end, term in glossary.find(terms, sentence)]
    spans += [(start, end, sentence[start:end], True) for start, end in _unknown(sentence, knows)]
    codes = (code for number in range(1, 10_000) if (code := f"X{number}X") not in sentence)
    swaps: list[Swap] = []
    for start, end, wanted, readable in sorted(spans, key=lambda span: (span[0], -span[1])):
        if swaps and start < swaps[-1].end:
            continue
        spelt = wanted if knows(wanted) else _respelt(wanted, knows)
        readable = readable and knows(spelt) and any(map(str.isalpha, spelt))
        if readable and wanted == sentence[start:end] and wanted.islower() and spelt != wanted:
            swaps.append(Swap(start, end, spelt, wanted, required=False))  # "naïve" is there to be translated
        else:
            swaps.append(Swap(start, end, spelt if readable and not opaque else next(codes), wanted))
    text, origins, cursor = "", [], 0
    for swap in (*swaps, Swap(len(sentence), len(sentence), "", "")):
        kept = [at for at in range(cursor, swap.start) if sentence[at] not in _UNSEEN]
        text += "".join(sentence[at] for at in kept) + swap.stand_in
        width = len(swap.stand_in)
        origins += kept + [swap.start + (swap.end - swap.start) * index // width for index in range(width)]
        cursor = swap.end
    return Shielded(text, origins, swaps)


def copies(swaps: list[Swap], translation: str) -> list[tuple[int, int, Swap]]:
    """Where the model has copied stand-ins, in order."""
    if not swaps:
        return []
    by_stand_in = {swap.stand_in.lower(): swap for swap in swaps}
    choices = "|".join(map(re.escape, sorted(by_stand_in, key=len, reverse=True)))
    found = re.finditer(rf"(?:(?<!\w)|(?=X\d))(?:{choices})(?:(?<=\dX)|(?=[ens]{{0,2}}\b))", translation, re.IGNORECASE)
    return [(*copy.span(), by_stand_in[copy[0].lower()]) for copy in found if copy[0].lower() in by_stand_in]


def lost(swaps: list[Swap], translation: str) -> list[Swap]:
    copied = {swap.wanted for _, _, swap in copies(swaps, translation)}
    return [swap for swap in swaps if swap.required and swap.wanted not in copied]


def _unknown(sentence: str, knows: Callable[[str], bool]) -> list[tuple[int, int]]:
    """Words with unknown characters. A phrase in another script is one."""
    if knows(sentence):
        return []
    spans: list[tuple[int, int]] = []
    joinable = False
    for word in _WORD_OR_SIGN.finditer(sentence):
        if word[0] in _UNSEEN or knows(word[0]):
            joinable = False
            continue
        foreign = not knows(_respelt(word[0], knows))
        spans.append((spans.pop()[0] if foreign and joinable else word.start(), word.end()))
        joinable = foreign
    return spans


def _respelt(text: str, knows: Callable[[str], bool]) -> str:
    letters = unicodedata.normalize("NFC", text).translate(_SPELLINGS)
    return "".join(letter if knows(letter) else unicodedata.normalize("NFD", letter)[0] for letter in letters)
