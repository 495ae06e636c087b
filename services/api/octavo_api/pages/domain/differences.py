"""What changed between two texts, word by word."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

Change = Literal["kept", "removed", "added"]
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so there each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
# A word carries the space before it. Alone, spaces are so common that the matcher ignores them, and loses its way.
_TOKEN = re.compile(rf"\s?(?:(?:[^\W{_UNSPACED}]|[{_MARKS}])+|.)", re.DOTALL)
_MOST_TOKENS = 2000
"""Matching takes quadratic time, so a longer text is compared in pieces of several tokens."""


@dataclass(frozen=True)
class Run:
    change: Change
    text: str


def words(before: str, after: str) -> list[Run]:
    """The kept and removed runs make up `before`, and the kept and added ones `after`."""
    old, new = _tokens(before), _tokens(after)
    runs: list[Run] = []
    for tag, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "".join(old[i:j]), "".join(new[k:m])
        kept = len(was) if tag == "equal" else int(was[:1] == now[:1] == " ")
        runs += [Run("kept", was[:kept]), Run("removed", was[kept:]), Run("added", now[kept:])]
    grouped = groupby((run for run in runs if run.text), key=lambda run: run.change)
    return [Run(change, "".join(run.text for run in group)) for change, group in grouped]


def _tokens(text: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(text)
    size = len(tokens) // _MOST_TOKENS + 1
    return ["".join(tokens[start : start + size]) for start in range(0, len(tokens), size)]
