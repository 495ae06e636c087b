"""A paragraph of any format as a tree of text and marks, and that tree as a segment."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, TypeGuard

from octavo_segments import NOT_IN_XML, TAG, escape, unescape

UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
"""Scripts that put no space between words, as the inside of a character class."""
LETTER = re.compile(r"[^\W\d_]")
_WRAP_IN_UNSPACED = re.compile(f"(?<=[{UNSPACED}])[ \t]*\n[ \t\n]*(?=[{UNSPACED}])")
_SPACES = re.compile("[ \t\r\n\x85\u2028\u2029]{2,}|[\t\r\n\x85\u2028\u2029]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_CAPITAL = re.compile(r"[^\w\s]{0,2}[^\W\d_]")
_INITIAL_BEFORE = re.compile(f"(?<!\\w)[^\\W\\d_{UNSPACED}]$")
_WORD_END = re.compile(f"[^\\W\\d_{UNSPACED}]+")


class Role(Enum):
    WRAP = auto()
    """Holds text: emphasis, a link."""
    WORD = auto()
    """Part of the sentence, but not to be translated: code, a formula."""
    ATOM = auto()
    """Seen, but no part of the sentence: a picture, a note reference."""
    ANCHOR = auto()
    """Not seen."""
    BREAK = auto()
    WALL = auto()
    """No segment reaches across it."""
    MELT = auto()
    """Means nothing in another language, like a ruby reading: its text is translated bare and it is left empty."""
    SOURCE = auto()
    """Added to a bilingual edition, around the original."""
    PENDING = auto()
    """Added around text that was not translated."""


@dataclass(eq=False, slots=True)
class Mark:
    role: Role
    what: Any = None
    """Whatever its format needs in order to write it again."""
    children: list["Node"] = field(default_factory=list)
    sole: bool = False
    """A translation may not move it into another such mark, as a link may not hold a link."""
    ordered: bool = False
    """Keeps its order among such marks, as the start and end of a range must."""
    drop_cap: bool = False
    """Known to be one, even if it is a whole word such as "I"."""

    def holding(self, children: list["Node"]) -> "Mark":
        return replace(self, children=children)


Node = str | Mark


def text_of(nodes: list[Node]) -> str:
    return "".join(n if isinstance(n, str) else " " if n.role is Role.BREAK else text_of(n.children) for n in nodes)


def marks_in(nodes: list[Node]) -> Iterator[Mark]:
    for node in nodes:
        if isinstance(node, Mark):
            yield node
            yield from marks_in(node.children)


def tidy(text: str) -> str:
    """Without what only typesetting needs: line ends, runs of spaces, soft hyphens."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _WRAP_IN_UNSPACED.sub("", _INVISIBLE.sub("", text)))
    return NOT_IN_XML.sub("", _SPACES.sub(" ", text))


class Segment:
    """What the model is given for some nodes, and the way back from its answer."""

    __slots__ = ("_capital", "_initials", "_marks", "_melted", "nodes", "source", "translation")

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self.translation: str | None = None
        self._marks: list[Mark] = []
        self._melted: list[Node] = []
        self._capital: Mark | None = None
        self._initials: dict[Mark, bool] = {}
        """Marks that were widened to a whole word, and whether each held only its initial, or all but that."""
        self.source = tidy(self._encode(self._lift_capital(nodes))).strip(" ")

    def _lift_capital(self, nodes: list[Node]) -> list[Node]:
        """A drop cap would cut the first word in two. It is put back on the translation's first letter."""
        first = nodes[0] if nodes else ""
        if isinstance(first, str) or first.role is not Role.WRAP:
            return nodes
        letter = text_of(first.children)
        if _CAPITAL.fullmatch(letter) and letter.isupper() and (first.drop_cap or LETTER.match(text_of(nodes[1:2]))):
            inside = list(marks_in([first]))
            if all(mark.role is Role.WRAP and not mark.sole and len(mark.children) == 1 for mark in inside):
                self._capital = first
                return [letter, *nodes[1:]]
        return [first.holding(self._lift_capital(first.children)), *nodes[1:]]

    def _melt(self, nodes: list[Node]) -> Iterator[Node]:
        for node in nodes:
            if isinstance(node, Mark) and node.role is Role.MELT:
                self._melted.append(node.holding([]))
                yield from self._melt(node.children)
            else:
                yield node

    def _whole_words(self, nodes: Iterator[Node]) -> list[Node]:
        """Small capitals are often faked by marking a word's initial, or the rest of it."""
        done: list[Node] = []
        for node in nodes:
            last = done[-1] if done else ""
            if isinstance(last, str) and _is_plain_wrap(node):
                rest = _WORD_END.match(text_of(node.children[:1]))
                if rest and rest.end() > 1 and last[-1:].isupper() and _INITIAL_BEFORE.search(last[-2:]):
                    done[-1], node = last[:-1], node.holding([last[-1], *node.children])
                    self._initials[node] = False
            elif isinstance(node, str) and _is_plain_wrap(last) and (rest := _WORD_END.match(node)):
                initial = text_of(last.children)
                if len(initial) == len(last.children) == 1 and initial.isupper():
                    done[-1], node = (last := last.holding([initial + rest[0]])), node[rest.end() :]
                    self._initials[last] = True
            done.append(node)
        return done

    def _encode(self, nodes: list[Node]) -> str:
        parts: list[str] = []
        waiting: list[str] = []  # anchors, which move to the end of a word that they would cut
        for node in self._whole_words(self._melt(nodes)):
            if isinstance(node, str):
                rest = _WORD_END.match(node) if waiting and parts and parts[-1][-1:].isalpha() else None
                cut = rest.end() if rest else 0
                parts += [node[:cut], *waiting, escape(node[cut:])]
                waiting = []
                continue
            self._marks.append(node)
            number = len(self._marks)
            if node.role is Role.ANCHOR:
                waiting.append(f"<m{number}/>")
                continue
            inside = self._encode(node.children) if node.role is Role.WRAP else None
            parts += [*waiting, f"<m{number}/>" if inside is None else f"<m{number}>{inside}</m{number}>"]
            waiting = []
        return "".join(parts + waiting)

    def decode(self, translation: str) -> list[Node]:
        top: list[Node] = []
        opened: list[tuple[Mark, list[Node]]] = []
        in_order = (mark for mark in self._marks if mark.ordered)
        widened: list[tuple[list[Node], Mark, bool]] = []
        position = 0
        for tag in TAG.finditer(translation):
            if text := unescape(translation[position : tag.start()]):
                (opened[-1][1] if opened else top).append(text)
            position, mark = tag.end(), self._marks[int(tag[2]) - 1]
            if tag[1]:
                if opened and opened[-1][0] is mark:
                    opened.pop()
                continue
            if mark.ordered:
                mark = next(in_order)
            if mark.sole:
                # Ending the outer mark early keeps both marks, and the words in their order.
                clashes = (i for i, (o, _) in enumerate(opened) if o.sole and not _was_inside(mark, o))
                del opened[next(clashes, len(opened)) :]
            placed = mark if tag[3] else mark.holding([])
            (opened[-1][1] if opened else top).append(placed)
            if mark in self._initials:
                widened.append((opened[-1][1] if opened else top, placed, self._initials[mark]))
            if not tag[3]:
                opened.append((mark, placed.children))
        if text := unescape(translation[position:]):
            top.append(text)
        for siblings, placed, initial_only in reversed(widened):
            _narrow(siblings, placed, initial_only)
        if self._capital and not _put_capital(top, self._capital):
            top.insert(0, _refilled(self._capital, ""))
        return top + self._melted


def _is_plain_wrap(node: Node) -> TypeGuard[Mark]:
    if isinstance(node, str) or node.role is not Role.WRAP or node.sole:
        return False
    return bool(node.children) and isinstance(node.children[0], str)


def _narrow(siblings: list[Node], mark: Mark, initial_only: bool) -> None:
    text = mark.children[0] if mark.children else ""
    if isinstance(text, str) and text[:1].isupper():
        index, initial, rest = siblings.index(mark), text[0], [text[1:], *mark.children[1:]]
        mark.children[:] = [initial] if initial_only else rest
        siblings[index : index + 1] = [mark, *rest] if initial_only else [initial, mark]


def _was_inside(mark: Mark, outer: Mark) -> bool:
    return any(inner.what is mark.what for inner in marks_in(outer.children))


def _refilled(capital: Mark, letter: str) -> Mark:
    inner = capital.children[0]
    return capital.holding([letter if isinstance(inner, str) else _refilled(inner, letter)])


def _put_capital(nodes: list[Node], capital: Mark) -> bool:
    first = nodes[0] if nodes else ""
    if isinstance(first, Mark):
        return first.role is Role.WRAP and _put_capital(first.children, capital)
    letter = _CAPITAL.match(first)
    # Scripts without capitals join or stack their letters, and must not be cut.
    if letter and letter[0].upper() != letter[0].lower():
        nodes[:1] = [_refilled(capital, letter[0]), first[letter.end() :]]
        return True
    return False
