"""A paragraph of an XML format whose text is mixed with inline elements, as in OpenDocument and FictionBook."""

from collections.abc import Callable

from lxml import etree

from octavo_documents.inline import Mark, Node, Role
from octavo_documents.markup import Element
from octavo_documents.sources.html_writing import insert, without_ids


def nodes_of(element: Element, read: Callable[[Element], list[Node]]) -> list[Node]:
    """`read` gives the nodes for one inline element."""
    nodes: list[Node] = []
    for node in (element.text, *(node for child in element for node in (*read(child), child.tail))):
        if isinstance(node, str) and nodes and isinstance(nodes[-1], str):
            nodes[-1] += node
        elif node:
            nodes.append(node)
    return nodes


def place(paragraph: Element, nodes: list[Node], original: Callable[[Element], Element]) -> None:
    """`original` adds an empty element for the source of a paragraph, in a bilingual edition."""
    sources: list[Node] = []
    _gather_sources(nodes, sources)
    copied = _built(sources[:-1], copy=True)
    _refill(paragraph, _built(nodes, copy=False))
    if copied:
        _refill(original(paragraph), copied)


def _gather_sources(nodes: list[Node], sources: list[Node]) -> None:
    for mark in (node for node in nodes if isinstance(node, Mark)):
        if mark.role is Role.SOURCE:
            sources += [*mark.children, " "]
        else:
            _gather_sources(mark.children, sources)


def _refill(element: Element, content: list[str | Element]) -> None:
    del element[:]
    insert(element, None, content)


def _built(nodes: list[Node], *, copy: bool) -> list[str | Element]:
    made: list[str | Element] = []
    for node in nodes:
        if isinstance(node, str):
            made.append(node)
        elif node.role is Role.PENDING:
            made += _built(node.children, copy=copy)
        elif node.role is Role.WRAP or (copy and node.role in (Role.BREAK, Role.WALL)):
            made.append(
                node.what.makeelement(node.what.tag, without_ids(node.what) if copy and node.sole else node.what.attrib)
            )
            _refill(made[-1], _built(node.children, copy=copy))  # type: ignore[arg-type]
        elif copy:
            made.append(str(node.what.xpath("string()")) if node.role is Role.WORD else "")
        elif node.role is not Role.SOURCE:
            made.append(node.what)
    return made


def append_text(parent: Element, text: str | None) -> None:
    if (last := next(reversed(parent), None)) is not None:  # lxml's `len` walks all the children
        last.tail = (last.tail or "") + (text or "")
    else:
        parent.text = (parent.text or "") + (text or "")


def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = etree.SubElement(
        parent, tag, {name.replace("_", "-"): value for name, value in attributes.items() if value}
    )
    element.text = text
    return element
