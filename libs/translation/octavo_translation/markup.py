"""Takes a segment's tags off its text, and puts them on a translation so that none is lost, doubled or crossed."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from octavo_segments import NOT_IN_XML, TAG, escape, plain, unescape

Span = tuple[int, int]

_SLOPPY_TAG = re.compile(r"<\s{0,2}(/?)\s{0,2}m\s?(\d{1,9})\s{0,2}(/?)\s{0,2}>", re.IGNORECASE)
_ESCAPED_TAG = re.compile(r"&lt;(/?m\d{1,9} ?/?)&gt;")
_HTML = re.compile(r"</?(?:b|br|em|i|p|span|strong|u) ?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|[a-zA-Z]{2,8});")
_REACH = 24


@dataclass
class Mark:
    """A tag, and the characters of the plain text that it covers."""

    number: str
    start: int
    end: int
    paired: bool
    children: list["Mark"] = field(default_factory=list)


def parse(segment: str) -> tuple[str, list[Mark]]:
    """The plain text of a well-formed segment, and its outermost tags."""
    opened = [Mark("", 0, 0, paired=True)]
    length = cursor = 0
    for tag in TAG.finditer(segment):
        length += len(unescape(segment[cursor : tag.start()]))
        cursor = tag.end()
        if tag[1]:
            opened.pop().end = length
            continue
        mark = Mark(tag[2], length, length, paired=not tag[3])
        opened[-1].children.append(mark)
        if mark.paired:
            opened.append(mark)
    return plain(segment), opened[0].children


def walk(marks: list[Mark]) -> Iterator[Mark]:
    for mark in marks:
        yield mark
        yield from walk(mark.children)


def place(marks: list[Mark], text: str, spans: Mapping[str, Span]) -> str:
    """`text` as a segment, each tag as near to its span as the source's nesting allows."""
    return _write(marks, text, spans, 0, len(text))


def repair(source: str, translation: str) -> str:
    """`translation` with exactly the source's tags. Those that it has stay where they are, if they can."""
    source_text, marks = parse(source)
    if not _ESCAPED_TAG.search(source):
        translation = _ESCAPED_TAG.sub(r"<\1>", translation)
    parts = _SLOPPY_TAG.split(translation)
    pieces = [_as_text(piece, source_text) for piece in parts[::4]]
    starts: dict[str, int] = {}
    ends: dict[str, int] = {}
    length = 0
    for piece, closes, number in zip(pieces, parts[1::4], parts[2::4], strict=False):
        length += len(piece)
        # A tag that is opened twice and never closed was most likely meant to close.
        (ends if closes or number in starts else starts).setdefault(number, length)
    text = "".join(pieces)
    spans = {
        mark.number: _recover(mark, source_text, text, starts.get(mark.number), ends.get(mark.number))
        for mark in walk(marks)
    }
    return place(marks, text, spans)


def _as_text(piece: str, source_text: str) -> str:
    piece = _HTML.sub(lambda tag: tag[0] if tag[0] in source_text else " " * ("br" in tag[0].lower()), piece)
    return NOT_IN_XML.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), piece))


def _recover(mark: Mark, source_text: str, text: str, start: int | None, end: int | None) -> Span:
    scale = len(text) / max(1, len(source_text))
    inner = source_text[mark.start : mark.end]
    if not inner.strip():
        at = next((at for at in (start, end) if at is not None), None)
        at = _word_edge(text, round(mark.start * scale)) if at is None else at
        return at, at
    if start is not None and end is not None and text[start:end].strip():
        return start, end
    width = max(1, round(len(inner) * scale))
    if start is None and end is None:
        start = round(mark.start * scale)
        # A name or a note's number is often there unchanged.
        if (same := text.find(inner, max(0, start - 4 * _REACH), start + 4 * _REACH + len(inner))) >= 0:
            return same, same + len(inner)
    elif start is None:
        start = max(0, (end or 0) - width)
    start = max(0, min(start, len(text) - width))
    first, last = _word_edge(text, start), _word_edge(text, start + width)
    first += text[first : first + 1].isspace()
    return (first, last) if first < last else (start, start + width)


def _word_edge(text: str, at: int) -> int:
    """The nearest end of a word, or `at` in a script that has no spaces."""
    for distance in range(_REACH):
        for edge in (at + distance, at - distance):
            if edge <= 0 or edge >= len(text) or text[edge].isspace():
                return max(0, min(edge, len(text)))
    return at


def _write(marks: list[Mark], text: str, spans: Mapping[str, Span], low: int, high: int) -> str:
    placed = []
    for order, mark in enumerate(marks):
        start, end = (max(low, min(at, high)) for at in spans[mark.number])
        if start >= end and mark.end > mark.start:
            start, end = low, high  # it fell outside its parent, and a link around nothing cannot be followed
        placed.append([start, order, end])
    placed.sort()
    for this, following in pairwise(span for span in placed if span[2] > span[0]):
        if this[2] > following[0]:
            far = max(this[2], following[2])
            cut = following[0] if following[0] > this[0] else min(this[2], (this[0] + far + 1) // 2)
            this[2], following[0], following[2] = cut, cut, max(following[2], far if cut >= following[2] else 0)
    written, cursor = [], low
    for start, order, end in placed:
        mark, start = marks[order], max(start, cursor)
        written.append(escape(text[cursor:start]))
        cursor = max(start, end) if mark.paired else start
        if mark.paired:
            written.append(f"<m{mark.number}>{_write(mark.children, text, spans, start, cursor)}</m{mark.number}>")
        else:
            written.append(f"<m{mark.number}/>")
    return "".join(written) + escape(text[cursor:high])
