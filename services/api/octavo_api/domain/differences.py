"""What changed between two texts, word by word."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

Change = Literal["kept", "removed", "added"]
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so there each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+|\s+|.", re.DOTALL)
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
    removed = added = ""
    for tag, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        was, now = "".join(old[i:j]), "".join(new[k:m])
        # A phrase that was rewritten reads better whole than cut up at each space that it shares with the old one.
        if tag != "equal" or (was.isspace() and (removed or added) and (j, m) != (len(old), len(new))):
            removed, added = removed + was, added + now
        else:
            runs += [Run("removed", removed), Run("added", added), Run("kept", was)]
            removed = added = ""
    return [run for run in (*runs, Run("removed", removed), Run("added", added)) if run.text]


def _tokens(text: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(text)
    size = len(tokens) // _MOST_TOKENS + 1
    return ["".join(tokens[start : start + size]) for start in range(0, len(tokens), size)]
