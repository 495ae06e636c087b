"""A passage is a paragraph where it stands in its file. It is cut into segments, and put back translated."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from octavo_documents.inline import LETTER, UNSPACED, Mark, Node, Role, Segment, marks_in, text_of
from octavo_documents.limits import PAGE_CHARACTERS

NOTICE = "[untranslated] "
_PLACES_TO_CUT = (
    re.compile(r"[.!?…؟।][\"'”’»)\]]*\s+(?![a-z])|[。！？]+[」』”）]*"),
    re.compile(r"[;:,]\s+|[、，；]"),
    re.compile(r"\s+"),
    re.compile(r".{200}", re.DOTALL),
)
_OUTSIDE = (Role.ATOM, Role.ANCHOR, Role.BREAK, Role.WALL)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SHORTEST_PARAGRAPH = 100


@dataclass(eq=False, slots=True)
class Passage:
    nodes: list[Node]
    place: Callable[[list[Node]], None]
    """Writes other nodes into the file in place of these."""
    label: bool = False
    """A title, a contents entry, alt text: it takes no additions, and shares the translation of the same words."""
    heading: bool = False
    drawn: bool = False
    """A label that is the text of its page, as in a picture book."""
    chapter: str | None = None
    """The title of the chapter that starts here."""
    page: int | None = None
    """In a format that has pages of its own."""
    segments: list[Segment] = field(init=False, default_factory=list)
    _plan: list[Node] = field(init=False)

    def __post_init__(self) -> None:
        self._plan = self._cut(self.nodes)

    def _cut(self, nodes: list[Node]) -> list[Node]:
        """The same nodes, with each segment in a mark of its own."""
        plan: list[Node] = []
        for piece in _pieces(nodes):
            before, core, after = _trim(piece)
            only = core[0] if len(core) == 1 else None
            if isinstance(only, Mark) and only.role is Role.WRAP:
                core = [only.holding(self._cut(only.children))]
            elif LETTER.search(text_of(core)):
                self.segments.append(Segment(core))
                core = [Mark(Role.WRAP, self.segments[-1])]
            plan += before + core + after
        return plan

    def write(self, *, bilingual: bool, noticed: set[Segment]) -> None:
        """Puts the translations into the file. A passage that they do not change is not touched."""
        changed = [s for s in self.segments if s.translation not in (None, s.source)]
        if not changed and (self.label or all(s.translation is not None for s in self.segments)):
            return
        paired = bilingual and bool(changed) and not self.label
        whole = paired and len(text_of(self.nodes)) <= PAGE_CHARACTERS
        nodes = self._fill(self._plan, paired and not whole, noticed)
        self.place([*nodes, _as_source(self.nodes)] if whole else nodes)

    def _fill(self, plan: list[Node], paired: bool, noticed: set[Segment]) -> list[Node]:
        nodes: list[Node] = []
        abutting = False
        for node in plan:
            if isinstance(node, str) or not isinstance(segment := node.what, Segment):
                if isinstance(node, Mark) and node.role is Role.WRAP:
                    node = node.holding(self._fill(node.children, paired, noticed))
                nodes.append(node)
                abutting = False
                continue
            if abutting:  # the source needed no space between sentences, but the translation does
                nodes.append(" ")
            if segment.translation is None and not self.label:
                nodes.append(Mark(Role.PENDING, children=[*[NOTICE] * (segment in noticed), *segment.nodes]))
            elif segment.translation is None or segment.translation == segment.source:
                nodes += segment.nodes
            else:
                nodes += segment.decode(segment.translation)
                abutting = not _UNSPACED.search(segment.translation)
                if paired:
                    nodes.append(_as_source(segment.nodes))
        return nodes


def label(text: str, place: Callable[[str], None]) -> Passage:
    return Passage([text], lambda nodes: place(text_of(nodes)), label=True)


def _as_source(nodes: list[Node]) -> Mark:
    return Mark(Role.SOURCE, children=nodes)


def _is(node: Node, role: Role) -> bool:
    return isinstance(node, Mark) and node.role is role


def _size(nodes: list[Node]) -> int:
    return len(text_of(nodes))


def _stands_alone(node: Node) -> bool:
    if isinstance(node, str):
        return False
    if node.role is Role.WRAP:
        return _size(node.children) > PAGE_CHARACTERS or any(m.role is Role.WALL for m in marks_in(node.children))
    return node.role is Role.WALL


def _pieces(nodes: list[Node]) -> Iterator[list[Node]]:
    """Cuts at walls and empty lines, and then wherever a piece would outgrow a page."""
    piece: list[Node] = []
    after_break = False
    for node in nodes:
        if _stands_alone(node) or (after_break and _is(node, Role.BREAK)):
            yield from _fitted(piece)
            yield [node]
            piece = []
        else:
            piece.append(node)
        after_break = _is(node, Role.BREAK) or (after_break and isinstance(node, str) and node.isspace())
    yield from _fitted(piece)


def _fitted(nodes: list[Node]) -> Iterator[list[Node]]:
    size = _size(nodes)
    if size <= PAGE_CHARACTERS:
        yield nodes
        return
    lines: list[list[Node]] = [[]]
    for node in nodes:
        lines[-1].append(node)
        if _is(node, Role.BREAK):
            lines.append([])
    for line in lines if size / len(lines) > _SHORTEST_PARAGRAPH else _packed(lines):
        yield from _split(line, 0)


def _split(nodes: list[Node], level: int) -> Iterator[list[Node]]:
    if _size(nodes) <= PAGE_CHARACTERS:
        yield nodes
        return
    parts: list[list[Node]] = [[]]
    last_resort = level >= len(_PLACES_TO_CUT) - 1
    for node in nodes:
        if isinstance(node, str):
            start = 0
            for place in _PLACES_TO_CUT[level].finditer(node):
                parts[-1].append(node[start : place.end()])
                parts.append([])
                start = place.end()
            node = node[start:]
        parts[-1].append(node)
        if last_resort:
            parts.append([])
    for part in _packed(parts):
        yield from [part] if last_resort else _split(part, level + 1)


def _packed(parts: list[list[Node]]) -> Iterator[list[Node]]:
    pack: list[Node] = []
    filled = 0
    for part in parts:
        size = _size(part)
        if filled and filled + size > PAGE_CHARACTERS:
            yield pack
            pack, filled = [], 0
        pack += part
        filled += size
    yield pack


def _trim(nodes: list[Node]) -> tuple[list[Node], list[Node], list[Node]]:
    """Takes off both ends what is no part of the sentence, since each tag that a model sees is one that it can lose."""

    def outside(node: Node) -> bool:
        if isinstance(node, str):
            return not node.strip()
        return node.role in _OUTSIDE or (node.role is Role.WRAP and all(map(outside, node.children)))

    start, end = 0, len(nodes)
    while start < end and outside(nodes[start]):
        start += 1
    while start < end and outside(nodes[end - 1]):
        end -= 1
    before, core, after = nodes[:start], nodes[start:end], nodes[end:]
    if core and isinstance(first := core[0], str) and first[0].isspace():
        core[0] = first.lstrip()
        before.append(first[: len(first) - len(first.lstrip())])
    if core and isinstance(last := core[-1], str) and last[-1].isspace():
        core[-1] = last.rstrip()
        after.insert(0, last[len(last.rstrip()) :])
    return before, core, after
