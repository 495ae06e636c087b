"""FictionBook 2, changed in place."""

import base64
import binascii
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from lxml import etree

from octavo_documents.book import APPARATUS, Book
from octavo_documents.inline import Mark, Node, Role
from octavo_documents.limits import Limits
from octavo_documents.markup import XML_LANG, Element, all_text, local, parse_xml
from octavo_documents.passage import Passage, label
from octavo_documents.publication import Details
from octavo_documents.reading import Reading
from octavo_documents.sources.xml_paragraph import add, append_text, nodes_of, place

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_PARAGRAPHS = ("{*}p", "{*}v", "{*}subtitle", "{*}text-author", "{*}td", "{*}th")
_AS_HTML = {
    **{name: name for name in ("p", "strong", "sub", "sup", "code", "table", "tr", "td", "th", "a")},
    **dict.fromkeys(("epigraph", "cite", "poem", "annotation"), "blockquote"),
    **dict.fromkeys(("stanza", "text-author", "date"), "p"),
    **dict.fromkeys(("section", "body", "empty-line"), "div"),
    "emphasis": "em",
    "strikethrough": "s",
    "subtitle": "center",
    "image": "img",
}


def _address(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("href")), "")


def _holds_notes(body: Element) -> bool:
    return local(body) == "body" and body.get("name") in ("notes", "footnotes", "comments")


class FictionBook(Book):
    format = "fb2"

    def __init__(self, text: str, limits: Limits, reading: Reading) -> None:
        self._tree, self.reading = parse_xml(text.encode(), limits), reading
        # Many of these files are not well-formed, and what the parser makes of one must itself be sound.
        root = self._tree.root = parse_xml(etree.tostring(self._tree.root), limits, forgiving=False).root
        found = root.find("{*}description/{*}title-info")
        self._about = about = etree.Element("title-info") if found is None else found
        self.title, self.declared_language = about.findtext("{*}book-title"), about.findtext("{*}lang")
        names = (about.findtext(f"{{*}}author/{{*}}{part}-name") for part in ("first", "middle", "last"))
        self.author = " ".join(filter(None, names))
        self._pictures = {f"#{binary.get('id')}": binary.text or "" for binary in root.iterfind("{*}binary")}
        self.passages = []
        for body in root.iterfind("{*}body"):
            limits.count_text(int(body.xpath("string-length(normalize-space())")))
            self.passages += self._body(body)
        texts = (*about.iterchildren("{*}book-title", "{*}keywords"), *root.iterfind("{*}body//{*}date"))
        labels = [label(element.text or "", partial(setattr, element, "text")) for element in texts]
        labels += [self._passage(paragraph, label=True) for paragraph in about.iter(*_PARAGRAPHS)]
        named = [(e, key) for e in root.iter("{*}image") for key in ("alt", "title")]
        named += [(series, "name") for series in about.iter("{*}sequence")]
        labels += [label(element.get(key, ""), partial(element.set, key)) for element, key in named]
        for first in labels[:1]:
            first.chapter = APPARATUS
        self.passages += labels

    def _body(self, body: Element) -> list[Passage]:
        passages = []
        for paragraph in body.iter(*_PARAGRAPHS):
            title = next(paragraph.iterancestors("{*}title"), None)
            passages.append(passage := self._passage(paragraph, heading=title is not None))
            shallow = title is not None and title[0] is paragraph and len(list(title.iterancestors())) <= 4
            if title is not None and shallow and not _holds_notes(body):
                passage.chapter = " ".join(map(all_text, title))
        for first in passages[:1] if _holds_notes(body) else ():
            first.chapter = "Notes"
        return passages

    def _passage(self, paragraph: Element, *, label: bool = False, heading: bool = False) -> Passage:
        return Passage(nodes_of(paragraph, self._read), partial(place, paragraph, original=_original), label, heading)

    def _read(self, element: Element) -> list[Node]:
        name = local(element)
        if name == "code" and not self.reading.includes("code"):
            return [Mark(Role.WORD, element)]
        if name in ("", "image") or (name == "a" and element.get("type") == "note"):
            return [Mark(Role.ATOM, element, sole=name == "a")]
        return [Mark(Role.WRAP, element, nodes_of(element, self._read), sole=name == "a")]

    def details(self) -> Details:
        annotation = " ".join(text for it in self._about.iterfind("{*}annotation") for text in it.xpath(".//text()"))
        return replace(
            super().details(),
            description=" ".join(annotation.split()),
            subjects=[it.strip() for it in self._about.findtext("{*}keywords", "").split(",") if it.strip()],
            has_cover=self.cover() is not None,
        )

    def cover(self) -> bytes | None:
        try:
            images = self._about.iterfind("{*}coverpage/{*}image")
            return next((base64.b64decode(self._pictures.get(_address(image), "")) for image in images), None)
        except (binascii.Error, ValueError):
            return None

    def save(self, out: BinaryIO) -> None:
        for language in self._about.findall("{*}lang")[:1]:
            language.text = self.languages.target
            if self._about.find("{*}src-lang") is None:
                language.addnext(original := language.makeelement(str(language.tag).removesuffix("lang") + "src-lang"))
                original.text = self.languages.source
        for body in self._tree.root.iterfind(f"{{*}}body[@{XML_LANG}]"):
            body.set(XML_LANG, self.languages.target)
        out.write(self._tree.xml())

    def blocks(self) -> list["Block"]:
        from octavo_documents.sources.html_blocks import html_blocks

        page = etree.Element("html")
        for body in self._tree.root.iterfind("{*}body"):
            self._convert(body, page, depth=1, in_notes=_holds_notes(body))
        return html_blocks({"": page}, None)

    def _convert(self, element: Element, parent: Element, depth: int, in_notes: bool) -> None:
        name, address = local(element), _address(element)
        tag = "span" if local(parent).startswith("h") and parent.tag != "html" else _AS_HTML.get(name, "span")
        made = add(parent, f"h{min(depth, 6)}" if name == "title" else tag, element.text, id=element.get("id", ""))
        made.attrib.update({key: value for key, value in element.items() if key in ("alt", "colspan", "rowspan")})
        if name == "image":
            made.tag = "img"
            made.set("src", f"data:;base64,{self._pictures.get(address, '')}")
        elif name == "a":
            made.tag = "a"
            made.set("href", address)
            made = add(made, "sup", made.text) if element.get("type") == "note" else made
            for link in made.iterancestors("a"):
                link.text = None
        elif in_notes and name == "section" and element.get("id"):
            made.set("role", "doc-footnote")
        elif in_notes and name == "title":
            made.tag = "hr" if depth == 1 else "span"
        for child in element:
            if local(child):
                self._convert(child, made, depth + (local(child) == "section"), in_notes)
            if name == "title" or local(child) == "v":
                add(made, "br")
            append_text(made, child.tail)


def _original(paragraph: Element) -> Element:
    emphasis = str(paragraph.tag).removesuffix(local(paragraph)) + "emphasis"
    if local(paragraph) in ("td", "th"):
        append_text(paragraph, " / ")
        return etree.SubElement(paragraph, emphasis)
    paragraph.addnext(added := paragraph.makeelement(paragraph.tag))
    return etree.SubElement(added, emphasis)
