"""Writes a passage back into its HTML tree."""

import re
from copy import deepcopy

from lxml import etree

from octavo_documents.book import Book
from octavo_documents.inline import Mark, Node, Role
from octavo_documents.languages import direction
from octavo_documents.markup import XML_LANG, Element, local

EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"
SOURCE_CLASS, PENDING_CLASS = "octavo-source", "octavo-untranslated"
_STYLES = {
    Role.SOURCE: (SOURCE_CLASS, "display:block;margin:0.4em 0 0.8em;opacity:0.7"),
    Role.PENDING: (PENDING_CLASS, "background-color:rgba(255,200,0,0.18)"),
}
EMBEDDED = {"img", "svg", "object", "video", "audio", "canvas", "iframe", "embed", "input", "picture", "map"}
_PAGE_NUMBER = re.compile(r"page-?(num|break|no)|line-?num|\blnum\b|sidenote", re.I)


class HtmlWriter:
    def __init__(self, book: Book) -> None:
        self._book = book

    def place(self, parent: Element, after: Element | None, old: list[Element], nodes: list[Node]) -> None:
        made = self._build(nodes, parent, copy=False)
        for element in old:
            if element.getparent() is parent:
                parent.remove(element)
        insert(parent, after, made)

    def _build(self, nodes: list[Node], parent: Element, *, copy: bool) -> list[str | Element]:
        # The copy of the source is made first, while its elements are still as they were.
        sources = {n: self._added(n, parent, True) for n in nodes if isinstance(n, Mark) and n.role is Role.SOURCE}
        made: list[str | Element] = []
        for node in nodes:
            if isinstance(node, str):
                made.append(node)
            elif node.role is Role.SOURCE:
                made += [" ", sources[node]]
            elif node.role is Role.PENDING:
                made.append(self._added(node, parent, False))
            elif isinstance(node.what, str):
                made.append(node.what)
            elif (element := self._element(node, copy)) is not None:
                made.append(element)
        return made

    def _element(self, mark: Mark, copy: bool) -> Element | None:
        element: Element = mark.what
        if mark.role is Role.WRAP or (mark.role is Role.MELT and local(element) != "ruby"):
            inside = self._build(mark.children, element, copy=copy)
            if copy:
                element = element.makeelement(element.tag, without_ids(element))
            del element[:]
            insert(element, None, inside)
        elif copy:
            if mark.role is Role.ANCHOR or next(element.iter(*(f"{{*}}{n}" for n in EMBEDDED)), None) is not None:
                return None
            if is_aside(element):
                return None
            element = deepcopy(element)
            for inner in element.iter("{*}*"):
                for name in set(inner.keys()) - set(without_ids(inner)):
                    del inner.attrib[name]
        elif mark.role is Role.MELT and not mark.children:
            # A reading glosses a word that is gone. Its elements stay, empty, since links may point at them.
            for inner in element.iter():
                inner.text = inner.tail = None
            element.set("style", "display:none")
        return element

    def _added(self, mark: Mark, parent: Element, copy: bool) -> Element:
        name, style = _STYLES[mark.role]
        language = self._book.languages.source
        namespace = etree.QName(parent).namespace
        span = parent.makeelement(f"{{{namespace}}}span" if namespace else "span", {"class": name, "style": style})
        span.set(XML_LANG, language)
        if self._book.languages.turns:
            span.set("dir", direction(language))
        insert(span, None, self._build(mark.children, parent, copy=copy))
        return span


def is_aside(element: Element) -> bool:
    """A page number or a marginal note that happens to stand inside a sentence."""
    kinds = f"{element.get('class', '')} {element.get(EPUB_TYPE, '')} {element.get('role', '')}"
    return len(kinds) > 2 and bool(_PAGE_NUMBER.search(kinds)) and bool(len(element) or element.text)


def without_ids(element: Element) -> dict[str, str]:
    return {name: value for name, value in element.items() if name.rpartition("}")[2] not in ("id", "name")}


def insert(parent: Element, after: Element | None, made: list[str | Element]) -> None:
    """Puts text and elements at the start of `parent`, or behind its child `after`, in place of the text there."""
    texts: list[tuple[Element | None, list[str]]] = [(after, [])]
    if after is not None:
        after.tail = None
    for item in made:
        if isinstance(item, str):
            texts[-1][1].append(item)
            continue
        item.tail = None
        if (previous := texts[-1][0]) is None:
            parent.insert(0, item)
        else:
            previous.addnext(item)
        texts.append((item, []))
    for element, parts in texts:
        if element is None:
            parent.text = "".join(parts) or None
        else:
            element.tail = "".join(parts) or None
