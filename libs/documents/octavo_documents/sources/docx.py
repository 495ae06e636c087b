"""Word documents, changed in place."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from lxml import etree

from octavo_documents.archive import Archive, pack
from octavo_documents.book import APPARATUS, Book, chapter_level
from octavo_documents.flow import Block
from octavo_documents.inline import Node, Role, text_of
from octavo_documents.languages import Languages, right_to_left
from octavo_documents.limits import Limits, damaged
from octavo_documents.lines import CHAPTER, LONGEST_HEADING
from octavo_documents.markup import Element, Tree, local, parse_xml
from octavo_documents.model import Unreadable
from octavo_documents.omissions import Finding
from octavo_documents.passage import Passage
from octavo_documents.publication import Details
from octavo_documents.reading import Reading
from octavo_documents.sources.docx_blocks import DocxBlocks
from octavo_documents.sources.docx_embedded import Embedded, Opener
from octavo_documents.sources.docx_labels import drawing_labels, field_labels, number_label, story_labels, text_label
from octavo_documents.sources.docx_package import relationships
from octavo_documents.sources.docx_paragraph import Paragraph
from octavo_documents.sources.docx_styles import Styles
from octavo_documents.wordml import FALLBACK, VAL, R, W, drop, properties_of, put, set_language, value

_STRICT, _USUAL = b"http://purl.oclc.org/ooxml/wordprocessingml/main", W[1:-1].encode()
_NOTES = {"footnotes": "Notes", "endnotes": "Notes", "comments": "Comments"}
_DRAWINGS = ("chart", "diagramData", "diagramDrawing")


class Docx(Book):
    format = "docx"
    has_side_text = True

    def __init__(self, archive: Archive, limits: Limits, reading: Reading, main: str, open_inserted: Opener) -> None:
        self.archive, self.limits, self.reading, self.main = archive, limits, reading, main
        self._related = sorted(
            {*relationships(archive, main, limits).values(), *relationships(archive, "", limits).values()}
        )
        self._trees: dict[str, Tree] = {}
        self._strict: set[str] = set()
        self._untouched: set[Element] = set()
        self.root = self._parse(main)
        if self.root.find(f"{W}body") is None:
            raise damaged("it has no body")
        self.styles = Styles(self.parts("styles").values())
        self._kept = partial(self.styles.role_if_kept, reading)
        self.embedded = self._open_embedded(open_inserted) if reading.since(2) else {}
        self._typed_headings = self._find_typed_headings()
        self.passages = self._body()
        for kind, title in _NOTES.items():
            self._extend(title, [p for root in self.parts(kind).values() for p in self._passages(root)])
        self._extend(APPARATUS, list(self._labels()))
        for root in self.parts("styles").values():
            self.declared_language = value(root, "docDefaults/rPrDefault/rPr/lang")

    def _parse(self, name: str) -> Element:
        if name not in self._trees:
            data = self.archive.markup(name)
            if _STRICT in data:
                self._strict.add(name)
            self._trees[name] = parse_xml(data.replace(_STRICT, _USUAL), self.limits, forgiving=False)
        return self._trees[name].root

    def parts(self, *kinds: str) -> dict[str, Element]:
        return {name: self._parse(name) for kind, name in self._related if kind in kinds}

    def _open_embedded(self, open_inserted: Opener) -> dict[Element, tuple[str, Embedded]]:
        related, opened = relationships(self.archive, self.main, self.limits), {}
        for element in self.root.iter(f"{W}altChunk"):
            kind, name = related.pop(element.get(f"{R}id", ""), ("", ""))
            try:
                if kind.lower() == "afchunk":
                    opened[element] = name, Embedded(self.archive.read(name), self.limits, self.reading, open_inserted)
            except Unreadable as error:
                if error.code not in ("unsupported", "damaged"):
                    raise
        unopened = (element for element in self.root.iter(f"{W}altChunk") if element not in opened)
        self.left_out = [Finding("embedded", "A file that was inserted into the text") for _ in unopened]
        return opened

    def kept_texts(self) -> dict[str, str]:
        runs = ((run, role) for root in self._stories() for run in root.iter(f"{W}r") if (role := self._kept(run)))
        return {
            text.text or "": "hidden" if role is Role.ANCHOR else "code" if self.styles.is_code(run) else ""
            for run, role in runs
            for text in run.iter(f"{W}t")
        }

    def set_languages(self, languages: Languages) -> None:
        super().set_languages(languages)
        for _, part in self.embedded.values():
            part.book.set_languages(languages)

    def _find_typed_headings(self) -> set[Element]:
        """Many manuscripts use no styles, and just say "Chapter 1"."""
        paragraphs = self.root.findall(f"{W}body/{W}p")
        if sum(self._styled_level(paragraph) is not None for paragraph in paragraphs) > 1:
            return set()
        texts = ((p, "".join(text.text or "" for text in p.iter(f"{W}t")).strip()) for p in paragraphs)
        return {p for p, text in texts if len(text) <= LONGEST_HEADING and CHAPTER.match(text)}

    def heading_level(self, paragraph: Element) -> int | None:
        return self._styled_level(paragraph) or (1 if paragraph in self._typed_headings else None)

    def _styled_level(self, paragraph: Element) -> int | None:
        for holder in (paragraph, *self.styles.lineage(value(paragraph, "pPr/pStyle"))):
            if named := re.fullmatch(r"heading ([1-9])|title", value(holder, "name") or "", re.I):
                return int(named[1] or 1)
            if level := value(holder, "pPr/outlineLvl"):
                return int(level) + 1 if level in tuple("012345678") else None
        return None

    def _extend(self, title: str, passages: list[Passage]) -> None:
        if passages:
            passages[0].chapter = title
            self.passages += passages

    def _body(self) -> list[Passage]:
        self._levels: dict[Passage, int] = {}
        passages = list(self._passages(self.root))
        top = chapter_level(self._levels.values())
        for passage, level in self._levels.items():
            if level < top:
                self.title = text_of(passage.nodes)
            if level <= top:
                passage.chapter = text_of(passage.nodes)
        return passages

    def _passages(self, root: Element, *, labels: bool = False) -> Iterator[Passage]:
        self.limits.count_text(int(root.xpath("string-length()")))
        # A text box is stored twice, for old programs and for new. As a label, the second is not charged.
        repeats = {paragraph for fallback in root.iter(FALLBACK) for paragraph in fallback.iter(f"{W}p")}
        drop_cap = None
        for element in root.iter(f"{W}p", f"{W}altChunk"):
            if element.tag == f"{W}altChunk":
                yield from self.embedded[element][1].book.passages if element in self.embedded else ()
                continue
            frame = element.find(f"{W}pPr/{W}framePr")
            if frame is not None and frame.get(f"{W}dropCap", "none") != "none":
                texts = list(element.iter(f"{W}t"))
                if len(texts) == 1:
                    drop_cap = texts[0]
                    continue
            paragraph, drop_cap = Paragraph(element, drop_cap, self._kept), None
            level = self.heading_level(element)
            place = partial(self._place, paragraph)
            passage = Passage(paragraph.nodes, place, label=labels or element in repeats, heading=level is not None)
            if passage.segments:
                if level and not passage.label:
                    self._levels[passage] = level
                yield passage

    def _place(self, paragraph: Paragraph, nodes: list[Node]) -> None:
        paragraph.place(nodes, self.languages, self._untouched)

    def _labels(self) -> Iterator[Passage]:
        for root in self.parts("core-properties").values():
            self.title, self.author = root.findtext("{*}title") or self.title, root.findtext("{*}creator")
            yield from (text_label(title) for title in root.iterchildren("{*}title", "{*}subject", "{*}description"))
            yield from map(text_label, root.iterchildren("{*}keywords")) if self.reading.since(2) else ()
        for root in self.parts("header", "footer").values():
            yield from self._passages(root, labels=True)
        for root in self._stories():
            yield from story_labels(root)
            yield from field_labels(root) if self.reading.since(2) else ()
        for root in self.parts("numbering").values():
            yield from map(
                number_label, root.xpath("*/*[*[local-name()='numFmt'][@*!='bullet']]/*[local-name()='lvlText']")
            )
        for root in self.parts(*_DRAWINGS).values():
            yield from drawing_labels(root) if self.reading.since(2) else map(text_label, root.iterfind(".//{*}r/{*}t"))

    def _stories(self) -> list[Element]:
        return [self.root, *self.parts(*_NOTES, "header", "footer").values()]

    def details(self) -> Details:
        found = {
            local(it): it.text or "" for root in self.parts("core-properties").values() for it in root.iter("{*}*")
        }
        return replace(
            super().details(),
            subtitle=found.get("subject", ""),
            description=found.get("description", ""),
            subjects=[it.strip() for it in re.split("[;,]", found.get("keywords", "")) if it.strip()],
            identifier=found.get("identifier", ""),
        )

    def blocks(self) -> list[Block]:
        return DocxBlocks(self, self._untouched).blocks()

    def save(self, out: BinaryIO) -> None:
        self._relabel()
        if self.languages.turns:
            self._turn(right_to_left(self.languages.target))
        self.archive.changed |= {name: part.content() for name, part in self.embedded.values()}
        pack(out, ((name, self._content(name)) for name in self.archive.members))

    def _content(self, name: str) -> bytes:
        if name not in self._trees:
            return self.archive.read(name)
        return self._trees[name].xml().replace(_USUAL, _STRICT if name in self._strict else _USUAL)

    def _relabel(self) -> None:
        target = self.languages.target
        for root in (*self._stories(), *self.parts("styles").values()):
            for properties in root.findall(f".//{W}rPr[{W}lang]"):
                if properties.getparent() not in self._untouched:
                    set_language(properties, target)
            for section in root.iter(f"{W}sectPr") if not self.languages.may_be_vertical else ():
                drop(section, "textDirection")
        for root in self.parts("styles").values():
            for name in ("docDefaults", "rPrDefault", "rPr"):
                if (inner := root.find(W + name)) is None:
                    root.insert(0, inner := etree.SubElement(root, W + name))
                root = inner
            set_language(root, target)
        for root in self.parts("core-properties").values():
            for language in root.iterchildren("{*}language"):
                language.text = target

    def _turn(self, to_right: bool) -> None:
        for root in self._stories():
            for tag, name in (("p", "bidi"), ("r", "rtl"), ("tbl", "bidiVisual")):
                for element in root.findall(f".//{W}{tag}"):
                    if element not in self._untouched:
                        put(properties_of(element), name, val=str(int(to_right)))
            for section in root.iter(f"{W}sectPr"):
                drop(section, "bidi", "rtlGutter")
        # Right-to-left text takes its weight, slant and size from properties of its own.
        for root in (*self._stories(), *self.parts("styles").values()) if to_right else ():
            for properties in root.findall(f".//{W}rPr"):
                for name in ("b", "i", "sz"):
                    if (setting := properties.find(W + name)) is not None:
                        put(properties, f"{name}Cs", val=setting.get(VAL, "1"))
