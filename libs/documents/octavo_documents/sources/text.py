"""Plain text. Hard wraps are joined; verse and lists keep their lines."""

import re
import unicodedata
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

from octavo_documents.book import Book
from octavo_documents.inline import Mark, Node, Role
from octavo_documents.lines import CHAPTER, LIST_MARKER, LONGEST_HEADING, SENTENCE_END, Joiner
from octavo_documents.passage import Passage

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_NUMERAL = re.compile(r"(?:[IVXLC]+|\d{1,3})\.?$|[IVXLC]+\.\s+\S")
_BARE_NUMBER = re.compile(r"(?:[IVXLC]+|\d{1,3})\.?")
_EMPHASIS = re.compile(r"(?<![\w*])(_|\*{1,2})(?=[^\s_*])([^_*]{1,600}?)(?<=\S)\1(?![\w*])")
_TITLE = re.compile(r"^Title: +(\S.*)$", re.M)
_AUTHOR = re.compile(r"^Author: +(\S.*)$|\A(?:.+\n+){1,2} *(?i:by) +([A-Z][^\n,;:]{2,60}[^\W_])$", re.M)
_NARROWEST, _WIDEST = 36, 132


@dataclass(slots=True)
class _Paragraph:
    gap: str
    """The line ends before it."""
    prefix: str
    """Its indent, and its marker if it is in a list."""
    nodes: list[Node]
    lines: list[str]
    """As they are written."""
    heading: bool


def _width(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _wrap_width(lines: list[str]) -> int | None:
    """The column at which the text was wrapped, if it was: the length of lines that stop in mid-sentence."""
    pairs = [(line, following) for line, following in pairwise(lines[:20_000]) if line and following]
    widths = sorted(_width(line) for line, _ in pairs if not SENTENCE_END.search(line[-6:]))
    width = widths[len(widths) * 9 // 10] if widths else 0
    return width if _NARROWEST <= width <= _WIDEST else None


def _is_verse(lines: list[str]) -> bool:
    starts = [line.lstrip(" \t\u3000\"'“‘(_")[:1] for line in lines]
    return len(lines) > 2 and all(map(str.isupper, starts)) and max(map(len, lines)) < 64 and not lines[0].isupper()


def _is_wrapped(line: str, following: str, width: int, first: bool) -> bool:
    rest = following.lstrip()
    hanging = first and LIST_MARKER.match(line.lstrip())
    if _indent(following) > _indent(line) and not hanging and not (rest[0].islower() and _width(line) > width * 0.85):
        return False
    if LIST_MARKER.match(rest) and (hanging or not first or SENTENCE_END.search(line[-6:])):
        return rest[0] in "-–" and not hanging and not SENTENCE_END.search(line[-6:]) and line[0].isalpha()
    word = _width(rest.split(maxsplit=1)[0][:30]) if rest[0] < "\u2e80" else 2
    slack = 0.75 if rest[0].islower() else 0.88
    return width * slack <= _width(line) + 1 + word and _width(line) <= width * 1.3


def _unwrapped(lines: list[str], width: int | None) -> list[list[str]]:
    """The lines of a block, grouped into those that the author meant as one."""
    groups = [[lines[0]]]
    verse = _is_verse(lines)
    for line, following in pairwise(lines):
        if width and not verse and _is_wrapped(line, following, width, len(groups[-1]) == 1):
            groups[-1].append(following)
        else:
            groups.append([following])
    return groups


def _is_heading(lines: list[str], gap: str) -> bool:
    first = lines[0].strip()
    if len(lines) > 2 or any(len(line.strip()) > LONGEST_HEADING for line in lines):
        return False
    if CHAPTER.match(first):
        return len(lines) == 1 or not CHAPTER.match(lines[1].strip())
    shouted = first.isupper() and len(first) > 3 and first[-1].isalpha()
    return bool(_NUMERAL.match(first) and (len(first) < 8 or len(gap) > 2)) or (shouted and len(gap) > 2)


def _is_bare_number(heading: str) -> bool:
    return bool(_BARE_NUMBER.fullmatch(heading) or (CHAPTER.match(heading) and len(heading.split()) == 2))


def _emphasised(text: str) -> list[Node]:
    nodes: list[Node] = []
    position = 0
    for found in _EMPHASIS.finditer(text) if "_" in text or "*" in text else ():
        nodes += [text[position : found.start()], Mark(Role.WRAP, found[1], [found[2]], sole=True)]
        position = found.end()
    return [node for node in (*nodes, text[position:]) if node]


def _spelled(nodes: list[Node]) -> str:
    parts = []
    for node in nodes:
        if isinstance(node, str):
            parts.append(node)
        elif node.role is Role.SOURCE:
            parts.append(f"\n\n{_spelled(node.children).strip()}\n\n")
        elif node.role is Role.BREAK:
            parts.append(node.what)
        elif inside := _spelled(node.children):
            parts.append(f"{node.what or ''}{inside}{node.what or ''}")
    return "".join(parts)


class Text(Book):
    format = "txt"

    def __init__(self, text: str) -> None:
        lines = [line.rstrip() for line in text.split("\n")]
        text = "\n".join(lines).strip("\n")
        title = _TITLE.search(text, 0, 3000)
        self.title = title[1] if title else None
        self.author = author[1] or author[2] if (author := _AUTHOR.search(text, 0, 3000)) else None
        self._joiner, width = Joiner(text), _wrap_width(lines)
        self._paragraphs: list[_Paragraph] = []
        self.passages = []
        parts = ["", *re.split(r"(\n{2,})", text)]
        for gap, block in zip(parts[::2], parts[1::2], strict=True):
            if block:
                self._add_block(gap, block.split("\n"), width)
        for paragraph in self._paragraphs:
            chapter = _spelled(paragraph.nodes) if paragraph.heading else None
            if chapter and self.passages and _is_bare_number(number := self.passages[-1].chapter or ""):
                self.passages[-1].chapter, chapter = f"{number} {chapter}", None
            place = partial(self._place, paragraph)
            self.passages.append(Passage(paragraph.nodes, place, heading=paragraph.heading, chapter=chapter))

    def _names_a_chapter(self, lines: list[str]) -> bool:
        """Whether these lines are the name that follows a chapter's number."""
        if len(lines) > 1 or not self._paragraphs or not self._paragraphs[-1].heading:
            return False
        name = lines[0].strip()
        brief = len(name) < 60 and name[:1].isupper() and (name[-1].isalnum() or name.isupper())
        return brief and _is_bare_number("\n".join(self._paragraphs[-1].lines).strip())

    def _add_block(self, gap: str, lines: list[str], width: int | None) -> None:
        groups = _unwrapped(lines, width)
        titled = len(groups) == len(lines) and (_is_heading(lines, gap) or self._names_a_chapter(lines))
        runs_on = False
        for index, group in enumerate(groups):
            marker = None if titled else LIST_MARKER.match(group[0].lstrip())
            prefix = group[0][: _indent(group[0]) + (marker.end() if marker else 0)]
            text = self._joiner.join([group[0][len(prefix) :], *(line.strip() for line in group[1:])])
            # A book with no empty lines has its headings among its paragraphs.
            alone = len(text) < 60 and bool(CHAPTER.match(text)) and _before_prose(groups[index + 1 : index + 2])
            if runs_on and not marker and not alone:
                last = self._paragraphs[-1]
                last.nodes += [Mark(Role.BREAK, "\n" + prefix), *_emphasised(text)]
                last.lines += group
            else:
                paragraph = _Paragraph(gap, prefix, _emphasised(text), list(group), titled or alone)
                self._paragraphs.append(paragraph)
            short = len(group) == 1 and len(text) < 100 and not _before_prose(groups[index + 1 : index + 2])
            runs_on = titled or (short and not marker and not SENTENCE_END.search(text[-6:]))
            gap = "\n"

    @staticmethod
    def _place(paragraph: _Paragraph, nodes: list[Node]) -> None:
        paragraph.nodes = nodes
        paragraph.lines = [paragraph.prefix + _spelled(nodes).rstrip("\n")]

    def save(self, out: BinaryIO) -> None:
        out.write("".join(p.gap + "\n".join(p.lines) for p in self._paragraphs).encode() + b"\n")

    def blocks(self) -> list["Block"]:
        from octavo_documents.flow import Block, Kind, Span, blocks_from_nodes

        bold, italic = Span(styles=frozenset({"bold"})), Span(styles=frozenset({"italic"}))
        blocks: list[Block] = []
        for paragraph in self._paragraphs:
            marker = paragraph.prefix.strip()
            kind = Kind.HEADING if paragraph.heading else Kind.ITEM if marker else Kind.PARAGRAPH
            shape = Block(kind, level=1, marker="•" if marker in ("-", "*", "+") else marker)
            blocks += blocks_from_nodes(shape, paragraph.nodes, lambda sign: bold if sign == "**" else italic)
        return blocks


def _before_prose(following: list[list[str]]) -> bool:
    return any(sum(map(_width, group)) >= 100 for group in following)
