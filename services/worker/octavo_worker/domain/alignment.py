"""Carries spans from a source text to its translation, by where the model looked as it wrote each word."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from octavo_translation.markup import Span

_WORD_OR_SIGN = re.compile(r"\w+(?:['’-]\w+)*|\S")
_ARTICLE = re.compile(r"\b(?:the|an?|d(?:er|ie|as|e[mns])|ein(?:e[mnrs]?)?|l[ae]|les|une?|o) ", re.IGNORECASE)
# A word belongs to a span if more than this share of its attention went there.
_BELONGS = 0.4


@dataclass(frozen=True)
class Aligned:
    """A translated sentence."""

    source: Span
    text: str
    rows: list[int]
    """For each character of `text`, its row of `attention`."""
    columns: list[int]
    """For each column of `attention`, a place in the source text."""
    attention: NDArray[np.float32]

    @classmethod
    def unchanged(cls, text: str, span: Span) -> "Aligned":
        length = span[1] - span[0]
        return cls(span, text[span[0] : span[1]], [*range(length)], [*range(*span)], np.eye(length, dtype=np.float32))

    def edited(self, start: int, end: int, text: str) -> "Aligned":
        row = self.rows[min(start, len(self.rows) - 1)]
        rows = self.rows[:start] + [row] * len(text) + self.rows[end:]
        return replace(self, text=self.text[:start] + text + self.text[end:], rows=rows)

    def span(self, start: int, end: int, *, worded: bool) -> Span:
        """The run of words that best matches this part of the source. If that is `worded`, it is no bare sign."""
        if start <= self.source[0] and end >= self.source[1]:
            return 0, len(self.text)
        words, shares = self._shares(start, end)
        fit = [not worded or self.text[at].isalnum() for at, _ in words]
        likeliest = max(range(len(words)), key=lambda index: (fit[index], shares[index]))
        best, best_gain, first, gain = (likeliest, likeliest), 0.0, 0, 0.0
        for index, share in enumerate(shares):
            if gain <= 0:
                first, gain = index, 0.0
            gain += share - _BELONGS
            if gain > best_gain and any(fit[first : index + 1]):
                best, best_gain = (first, index), gain
        return words[best[0]][0], words[best[1]][1]

    def point(self, at: int, *, leads: bool) -> int:
        """The gap that best parts what came before `at` from what came after. A tag that `leads` joins the next word."""
        if not self.source[0] < at < self.source[1]:
            return 0 if at <= self.source[0] else len(self.text)
        words, shares = self._shares(self.source[0], at)
        last = int(np.argmax(np.cumsum(np.array(shares) - 0.5)))
        return words[last + 1][0] if leads and last + 1 < len(words) else words[last][1]

    def _shares(self, start: int, end: int) -> tuple[list[Span], list[float]]:
        inside = np.array([start <= column < end for column in self.columns])
        if not inside.any():
            inside[max(0, bisect_right(self.columns, start) - 1)] = True
        by_row = self.attention[:, inside].sum(axis=1) / np.maximum(self.attention.sum(axis=1), 1e-9)
        words = [word.span() for word in _WORD_OR_SIGN.finditer(self.text)]
        return words, [float(by_row[self.rows[first:last]].mean()) for first, last in words]


class Paragraph:
    """Translated sentences, joined by whatever stood between their sources."""

    def __init__(self, source: str, parts: list[Aligned]) -> None:
        self._source, self._parts = source, parts
        self._starts = [part.source[0] for part in parts]
        self._offsets: list[int] = []
        pieces, length, cursor = [], 0, 0
        for part in parts:
            gap = source[cursor : part.source[0]]
            self._offsets.append(length + len(gap))
            pieces += [gap, part.text]
            length += len(gap) + len(part.text)
            cursor = part.source[1]
        self.text = "".join(pieces) + source[cursor:]

    def span(self, start: int, end: int) -> Span:
        inner = self._source[start:end]
        if not inner.strip():
            return self._point(start), self._point(end)
        start, end = start + len(inner) - len(inner.lstrip()), start + len(inner.rstrip())
        first, last = self._index(start), self._index(end - 1)
        opening, offset = self._parts[first], self._offsets[first]
        if start == opening.source[0] and end - start <= 2 and self._source[end - 1 : end + 1].isalpha():
            letter = next((at for at, sign in enumerate(opening.text) if sign.isalpha()), 0)
            return offset, offset + letter + 1  # a drop capital
        if first < last:
            closing = self._parts[last].point(end, leads=False)
            return offset + opening.point(start, leads=True), self._offsets[last] + closing
        found = opening.span(start, end, worded=any(map(str.isalnum, inner)))
        if found != (0, len(opening.text)):
            found = _adjusted(found, opening.text, inner.strip())
        return offset + found[0], offset + found[1]

    def _index(self, at: int) -> int:
        return max(0, bisect_right(self._starts, at) - 1)

    def _point(self, at: int) -> int:
        if not self._parts or at <= self._starts[0]:
            return at
        index = self._index(at)
        part = self._parts[index]
        beyond = max(0, at - part.source[1])
        return self._offsets[index] + part.point(at, leads=self._source[at - 1].isspace()) + beyond


def _adjusted(span: Span, translation: str, source: str) -> Span:
    """Corrects attention where it is known to stray: a name is simply there, and an article looks at its noun."""
    start, end = span
    copies = [] if source.islower() else [*re.finditer(rf"(?<!\w){re.escape(source)}(?!\w)", translation)]
    if copies:
        return min(copies, key=lambda copy: abs(copy.start() - start)).span()
    inside = _ARTICLE.match(translation, start, end)
    if inside and not _ARTICLE.match(source):
        return inside.end(), end
    if not inside and _ARTICLE.match(source):
        before = _ARTICLE.finditer(translation, max(0, start - 7), start)
        return next((article.start() for article in before if article.end() == start), start), end
    return span
