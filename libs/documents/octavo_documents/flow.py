"""A book as a plain run of blocks: what every format can be read into, and every format set from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from octavo_documents.inline import Mark, Node, Role, tidy

INWARDS = "octavo:"
"""With an anchor's name, the address of a link within a PDF, until its parts are bound and it is known where that leads."""


class Kind(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    QUOTE = auto()
    ITEM = auto()
    CAPTION = auto()
    NOTE = auto()
    CODE = auto()
    RULE = auto()
    TABLE = auto()


@dataclass(frozen=True, slots=True)
class Picture:
    content: bytes
    description: str = ""
    width_points: float | None = None


@dataclass(frozen=True, slots=True)
class Span:
    text: str = ""
    """A line end in it is a line break."""
    styles: frozenset[str] = frozenset()
    """Of italic, bold, underline, strike, sup, sub, code and pending."""
    link: str | None = None
    """An address, or # and the name of an anchor."""
    anchor: str | None = None
    picture: Picture | None = None
    note: tuple["Block", ...] = ()
    """The footnote that belongs here, once a writer has asked for notes in their places."""


@dataclass(slots=True)
class Cell:
    blocks: list["Block"]
    columns: int = 1


@dataclass(slots=True)
class Block:
    kind: Kind = Kind.PARAGRAPH
    spans: list[Span] = field(default_factory=list)
    level: int = 1
    """Of a heading or a list item."""
    marker: str = ""
    """Of a list item."""
    rows: list[list[Cell]] = field(default_factory=list)
    centred: bool = False
    original: bool = False
    """The source half of a pair, in a bilingual edition."""
    footnote: str = ""
    """If it is part of a footnote, a name that the note's blocks share."""
    header_rows: int = 0
    """Of a table."""
    file: str = ""
    """The EPUB's page that it is from."""
    role: str = ""
    """Of that page, if it is front matter."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    def as_original(self, spans: list[Span]) -> "Block":
        kind = Kind.PARAGRAPH if self.kind is Kind.HEADING else self.kind
        return replace(self, kind=kind, spans=spans, marker="", original=True)


def every_block(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from every_block(inner for row in block.rows for cell in row for inner in cell.blocks)


def blocks_from_nodes(shape: Block, nodes: list[Node], look_of: Callable[[Any], Span]) -> list[Block]:
    """For formats whose marks are each a span: a look to give to the text inside, or a whole one to put in."""
    blocks = [replace(shape, spans=[])]

    def add(nodes: list[Node], look: Span) -> None:
        for node in nodes:
            match node:
                case str():
                    blocks[-1].spans.append(Span(tidy(node), look.styles, look.link))
                case Mark(role=Role.BREAK):
                    blocks[-1].spans.append(Span("\n"))
                case Mark(role=Role.SOURCE):
                    blocks.append(shape.as_original([]))
                    add(node.children, look)
                    blocks.append(replace(shape, spans=[], marker=""))
                case Mark(role=Role.PENDING):
                    add(node.children, replace(look, styles=look.styles | {"pending"}))
                case Mark(role=Role.WRAP):
                    inner = look_of(node.what)
                    add(node.children, Span("", look.styles | inner.styles, inner.link or look.link))
                case Mark():
                    blocks[-1].spans.append(look_of(node.what))

    add(nodes, Span())
    return [block for block in blocks if block.text.strip()]
