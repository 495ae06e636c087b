"""A revised edition keeps the translation of every paragraph that did not change, wherever it has moved."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from octavo_segments import plain


@dataclass(frozen=True)
class EarlierPage:
    source: list[str]
    translation: Sequence[str | None]
    by_hand: bool
    hand_segments: Collection[int] | None = None
    """Which paragraphs a person wrote, if not all of them."""


@dataclass(frozen=True)
class NewPage:
    characters: int
    all_characters: int
    kept: list[str | None] | None
    kept_by_hand: bool
    kept_hand_segments: list[int] | None = None


def carry_over(pages: Iterable[list[str]], earlier: Iterable[EarlierPage]) -> list[NewPage]:
    known: dict[str, deque[tuple[str, bool]]] = defaultdict(deque)
    for page in earlier:
        written = set(range(len(page.source)) if page.hand_segments is None else page.hand_segments)
        for index, (source, translation) in enumerate(zip(page.source, page.translation, strict=True)):
            if translation is not None:
                known[source].append((translation, page.by_hand and index in written))

    def take(segment: str) -> tuple[str | None, bool]:
        # The same words may have been translated differently in different places, so they are used in order.
        found = known.get(segment)
        return (None, False) if not found else found.popleft() if len(found) > 1 else found[0]

    new = []
    for segments in pages:
        taken = [take(segment) for segment in segments]
        kept = [translation for translation, _ in taken]
        lengths = [len(plain(segment)) for segment in segments]
        changed = sum(length for length, translation in zip(lengths, kept, strict=True) if translation is None)
        by_hand = [index for index, (_, by_hand) in enumerate(taken) if by_hand]
        new.append(NewPage(changed, sum(lengths), kept if any(kept) else None, bool(by_hand), by_hand or None))
    return new
