"""The names and terms that recur in a book, which its translation should treat alike."""

import re
from collections import Counter
from collections.abc import Iterable

from octavo_segments import plain
from octavo_translation.languages import base

_TOKEN = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]{2,})*|\S")
_CONTRACTION = re.compile(r"['’](?:ll|re|ve)$")
_KATAKANA_OR_KANJI = re.compile(r"[ァ-ヺ][ァ-ヺー・]{2,}|[一-鿿]{2,}")
_TITLE = re.compile(r"\b(?:Dr|Mme|Mrs?|Ms|Prof|Sra?|St)\b\.?")
# German gives every noun a capital, but only the common ones go with an article, or one that has merged with "in".
_GERMAN_NOUN = re.compile(
    r"\b(?i:d(?:er|ie|as|e[mns])|(?:[mdsk]?ein|ihr|dies)(?:e[mnrs]?)?|[aiz]u?m|zur|vom|ins)"
    r" (?:[a-zäöüß]+e[mnrs]? )?([A-ZÄÖÜ]\w+)"
)
_LEAST_COUNT = 3
_LONGEST_NAME = 4
_MOST = 200
_MOST_CHARACTERS = 2_000_000
"""About 1,100 pages. A longer book is judged by its start, which bounds the time that a service spends on it."""


def propose(segments: Iterable[str], language: str) -> list[tuple[str, int]]:
    """Most frequent first. It goes by capitals and hyphens, and in Japanese by script."""
    counts: Counter[str] = Counter()
    inside: set[str] = set()
    lowercase: Counter[str] = Counter()
    nouns: Counter[str] = Counter()
    read = 0
    for text in map(plain, segments):
        if read > _MOST_CHARACTERS:
            break
        read += len(text)
        if base(language) == "ja":
            counts.update(_KATAKANA_OR_KANJI.findall(text))
            continue
        if base(language) == "de":
            nouns.update(_GERMAN_NOUN.findall(text))
        run: list[str] = []
        opens_sentence = True
        for token in (*_TOKEN.findall(_TITLE.sub(",", text)), "."):
            token = _CONTRACTION.sub("", token)
            if len(token) > 1 and token[0].isupper() and not token.isupper():
                if not opens_sentence:
                    inside.add(token)
                run.append(token)
            else:
                if 0 < len(run) <= _LONGEST_NAME:
                    counts[" ".join(run)] += 1
                if token.islower():
                    lowercase[token] += 1
                run = []
            opens_sentence = not (token[0].isalpha() or token in ",;")
    if base(language) != "ja":
        counts = _names(counts, inside, lowercase)
        counts.update({word: count for word, count in lowercase.items() if "-" in word and count > _LEAST_COUNT})
    return [(term, count) for term, count in counts.most_common() if count >= max(_LEAST_COUNT, 4 * nouns[term])][
        :_MOST
    ]


def _names(runs: Counter[str], inside: set[str], lowercase: Counter[str]) -> Counter[str]:
    """Drops the words that have a capital only because they open a sentence."""
    names: Counter[str] = Counter()
    for run, count in runs.items():
        words = run.split()
        while words and (
            words[0] not in inside or lowercase[words[0].lower()] > (1 if len(words) == 1 else 20) * count
        ):
            words.pop(0)
        if words:
            names[" ".join(words)] += count
    return names
