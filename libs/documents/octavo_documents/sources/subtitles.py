"""SRT and WebVTT, changed in place. A sentence that spans cues is translated whole, and shared out among them again."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, BinaryIO

from octavo_documents.book import Book
from octavo_documents.inline import UNSPACED, Mark, Node, Role, text_of
from octavo_documents.markup import Element
from octavo_documents.passage import Passage

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)[.,](\d{1,3})"
_TIMES = re.compile(rf"\s*{_TIME} *--> *{_TIME}")
_SRT = re.compile(rf"\s*(?:\d+\s*\n)?{_TIMES.pattern}")
_TAG = re.compile(r"(</?(?:[ibuvc]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\})", re.I)
_LEAD = re.compile(r"(?:\{\\[^{}]*\}|<v\b[^<>]*>)*(?:[-–—](?![-\d]) *|>> *|&gt;&gt; *)?")
_NEW_SPEAKER = re.compile(r"(?:<[ibu]>|\{\\[^{}]*\})*(?:[-–—](?!-)|<v\b|>>|&gt;&gt;|[A-Z][A-Z ]+:|[\[(♪])")
_ENDS = re.compile(r"[.!?…。！？؟।♪\])][\"'”’»」』]*$")
_PLACES_TO_CUT = re.compile(f"\\s+|(?<=[{UNSPACED}])(?=[^\\W_])")
_LONGEST_PAUSE_SECONDS, _MOST_CUES, _LINE_WIDTH = 2.0, 8, 42

_Sign = tuple[str, tuple[str, ...]]
"""A character or a lone tag, and the tags that are open around it."""


def subtitle_format(text: str) -> str | None:
    return "vtt" if re.match(r"\s*WEBVTT(?!\S)", text) else "srt" if _SRT.match(text) else None


@dataclass(eq=False, slots=True)
class _Turn:
    """What one speaker says in one cue."""

    source: str
    start: float
    end: float
    opens_cue: bool
    written: str | None = None
    paired: bool = False


class Subtitles(Book):
    def __init__(self, text: str, format: str) -> None:
        self.format = format
        self._lines: list[str | list[_Turn]] = []
        self._sentences: list[list[Node]] = []
        self.passages = []
        for sentence in _sentences(self._parse(text)):
            nodes: list[Node] = []
            for turn in sentence:
                _extend(nodes, ["\n", *self._nodes(turn)] if nodes else self._nodes(turn))
            self._sentences.append(nodes)
            self.passages.append(Passage(nodes, partial(self._place, len(self.passages), sentence)))

    def _parse(self, text: str) -> list[_Turn]:
        lines = [line.rstrip() for line in text.strip().split("\n")]
        turns: list[_Turn] = []
        cue: list[_Turn] | None = None
        start = end = 0.0
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            if times := _TIMES.match(line):
                start, end, cue = _seconds(times.groups()[:4]), _seconds(times.groups()[4:]), []
                self._lines += [line, cue]
            elif cue is None or not line or (line.strip().isdecimal() and _TIMES.match(following)):
                self._lines.append(line)
                if (
                    cue is not None and self.format == "srt"
                ):  # which has nothing but cues, so any more text is this one's
                    self._lines.append(cue := [])
                else:
                    cue = None
            elif cue and not _NEW_SPEAKER.match(line):
                cue[-1].source += f"\n{line}"
            else:
                cue.append(_Turn(line, start, end, opens_cue=not cue))
                turns.append(cue[-1])
        return turns

    def _nodes(self, turn: _Turn) -> list[Node]:
        nodes: list[Node] = []
        opened: list[Mark] = []
        for index, part in enumerate(_TAG.split(turn.source.removeprefix(_lead(turn)))):
            inside = opened[-1].children if opened else nodes
            if not index % 2:
                inside += [html.unescape(part) if self.format == "vtt" else part] * bool(part)
            elif part.startswith("</"):
                del opened[-1:]
            elif part[1].isalpha():
                inside.append(mark := Mark(Role.WRAP, part))
                opened.append(mark)
            else:
                inside.append(Mark(Role.ANCHOR, part, ordered=True))
        return nodes

    def _place(self, index: int, turns: list[_Turn], nodes: list[Node]) -> None:
        self._sentences[index] = nodes
        sizes = [len(text_of(self._nodes(turn))) for turn in turns]
        for turn, share in zip(turns, _shared(list(_signs(nodes, ())), sizes), strict=True):
            width = sum(1 + (sign > "\u2e7f") for sign, _ in share if len(sign) == 1)
            lines = _shared(share, [1, 1]) if width > _LINE_WIDTH else [share]
            turn.written = _lead(turn) + "\n".join(dict.fromkeys(map(self._spelled, lines)))
            turn.paired = any(isinstance(node, Mark) and node.role is Role.SOURCE for node in nodes)

    def _spelled(self, signs: list[_Sign]) -> str:
        parts = []
        for tags, run in groupby(signs, key=lambda sign: sign[1]):
            escape = self.format == "vtt"
            text = "".join(html.escape(s, quote=False) if escape and len(s) == 1 else s for s, _ in run)
            closing = (f"</{re.split('[ .>]', tag[1:])[0]}>" for tag in reversed(tags))
            parts.append("".join([*tags, text.replace("-->", "→"), *closing]))
        return "".join(parts).strip()

    def save(self, out: BinaryIO) -> None:
        lines = []
        for line in self._lines:
            if isinstance(line, str):
                lines.append(line)
            else:
                lines += [turn.written or turn.source for turn in line] + [turn.source for turn in line if turn.paired]
        out.write("\n".join(lines).encode() + b"\n")

    def rendered(self) -> Element:
        from lxml import etree

        page = etree.Element("p")
        said = (turn.written or turn.source for line in self._lines if not isinstance(line, str) for turn in line)
        page.text = html.unescape(_TAG.sub("", "\n".join(said)))
        return page

    def blocks(self) -> list["Block"]:
        from octavo_documents.flow import Block, Span, blocks_from_nodes

        looks = {"<i>": "italic", "<b>": "bold", "<u>": "underline"}

        def look(tag: str) -> Span:
            return Span(styles=frozenset([looks[tag]] if tag in looks else []))

        return [block for nodes in self._sentences for block in blocks_from_nodes(Block(), nodes, look)]


def _seconds(time: tuple[str, ...]) -> float:
    hours, minutes, seconds, fraction = time
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _lead(turn: _Turn) -> str:
    """The speaker's dash or name, and the cue's position."""
    return found[0] if (found := _LEAD.match(turn.source)) else ""


def _sentences(turns: list[_Turn]) -> Iterator[list[_Turn]]:
    sentence: list[_Turn] = []
    for turn in turns:
        if sentence and (len(sentence) == _MOST_CUES or not _carries_on(sentence[-1], turn)):
            yield sentence
            sentence = []
        sentence.append(turn)
    if sentence:
        yield sentence


def _carries_on(last: _Turn, turn: _Turn) -> bool:
    before, after = (_TAG.sub("", part.source).strip() for part in (last, turn))
    same_voice = _lead(turn).startswith("<v") and _lead(turn) == _lead(last)
    if not turn.opens_cue or (_NEW_SPEAKER.match(turn.source) and not same_voice):
        return False
    trails_off = before.endswith(("...", "…")) and after.lstrip(".… ")[:1].islower()
    return (
        bool(before and after)
        and turn.start - last.end <= _LONGEST_PAUSE_SECONDS
        and (trails_off or not _ENDS.search(before))
    )


def _extend(nodes: list[Node], more: list[Node]) -> None:
    """Italics that run on through several cues are one stretch."""
    if (
        nodes
        and len(more) > 1
        and isinstance(last := nodes[-1], Mark)
        and isinstance(first := more[1], Mark)
        and (last.role, last.what) == (Role.WRAP, first.what)
    ):
        last.children += [more[0], *first.children]
        more = more[2:]
    for node in more:
        if isinstance(node, str) and nodes and isinstance(nodes[-1], str):
            nodes[-1] += node
        else:
            nodes.append(node)


def _signs(nodes: list[Node], tags: tuple[str, ...]) -> Iterator[_Sign]:
    for node in nodes:
        if isinstance(node, str):
            yield from ((" " if character == "\n" else character, tags) for character in node)
        elif node.role is Role.ANCHOR:
            yield node.what, tags
        elif node.role is not Role.SOURCE:
            yield from _signs(node.children, (*tags, node.what) if node.what else tags)


def _shared(signs: list[_Sign], sizes: list[int]) -> list[list[_Sign]]:
    """Cut in proportion to `sizes`, between words and if possible after a comma. With too few words, the last stay up."""
    text = "".join(sign if len(sign) == 1 else "\0" for sign, _ in signs)
    places = [place.span() for place in _PLACES_TO_CUT.finditer(text) if place.start() > 0 and place.end() < len(text)]
    shares, start = [], 0
    for done, filled in enumerate(accumulate(sizes[:-1]), 1):
        if not places:
            break
        ideal, to_come = len(text) * filled / sum(sizes), len(sizes) - 1 - done
        choices = places[: max(1, len(places) - to_come)]
        best = min(choices, key=lambda place: abs(place[0] - ideal) - 8 * (not text[place[0] - 1].isalnum()))
        shares.append(signs[start : best[0]])
        start, places = best[1], places[places.index(best) + 1 :]
    return shares + [signs[start:]] * (len(sizes) - len(shares))
