"""A Word paragraph as nodes, and nodes as runs again."""

from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from itertools import groupby

from lxml import etree

from octavo_documents.inline import LETTER, Mark, Node, Role, text_of
from octavo_documents.languages import Languages, right_to_left
from octavo_documents.markup import Element, local
from octavo_documents.wordml import XML_SPACE, W, drop, properties_of, put, set_language, shade

_CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "fldSimple", "dir", "bdo", "sdt"}
_PROPERTIES = {"pPr", "rPr", "smartTagPr", "customXmlPr", "fldData", "sdtPr", "sdtEndPr"}
_NOISE = {"proofErr", "lastRenderedPageBreak", "softHyphen", ""}
# Word splits runs over these, though no reader could tell.
_UNSEEN_FORMAT = {"lang", "noProof", "bCs", "iCs", "szCs", "kern", "spacing", "rtl", "cs", "snapToGrid", "webHidden"}
_ROLES = {
    **dict.fromkeys(("tab", "ptab", "fldChar", "instrText", "delInstrText", "oMathPara"), Role.WALL),
    **dict.fromkeys(("br", "cr"), Role.BREAK),
    **dict.fromkeys(("sym", "oMath", "pgNum", "object"), Role.WORD),
    **dict.fromkeys(("drawing", "pict", "AlternateContent", "footnoteReference", "endnoteReference"), Role.ATOM),
}


@dataclass(eq=False, slots=True)
class _Format:
    properties: Element | None
    key: object


@dataclass(eq=False, slots=True)
class _Thing:
    """Anything but text. It stands in a run of this format, or else directly in the paragraph."""

    element: Element
    format: _Format | None


@dataclass(eq=False, slots=True)
class _Group:
    """A container element, or a field between the things that open and close it."""

    base: _Format
    element: Element | None = None
    opening: tuple["_Item", ...] = ()
    closing: tuple["_Item", ...] = ()


@dataclass(eq=False, slots=True)
class _DropCap:
    text: Element


_Item = tuple[str, _Format] | Mark
_PLAIN = _Format(None, ())
Kept = Callable[[Element], Role | None]
"""Gives the role of a run that is not to be translated."""


def _format(properties: Element | None) -> _Format:
    if properties is None:
        return _PLAIN
    key = []
    for child in properties:
        name = local(child)
        values = [item for item in child.items() if name != "rFonts" or "ascii" in item[0]]
        if (
            name not in _UNSEEN_FORMAT
            and (values or name != "rFonts")
            and (name, child.get(W + "val")) != ("color", "auto")
        ):
            key.append((name, tuple(sorted(item for item in values if item[1] not in ("1", "true")))))
    return _Format(properties, tuple(sorted(key)))


def _content(container: Element) -> Element:
    inner = container.find(f"{W}sdtContent")
    return container if inner is None else inner


def _thing(element: Element, format: _Format | None) -> Mark:
    role = _ROLES.get(local(element), Role.ANCHOR)
    if role is Role.BREAK and element.get(f"{W}type") in ("page", "column"):
        role = Role.WALL
    return Mark(role, _Thing(element, format), ordered=role is Role.ANCHOR)


def _items(parent: Element, kept: Kept) -> list[_Item]:
    items: list[_Item] = []
    for child in parent:
        name = local(child)
        if child.tag == f"{W}r" and (role := kept(child)):
            items.append(Mark(role, _Thing(child, None)))
        elif child.tag == f"{W}r":
            items += _run_items(child)
        elif name in _CONTAINERS:
            base, nodes = _nodes(_items(_content(child), kept))
            items.append(_grouped(_Group(base, child), nodes))
        elif name not in _PROPERTIES and name not in _NOISE:
            items.append(_thing(child, None))
    return _with_fields(items)


def _run_items(run: Element) -> list[_Item]:
    format = _format(run.find(f"{W}rPr"))
    items: list[_Item] = []
    for child in run:
        match name := local(child):
            case "t":
                items += [(child.text, format)] if child.text else []
            case "noBreakHyphen":
                items.append(("\u2011", format))
            case "ruby":
                items.append(("".join(t.text or "" for t in child.iterfind(f"{W}rubyBase//{W}t")), format))
            case _ if name != "rPr" and name not in _NOISE:
                items.append(_thing(child, format))
    return items


def _grouped(group: _Group, nodes: list[Node]) -> Mark:
    return Mark(Role.WRAP, group, nodes, sole=True)


def _field_sign(item: _Item) -> str | None:
    if isinstance(item, Mark) and isinstance(item.what, _Thing):
        return item.what.element.get(f"{W}fldCharType")
    return None


def _with_fields(items: list[_Item]) -> list[_Item]:
    """Each field that opens and closes here becomes one mark, so that no translation can take it apart."""
    done: list[_Item] = []
    starts: list[int] = []
    for item in items:
        done.append(item)
        if (sign := _field_sign(item)) == "begin":
            starts.append(len(done) - 1)
        elif sign == "end" and starts:
            start = starts.pop()
            field = done[start:]
            result = next((i + 1 for i, part in enumerate(field) if _field_sign(part) == "separate"), len(field) - 1)
            base, nodes = _nodes(field[result:-1])
            mark = _grouped(_Group(base, None, tuple(field[:result]), (item,)), nodes)
            if not LETTER.search(text_of(nodes)):
                mark.role = Role.WORD if nodes else Role.ANCHOR
            done[start:] = [mark]
    return done


def _nodes(items: list[_Item]) -> tuple[_Format, list[Node]]:
    """The commonest format goes without a tag. Runs that look alike are joined."""
    sizes: Counter[object] = Counter()
    formats: dict[object, _Format] = {}
    for item in items:
        if not isinstance(item, Mark):
            sizes[item[1].key] += len(item[0].strip())
            formats.setdefault(item[1].key, item[1])
    base = formats[max(sizes, key=sizes.__getitem__)] if sizes else _PLAIN
    keys: list[object] = []
    for item in items:
        blank = not isinstance(item, Mark) and item[0] == " " and keys and not isinstance(keys[-1], Mark)
        keys.append(item if isinstance(item, Mark) else keys[-1] if blank else item[1].key)
    nodes: list[Node] = []
    for key, run in groupby(zip(keys, items, strict=True), key=lambda pair: pair[0]):
        if isinstance(key, Mark):
            nodes.append(key)
            continue
        text = "".join(item[0] for _, item in run if not isinstance(item, Mark))
        if key == base.key:
            nodes.append(text)
        elif core := text.strip(" "):  # a model takes a space just inside a tag for part of the word
            before, _, after = text.partition(core)
            nodes += filter(None, (before, Mark(Role.WRAP, formats[key], [core]), after))
        else:
            nodes.append(text if text == " " else Mark(Role.WRAP, formats[key], [text]))
    return base, nodes


class Paragraph:
    def __init__(self, element: Element, drop_cap: Element | None, kept: Kept) -> None:
        self.element = element
        self._base, self.nodes = _nodes(_items(element, kept))
        if drop_cap is not None:
            self.nodes.insert(0, Mark(Role.WRAP, _DropCap(drop_cap), [drop_cap.text or ""], drop_cap=True))
        self._originals: list[Node] = []

    def place(self, nodes: list[Node], languages: Languages, untouched: set[Element]) -> None:
        """Adds to `untouched` the runs and paragraphs that stay in the source language."""
        self._languages, self._untouched = languages, untouched
        self._refill(self.element, nodes, self._base, False)
        if self._originals:
            self._add_original()

    def _refill(self, parent: Element, nodes: list[Node], format: _Format, pending: bool) -> None:
        old = {child for child in parent if local(child) not in _PROPERTIES}
        end = etree.SubElement(parent, f"{W}r")
        self._write(parent, nodes, format, pending)
        for child in [end, *(child for child in end.itersiblings(preceding=True) if child in old)]:
            parent.remove(child)

    def _write(self, parent: Element, nodes: list[Node], format: _Format, pending: bool) -> None:
        for node in nodes:
            if isinstance(node, str):
                if node:
                    run = _text_run(parent, node, format)
                    if pending:
                        shade(self._as_source(run))
                continue
            match node.what:
                case _ if node.role is Role.SOURCE:
                    self._originals += [Mark(Role.WRAP, format, node.children), " "]
                case _ if node.role is Role.PENDING:
                    self._write(parent, node.children, format, True)
                case _Format() as inner:
                    self._write(parent, node.children, inner, pending)
                case _DropCap(text=text):
                    text.text = text_of(node.children)
                    self._write(parent, [mark for mark in node.children if isinstance(mark, Mark)], format, pending)
                case _Thing(element=element, format=inner):
                    (parent if inner is None else _run(parent, inner)).append(element)
                case _Group(element=None) as field:
                    self._write_items(parent, field.opening)
                    self._write(parent, node.children, field.base, pending)
                    self._write_items(parent, field.closing)
                case _Group(element=element, base=base) if element is not None:
                    parent.append(element)
                    for settings in element.iterfind(f"{W}sdtPr"):
                        drop(settings, "dataBinding")  # or Word would put the bound source text back
                    self._refill(_content(element), node.children, base, pending)

    def _write_items(self, parent: Element, items: tuple[_Item, ...]) -> None:
        for item in items:
            if isinstance(item, Mark):
                self._write(parent, [item], _PLAIN, False)
            else:
                _text_run(parent, *item)

    def _as_source(self, run: Element) -> Element:
        self._untouched.add(run)
        set_language(properties := properties_of(run), self._languages.source)
        return properties

    def _add_original(self) -> None:
        """The source, as a paragraph of its own that is in no list and no table of contents."""
        paragraph = self.element.makeelement(f"{W}p")
        self.element.addnext(paragraph)
        self._untouched.add(paragraph)
        own = properties_of(self.element)
        paragraph.append(properties := deepcopy(own))
        drop(own, "sectPr")
        drop(properties, "numPr", "rPr", "pPrChange")
        etree.SubElement(put(properties, "numPr"), f"{W}numId").set(f"{W}val", "0")
        put(properties, "pageBreakBefore", val="0")
        put(properties, "outlineLvl", val="9")
        put(properties, "bidi", val=str(int(right_to_left(self._languages.source))))
        self._copy(paragraph, self._originals[:-1], self._base)

    def _copy(self, paragraph: Element, nodes: list[Node], format: _Format) -> None:
        for node in nodes:
            if isinstance(node, str):
                properties = self._as_source(_text_run(paragraph, node, format))
                drop(properties, "rPrChange")
                put(properties, "color", val="666666")
            elif not isinstance(what := node.what, _Thing):
                inner = what.base if isinstance(what, _Group) else what if isinstance(what, _Format) else format
                self._copy(paragraph, node.children, inner)
            elif local(what.element) == "r" and node.role is Role.WORD:
                paragraph.append(deepcopy(what.element))
            elif local(what.element) in ("tab", "sym") or node.role is Role.BREAK:
                _run(paragraph, _PLAIN).append(deepcopy(what.element))


def _run(parent: Element, format: _Format) -> Element:
    run = etree.SubElement(parent, f"{W}r")
    if format.properties is not None:
        run.append(deepcopy(format.properties))
    return run


def _text_run(parent: Element, text: str, format: _Format) -> Element:
    run = _run(parent, format)
    etree.SubElement(run, f"{W}t", {XML_SPACE: "preserve"}).text = text
    return run
