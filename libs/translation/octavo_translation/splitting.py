"""Cuts a page in two for an LLM that cannot take it whole, and joins the answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

from octavo_segments import TAG, escape
from octavo_translation import languages, markup
from octavo_translation.page import PageInput
from octavo_translation.sentences import halves

_SHORTEST_TO_CUT = 200
_NO_SPACES = ("ja", "yue", "zh")


@dataclass(frozen=True)
class Split:
    first: PageInput
    second: PageInput
    join: Callable[[list[str], list[str]], list[str]]


def fits(page: PageInput, most_characters: int) -> bool:
    return sum(map(len, page.segments)) <= most_characters


def split(page: PageInput) -> Split | None:
    """Between segments if there are several, else inside the one. The first half is the second's context."""
    if len(page.segments) > 1:
        lengths = list(accumulate(map(len, page.segments)))
        cut = min(range(1, len(lengths)), key=lambda count: abs(2 * lengths[count - 1] - lengths[-1]))
        return _split(page, page.segments[:cut], page.segments[cut:], lambda first, second: first + second)
    text, _ = markup.parse(segment := "".join(page.segments))
    if page.draft is not None:  # nothing says where the translation would have to be cut
        return None
    if len(text.strip()) < _SHORTEST_TO_CUT or len(parts := halves(text, (0, len(text)))) < 2:
        return None
    cut, opened = _locate(segment, len(escape(text[: parts[1][0]])))
    # A tag that spans the cut is closed and opened again, so that each half is well-formed.
    closing, reopening = [f"</m{number}>" for number in reversed(opened)], [f"<m{number}>" for number in opened]
    space = "" if languages.base(page.target_language) in _NO_SPACES else " "

    def join(first: list[str], second: list[str]) -> list[str]:
        return [_without(first[0], closing).rstrip() + space + _without(second[0], reopening).lstrip()]

    return _split(page, [segment[:cut].rstrip() + "".join(closing)], ["".join(reopening) + segment[cut:]], join)


def _split(
    page: PageInput, first: list[str], second: list[str], join: Callable[[list[str], list[str]], list[str]]
) -> Split:
    before = "\n".join([page.before or "", *first]).strip()
    draft, cut = page.draft, len(first)
    return Split(
        replace(page, segments=first, draft=draft and draft[:cut]),
        replace(page, segments=second, draft=draft and draft[cut:], before=before),
        join,
    )


def _locate(segment: str, length: int) -> tuple[int, list[str]]:
    """The place in the segment that has this much escaped text before it, and the tags that are open there."""
    opened: list[str] = []
    for tag in TAG.finditer(segment):
        if tag.start() > length or (tag.start() == length and not tag[1]):
            break
        length += len(tag[0])
        if tag[1]:
            opened.pop()
        elif not tag[3]:
            opened.append(tag[2])
    return length, opened


def _without(segment: str, tags: list[str]) -> str:
    for tag in tags:
        segment = segment.replace(tag, "")
    return segment
