"""Pairs a paragraph's sentences with its translation's, in order, by their meaning and their length.

The constants were set with `python -m bench.meaning --tuning`, and on freely translated fiction.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf, log

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Runs = tuple[Array, Array]
"""For each run of so many sentences in a row: its vector, and its length in tokens."""

_MOST_IN_LINK = 5
# Costs are in units of dissimilarity. A gap is dear, since an idiom and its translation may have little in common.
_GAP_COST = 0.42
_JOIN_COST = 0.05
_LENGTH_COST = 0.02
_MOST_LENGTH_COST = 0.5
_SURE_MATCH = 0.6
# What counts when a link is tried without one of its sentences.
_LENGTH_WEIGHT = 0.1
_COVERAGE_WEIGHT = 2
_LEAST_GAIN = 0.012


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    states: Array
    """The model's vector for each token."""

    @cached_property
    def vector(self) -> Array:
        return _unit(self.states.mean(axis=0))


@dataclass(frozen=True)
class Link:
    """Sentences that translate each other. One side is empty where a sentence has no counterpart."""

    source: list[Sentence]
    draft: list[Sentence]

    @cached_property
    def similarity(self) -> float:
        if not self.source or not self.draft:
            return 0
        return float(_runs(self.source, len(self.source))[0][0] @ _runs(self.draft, len(self.draft))[0][0])


def tokens(sentences: list[Sentence]) -> int:
    return sum(len(sentence.states) for sentence in sentences)


def align(source: list[Sentence], draft: list[Sentence]) -> list[Link]:
    """Every sentence in one link. Time and memory grow with the product of the two counts."""
    if not source or not draft:
        return [Link([sentence], []) for sentence in source] + [Link([], [sentence]) for sentence in draft]
    ratio = _length_ratio(_runs(source, 1), _runs(draft, 1))
    return [part for link in _cheapest(source, draft, ratio) for part in _pruned(link, ratio)]


def _cheapest(source: list[Sentence], draft: list[Sentence], ratio: float) -> list[Link]:
    lefts, rights = (
        {size: _runs(side, size) for size in range(1, _MOST_IN_LINK) if size <= len(side)} for side in (source, draft)
    )
    shapes = [(left, right) for left in lefts for right in rights if left + right <= _MOST_IN_LINK]
    costs = {(left, right): _costs(lefts[left], rights[right], left + right, ratio).tolist() for left, right in shapes}
    # For so many sentences of each side: the least cost, and the shape of the last link.
    best = {(0, 0): (0.0, 0, 0)}
    for row in range(len(source) + 1):
        for column in range(0 if row else 1, len(draft) + 1):
            best[row, column] = min(
                (
                    best[row - left, column - right][0]
                    + (costs[left, right][row - left][column - right] if left and right else _GAP_COST),
                    left,
                    right,
                )
                for left, right in ((1, 0), (0, 1), *shapes)
                if left <= row and right <= column
            )
    links = []
    row, column = len(source), len(draft)
    while row or column:
        _, left, right = best[row, column]
        links.append(Link(source[row - left : row], draft[column - right : column]))
        row, column = row - left, column - right
    return links[::-1]


def _pruned(link: Link, ratio: float) -> list[Link]:
    """A sentence with no counterpart is often joined to its neighbour's link, which is then better without it."""
    trials = [(_gain(link, rest, ratio), rest, lone) for rest, lone in _without_one(link)]
    gain, rest, lone = max(trials, key=lambda trial: trial[0], default=(-inf, link, link))
    if gain < _LEAST_GAIN:
        return [link]
    leads = (lone.source or lone.draft)[0] in (link.source[0], link.draft[0])
    return [lone, *_pruned(rest, ratio)] if leads else [*_pruned(rest, ratio), lone]


def _without_one(link: Link) -> Iterator[tuple[Link, Link]]:
    source, draft = link.source, link.draft
    for at in range(len(source) if len(source) > 1 else 0):
        yield Link(source[:at] + source[at + 1 :], draft), Link([source[at]], [])
    for at in range(len(draft) if len(draft) > 1 else 0):
        yield Link(source, draft[:at] + draft[at + 1 :]), Link([], [draft[at]])


def _gain(whole: Link, rest: Link, ratio: float) -> float:
    """Meaning and length fit better without a stray sentence, and no token of the other side loses its best match."""
    misfits = [abs(log(tokens(link.draft) / tokens(link.source) / ratio)) for link in (whole, rest)]
    if len(rest.source) < len(whole.source):
        lost = _coverage(whole.draft, whole.source) - _coverage(whole.draft, rest.source)
    else:
        lost = _coverage(whole.source, whole.draft) - _coverage(whole.source, rest.draft)
    return rest.similarity - whole.similarity + _LENGTH_WEIGHT * (misfits[0] - misfits[1]) - _COVERAGE_WEIGHT * lost


def _coverage(covered: list[Sentence], by: list[Sentence]) -> float:
    """The mean similarity of each token to the nearest on the other side."""
    left, right = (_unit(np.concatenate([sentence.states for sentence in side])) for side in (covered, by))
    return float((left @ right.T).max(axis=1).mean())


def _costs(source: Runs, draft: Runs, sentences: int, ratio: float) -> Array:
    """Of linking each source run with each translated one."""
    (source_vectors, source_tokens), (draft_vectors, draft_tokens) = source, draft
    expected = source_tokens[:, None] * ratio
    # The variance of a translation's length grows with the length.
    length = np.minimum(_LENGTH_COST * (draft_tokens - expected) ** 2 / (draft_tokens + expected), _MOST_LENGTH_COST)
    # Counted for each sentence, or one large link would always be cheaper than the small ones in it.
    cost: Array = (1 - source_vectors @ draft_vectors.T) * sentences / 2 + length + _JOIN_COST * (sentences - 2)
    return cost


def _runs(sentences: list[Sentence], size: int) -> Runs:
    """Adding the sentences' vectors saves embedding each run."""
    lengths = np.array([len(sentence.states) for sentence in sentences], dtype=np.float32)
    weighted = np.stack([sentence.vector for sentence in sentences]) * lengths[:, None]
    count = len(sentences) - size + 1
    vectors = np.sum([weighted[start : start + count] for start in range(size)], axis=0)
    return _unit(vectors), np.convolve(lengths, np.ones(size, dtype=np.float32), "valid")


def _length_ratio(source: Runs, draft: Runs) -> float:
    """Tokens of translation to one of source, from the sentences that are each other's best match."""
    matrix = source[0] @ draft[0].T
    partners = matrix.argmax(axis=1)
    sure = (matrix.argmax(axis=0)[partners] == np.arange(len(partners))) & (matrix.max(axis=1) > _SURE_MATCH)
    # With few of those, the usual ratio prevails: a translation is a little longer.
    return float(np.median([*(draft[1][partners] / source[1])[sure], 1.1, 1.1]))


def _unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
