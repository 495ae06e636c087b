"""HTML inside Markdown. It is often a fragment, so it is read as text and tags, and not as a tree."""

import html
import re
from collections.abc import Iterator
from functools import partial

from octavo_documents.inline import Mark, Node, Role
from octavo_documents.passage import Passage, label
from octavo_documents.sources.html_text import BLOCKS

_MARKUP = r"<!--.*?(?:-->|\Z)|<(script|style|pre|code)\b.*?(?:</\1>|\Z)|<[^<>]*>"
_PARTS_1 = re.compile(rf"{_MARKUP}|([^<>]+)", re.S | re.I)
# Within a quotation, each line starts with its sign.
_PARTS = re.compile(rf"{_MARKUP}|\n[ \t]*>[> ]*|([^<\n]+|.)", re.S | re.I)
_TAG = re.compile(r"</?([\w:-]+)")
_ATTRIBUTE = re.compile(r'(?<=\s)(alt|title)="([^"]*)"')


def texts(source: str, start: int, end: int) -> Iterator[tuple[tuple[int, int], str]]:
    """Each stretch between two tags, as the first version of the reader took them."""
    for found in _PARTS_1.finditer(source, start, end):
        if words := (found[2] or "").strip():
            first = source.index(words, found.start())
            yield (first, first + len(words)), html.unescape(words)


def runs(source: str, start: int, end: int) -> Iterator[tuple[tuple[int, int], list[Node]]]:
    """Each stretch of text and inline tags, and where it stands."""
    nodes: list[Node] = []
    for found in _PARTS.finditer(source, start, end):
        name = tag[1].lower() if (tag := _TAG.match(found[0])) else ""
        if found[2]:
            nodes.append(html.unescape(found[2]))
        elif name in BLOCKS or name in ("script", "style") or (not name and "\n" in found[0]):
            yield (start, found.start()), nodes
            start, nodes = found.end(), []
        else:
            nodes.append(Mark(Role.WORD if found[1] else Role.ATOM, found[0], ordered=not found[1]))
    yield (start, end), nodes


def attributes(tag: Mark) -> Iterator[Passage]:
    def place(name: str, text: str) -> None:
        tag.what = _ATTRIBUTE.sub(lambda a: f'{name}="{html.escape(text)}"' if a[1] == name else a[0], tag.what)

    for name, text in _ATTRIBUTE.findall(tag.what):
        yield label(html.unescape(text), partial(place, name))


def spelled(nodes: list[Node], *, original: bool = False) -> str:
    parts = []
    for node in nodes:
        if isinstance(node, str):
            parts.append(html.escape(node, quote=False))
        elif node.role is Role.SOURCE:
            parts.append(f"<br>{spelled(node.children, original=True).strip()}")
        elif node.what is None:
            parts.append(spelled(node.children))
        elif not (original and node.what.startswith("<img")):
            parts.append(node.what)
    return "".join(parts)
