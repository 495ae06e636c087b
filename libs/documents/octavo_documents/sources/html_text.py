"""Finds the passages in an HTML tree, and writes translations back into it."""

import re
from collections.abc import Mapping
from functools import partial

from octavo_documents.book import Book
from octavo_documents.inline import LETTER, Mark, Node, Role, text_of
from octavo_documents.lines import CODE_SIGNS, is_prose
from octavo_documents.markup import Element, all_text, local
from octavo_documents.passage import Passage, label
from octavo_documents.sources.css_text import StyleSheet
from octavo_documents.sources.html_writing import EMBEDDED, HtmlWriter, is_aside, without_ids

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCK_NAMES = """
    address article aside blockquote body caption center col colgroup dd details dialog dir div dl dt fieldset
    figcaption figure footer form head header hgroup hr html legend li main menu nav noscript ol optgroup option p
    pre section select summary switch case default table tbody td textarea tfoot th thead title tr ul
"""
BLOCKS = HEADINGS | set(_BLOCK_NAMES.split())
_VERBATIM = {"code", "kbd", "samp", "var", "math"}
_SIDE_TEXT = {"object", "video", "audio", "canvas", "map", "picture", "mtext"}
_UNSEEN = {"", "script", "style", "template", "wbr", "meta", "link", "rt", "rp", "rtc"}
_SOLE = {"a", "dfn", "label", "button", "time"}
_BARE = {"title", "option", "textarea"}
_READABLE_ATTRIBUTES = ("alt", "title", "aria-label", "placeholder", "summary")
_NOTE_SIGN = re.compile(r"\W*(\d+[a-z]?|[a-z]|)\W*")
_DROP_CAP = re.compile(r"drop|initial|first.?(letter|char)|lettrine", re.I)
_SVG_TEXT = ("{*}title", "{*}desc", "{*}text", "{*}flowPara", "{*}foreignObject", "{*}foreignobject")


def refuses_translation(element: Element) -> bool:
    return element.get("translate", "").lower() == "no" or "notranslate" in element.get("class", "").split()


def is_code(pre: Element) -> bool:
    """Older books keep verse and letters in `pre` as well."""
    text = all_text(pre)
    words = len(text.split())
    named = re.search(r"code|program|listing|lang|highlight|screen|source", pre.get("class", ""), re.I)
    if named or next(pre.iter("{*}code", "{*}samp", "{*}kbd"), None) is not None:
        return True
    return words < 8 or len(CODE_SIGNS.findall(text)) > words / 12


def picture_address(holder: Element) -> str:
    """That of the first picture in it, in HTML or in SVG."""
    for image in holder.iter("{*}img", "{*}image"):
        return image.get("src") or image.get("{http://www.w3.org/1999/xlink}href") or image.get("href") or ""
    return ""


class HtmlText:
    def __init__(
        self, book: Book, root: Element, *, starts: Mapping[str, str] | None = None, labels: bool = False
    ) -> None:
        """`starts` maps the IDs at which chapters start to their titles; without it, the top headings start them."""
        self.passages: list[Passage] = []
        self._book, self._starts, self._labels = book, starts or {}, labels
        self._chapter: str | None = None
        self._asides: list[Element] = []
        self._holders = set[Element]()
        for element in root.iter(*(f"{{*}}{name}" for name in BLOCKS)):
            parent: Element | None = element
            while parent is not None and parent not in self._holders:
                self._holders.add(parent)
                parent = parent.getparent()
        self._chapter_tags = set() if starts is not None else _chapter_headings(root)
        if local(root) == "svg":
            self._drawing(root)
            return
        head = root.find("{*}head")
        self._block(root, skip=head)
        if head is not None:
            self._block(head)
        for style in root.iter("{*}style") if book.reading.since(2) else ():
            self._style(style)

    def _style(self, style: Element) -> None:
        sheet = StyleSheet(style.text or "", partial(setattr, style, "text"))
        self.passages += sheet.passages

    def _is_left_alone(self, element: Element) -> bool:
        name, reading = local(element), self._book.reading
        if refuses_translation(element) and not reading.includes("marked"):
            return True
        if reading.includes("code") and name not in ("math", "var"):
            return False
        if name == "pre" and is_code(element):
            return not (
                reading.since(2) and not len(element) and not element.get("class") and is_prose(element.text or "")
            )
        return name in _VERBATIM

    def _block(self, element: Element, *, skip: Element | None = None, lines: bool = False, bare: bool = False) -> None:
        name = local(element)
        self._note_start(element)
        if self._is_left_alone(element):
            for inner in element.iterdescendants():
                if inner.get("translate") == "yes" and not any(
                    outer.get("translate") == "yes" for outer in inner.iterancestors()
                ):
                    self._block(inner)
            return
        if name in self._chapter_tags:
            self._chapter = " ".join(" ".join(element.itertext()).split())
        lines, bare = lines or name == "pre", bare or name in _BARE
        nodes = _text(element.text, lines)
        after: Element | None = None
        inline: list[Element] = []
        for child in element:
            if child in self._holders and local(child) not in EMBEDDED | _UNSEEN:
                self._add(element, after, inline, nodes, bare)
                if child is not skip:
                    self._block(child, lines=lines)
                nodes, after, inline = [], child, []
            else:
                inline.append(child)
                _append(nodes, self._mark(child, lines))
            nodes += _text(child.tail, lines)
        self._add(element, after, inline, nodes, bare)
        self._attributes(element)

    def _add(self, parent: Element, after: Element | None, old: list[Element], nodes: list[Node], bare: bool) -> None:
        if LETTER.search(text_of(nodes)):
            place = partial(HtmlWriter(self._book).place, parent, after, old)
            heading = local(parent) in HEADINGS
            self._keep(Passage(nodes, place, label=self._labels or bare, heading=heading))
        asides, self._asides = self._asides, []
        for element in asides:
            if local(element) == "svg":
                self._drawing(element)
            elif is_aside(element) or local(element) in _SIDE_TEXT:
                self._block(element, bare=True)
            else:
                self._attributes(element)

    def _keep(self, passage: Passage) -> None:
        passage.chapter, self._chapter = self._chapter, None
        self.passages.append(passage)

    def _note_start(self, element: Element) -> None:
        if self._starts and (title := self._starts.get(element.get("id") or element.get("name") or "#")):
            self._chapter = title

    def _attributes(self, element: Element) -> None:
        for name in _READABLE_ATTRIBUTES if element.attrib and local(element) not in ("link", "style") else ():
            if value := element.get(name):
                self._keep(label(value, partial(element.set, name)))

    def _drawing(self, svg: Element) -> None:
        if self._book.reading.since(2):
            for element in [e for e in svg.iter(*_SVG_TEXT) if next(e.iterancestors(*_SVG_TEXT), None) is None]:
                first = len(self.passages)
                self._block(element, bare=local(element).lower() != "foreignobject")
                for passage in self.passages[first:]:
                    passage.drawn = local(element) == "text"
            return
        for element in svg.iter("{*}title", "{*}desc", "{*}text", "{*}tspan"):
            if element.text and element.text.strip():
                self._keep(label(element.text, partial(setattr, element, "text")))

    def _mark(self, element: Element, lines: bool) -> Mark:
        name = local(element)
        if name in _UNSEEN:
            return Mark(Role.ANCHOR, element)
        self._note_start(element)
        if name == "br":
            return Mark(Role.BREAK, element)
        linked = name in _SOLE or (len(element) > 0 and next(element.iter("{*}a"), None) is not None)
        if self._is_left_alone(element):
            self._asides += element.iter("{*}mtext") if name == "math" and self._book.reading.since(2) else ()
            return Mark(Role.WORD, element, sole=linked)
        self._asides.append(element)
        if name in EMBEDDED or is_aside(element):
            return Mark(Role.ATOM, element, sole=linked)
        if not len(element) and not element.text:
            return Mark(Role.ANCHOR, element, sole=linked)
        if name == "ruby":
            return Mark(Role.MELT, element, [_ruby_base(element)])
        if (name == "sup" or (name == "a" and element.get("href"))) and _is_note_sign(element):
            self._asides += element.iterdescendants("{*}*")
            return Mark(Role.ATOM, element, sole=linked)
        children = _text(element.text, lines)
        for child in element:
            _append(children, self._mark(child, lines))
            children += _text(child.tail, lines)
        return Mark(
            Role.WRAP, element, children, sole=name in _SOLE, drop_cap=bool(_DROP_CAP.search(element.get("class", "")))
        )


def _chapter_headings(root: Element) -> set[str]:
    """The top level of heading, and the next too where the top one is only the book's title."""
    levels = [local(element) for element in root.iter("{*}h1", "{*}h2", "{*}h3")]
    used = sorted(set(levels))
    return set(used[: 2 if used and levels.count(used[0]) == 1 else 1])


def _text(text: str | None, lines: bool) -> list[Node]:
    if not text:
        return []
    if not lines:
        return [text]
    parts = re.split(r"(\n[ \t]*)", text)
    return [Mark(Role.BREAK, part) if index % 2 else part for index, part in enumerate(parts) if part]


def _append(nodes: list[Node], mark: Mark) -> None:
    """Converters cut words between twin spans; the second twin gives its text to the first."""
    last = nodes[-1] if nodes else None
    if (
        isinstance(last, Mark)
        and last.role is mark.role is Role.WRAP
        and not mark.sole
        and last.what.tag == mark.what.tag
        and without_ids(last.what) == without_ids(mark.what)
        and text_of(last.children[-1:])[-1:].isalpha()
        and text_of(mark.children)[:1].isalpha()
    ):
        last.children.append(Mark(Role.MELT, mark.what, mark.children))
    else:
        nodes.append(mark)


def _is_note_sign(element: Element) -> bool:
    return bool(_NOTE_SIGN.fullmatch(all_text(element)))


def _ruby_base(element: Element) -> str:
    inner = (("" if local(child) in _UNSEEN else _ruby_base(child)) + (child.tail or "") for child in element)
    return ((element.text or "") + "".join(inner)).strip()
