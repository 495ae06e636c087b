"""Where text can be cut with least harm to its meaning."""

import re
from collections.abc import Iterable
from itertools import pairwise

from octavo_translation.markup import Span

_CLOSERS = "\"'”’»«›‹)\\]」』"
# “ and ‘ close a quotation in German, and French sets a no-break space inside its marks.
_END = re.compile(
    rf"(?<![.!?…])[.!?…]+(?:[{_CLOSERS}“‘]|[\u00a0\u202f][»›])*\s+(?=(?:[\"'“‘«»„‚(\[¿¡_—]|(?<=«)\s)*(\w))"
    rf"|[。！？।॥۔؟։။][{_CLOSERS}]*"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Messrs|Dr|Prof|Rev|Hon|St|Mt|Sr|Jr|Capt|Col|Gen|Gov|Lt|Sgt|Sen|Rep|Fig|Vol|vol|Ch|pp?|vs|cf|viz)"
    r"|(?<![\w'’])[A-HJ-Z]|\.\w|^\W*[\dIVX]{1,4})$"
)
_PAUSES = [
    re.compile(pattern)
    for pattern in (
        rf"[.!?…;:][{_CLOSERS}]*\s+|[。！？；]|—+|--",
        rf",[{_CLOSERS}]*\s+|[、，]",
        r"\s+(?=(?:and|but|or|that|which|who|when|while|because|as|if)\s)",
        r"\s+",
    )
]


def sentences(text: str, breaks: Iterable[int] = ()) -> list[Span]:
    """The sentences, without the spaces between them. None runs across one of `breaks`."""
    cuts = {0, len(text), *breaks}
    for end in _END.finditer(text):
        abbreviated = end[0].rstrip() == "." and _ABBREVIATION.search(text, max(0, end.start() - 8), end.start())
        if not end[1] or not (end[1].islower() or abbreviated or (end[1].isdigit() and end[0].rstrip() == ".")):
            cuts.add(end.end())
    spans = (_trimmed(text, span) for span in pairwise(sorted(cuts)))
    return [span for span in spans if span[0] < span[1]]


def halves(text: str, span: Span) -> list[Span]:
    """Cut at the strongest pause near the middle, or in the very middle of a text that has none."""
    start, end = span
    middle, margin = (start + end) // 2, (end - start) // 6
    cut = middle
    for pause in _PAUSES:
        if cuts := [found.end() for found in pause.finditer(text, start + margin, end - max(1, margin))]:
            cut = min(cuts, key=lambda at: abs(at - middle))
            break
    return [half for half in (_trimmed(text, (start, cut)), _trimmed(text, (cut, end))) if half[0] < half[1]]


def within(text: str, span: Span, most: int) -> list[Span]:
    """Parts of at most this many characters."""
    if span[1] - span[0] <= most:
        return [span]
    return [part for half in halves(text, span) for part in within(text, half, most)]


def _trimmed(text: str, span: Span) -> Span:
    part = text[span[0] : span[1]]
    start = span[0] + len(part) - len(part.lstrip())
    return start, start + len(part.strip())
