"""Versions of what people edit, and the merge of two people's changes to it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def version(content: object) -> str:
    """It comes from the content alone, so it is right whoever wrote that, even a release that knows of no versions."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:20]


class Merge(NamedTuple, Generic[K, V]):
    merged: dict[K, V]
    """Both sides' changes. Where they conflict, it has yours."""
    conflicts: list[K]


def merge(base: Mapping[K, V | None] | None, yours: Mapping[K, V | None], theirs: Mapping[K, V | None]) -> Merge[K, V]:
    """Three-way, key by key: you made `yours` from `base`, and meanwhile the stored content became `theirs`.

    A value of None is the same as no entry. With no `base`, nobody can tell who changed what, so every difference conflicts.
    """
    merged, conflicts = {}, []
    for key in {**yours, **theirs}:
        value, other = yours.get(key), theirs.get(key)
        if base is not None and value == base.get(key):
            value = other
        elif value != other and (base is None or other != base.get(key)):
            conflicts.append(key)
        if value is not None:
            merged[key] = value
    return Merge(merged, conflicts)


def merge_segments(
    base: Sequence[str | None] | None, yours: Sequence[str], theirs: Sequence[str | None]
) -> tuple[list[str], list[int]]:
    """The same for the paragraphs of a page. The conflicts are indexes."""
    seen = None if base is None else dict(enumerate(base))
    merged, conflicts = merge(seen, dict(enumerate(yours)), dict(enumerate(theirs)))
    return [merged.get(index, segment) for index, segment in enumerate(yours)], conflicts
