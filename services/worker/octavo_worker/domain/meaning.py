"""What to tell a proofreader, given how a draft's sentences line up with its source's."""

from collections.abc import Iterator
from itertools import islice

from octavo_segments import TAG, plain
from octavo_translation.doubts import Doubt
from octavo_translation.sentences import sentences, within
from octavo_worker.domain.sentence_alignment import Link, Sentence, align, tokens

MOST_SENTENCES = 200
"""Of one paragraph. The rest is not checked."""
_LONGEST_SENTENCE = 400
_MOST_DOUBTS = 3
# With fewer tokens than these, a heading, a name or a curt reply is translated too freely to be judged.
_LEAST_LONE_SENTENCE = 8
_LEAST_SENTENCE = 12
_LEAST_PARAGRAPH = 16
# Similarities.
_WRONG_SENTENCE = 0.4
_WRONG_PARAGRAPH = 0.55
_DOUBTFUL_PARAGRAPH = 0.7
_MOVED_SENTENCE = 0.7
_MOVED_PARAGRAPH = 0.75
_CLEAR_LEAD = 0.1


def sentences_of(source: str, draft: str) -> tuple[list[str], list[str]]:
    """The sentences of a segment and of its draft. An unchanged segment has none: that is the gate's to judge."""
    return ([], []) if plain(source) == plain(draft) else (_split(source), _split(draft))


def _split(segment: str) -> list[str]:
    # An empty tag may be a line break, and then it parts two words.
    text = plain(TAG.sub(lambda tag: " " if tag[3] else "", segment))[: MOST_SENTENCES * _LONGEST_SENTENCE]
    parts = (text[start:end] for span in sentences(text) for start, end in within(text, span, _LONGEST_SENTENCE))
    return [part for part in parts if any(map(str.isalpha, part))][:MOST_SENTENCES]


def doubts(page: list[Link]) -> list[Doubt]:
    """`page` links each paragraph's sentences with those of its draft."""
    numbers = range(1, len(page) + 1)
    return [doubt for number in numbers for doubt in islice(_doubts(page, number), _MOST_DOUBTS)]


def _doubts(page: list[Link], number: int) -> Iterator[Doubt]:
    source, draft = page[number - 1].source, page[number - 1].draft
    if max(tokens(source), tokens(draft)) < _LEAST_PARAGRAPH:
        return
    links = align(source, draft)
    if MOST_SENTENCES in (len(source), len(draft)):
        # The two sides were cut at different places, so their ends do not match.
        matched = [index for index, link in enumerate(links) if link.similarity >= _MOVED_SENTENCE]
        links = links[: matched[-1]] if matched else links
    if source and draft and links and (note := _wrong_paragraph(page, number, _fit(links))):
        yield Doubt(number, "meaning", note)
        return
    omitted = [link.source[0] for link in links if not link.draft]
    added = [link.draft[0] for link in links if not link.source]
    for link in links:
        if not link.draft and _is_unmatched(link.source[0], added):
            yield Doubt(number, "omission", f"This sentence seems to be left out: {_quoted(link.source)}")
        elif not link.source and _is_unmatched(link.draft[0], omitted):
            yield Doubt(number, "addition", f"This sentence seems to have no source: {_quoted(link.draft)}")
        elif min(tokens(link.source), tokens(link.draft)) >= _LEAST_SENTENCE and link.similarity < _WRONG_SENTENCE:
            yield Doubt(number, "meaning", f"This sentence seems to be mistranslated: {_quoted(link.source)}")


def _fit(links: list[Link]) -> float:
    """The mean similarity over the side that fits better. Half a good translation is an omission, not a wrong one."""
    similarities = [link.similarity for link in links]
    sides = [tokens(link.source) for link in links], [tokens(link.draft) for link in links]
    return max(sum(a * b for a, b in zip(similarities, side, strict=True)) / max(1, sum(side)) for side in sides)


def _wrong_paragraph(page: list[Link], number: int, fit: float) -> str | None:
    if fit >= _DOUBTFUL_PARAGRAPH:
        return None
    others = [Link(other.source, page[number - 1].draft) for at, other in enumerate(page, 1) if at != number]
    best = max(others, key=lambda link: link.similarity, default=None)
    if best and best.similarity >= max(_MOVED_PARAGRAPH, page[number - 1].similarity + _CLEAR_LEAD):
        return f"This seems to be the translation of another paragraph: {_quoted(best.source)}"
    return "The translation seems to say something other than its source." if fit < _WRONG_PARAGRAPH else None


def _is_unmatched(sentence: Sentence, others: list[Sentence]) -> bool:
    """A translator may move a sentence within its paragraph, or put an idiom in its place that has nothing in common."""
    moved = any(sentence.vector @ other.vector >= _MOVED_SENTENCE for other in others)
    return not moved and tokens([sentence]) >= (_LEAST_SENTENCE if others else _LEAST_LONE_SENTENCE)


def _quoted(side: list[Sentence]) -> str:
    text = side[0].text.strip('"“”„«»「」 \u00a0')
    return f"“{text if len(text) <= 80 else text[:79].rstrip() + '…'}”"
