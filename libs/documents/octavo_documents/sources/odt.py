"""OpenDocument text, changed in place."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from lxml import etree

from octavo_documents.archive import Archive, pack
from octavo_documents.book import APPARATUS, Book, chapter_level
from octavo_documents.inline import Mark, Node, Role, text_of
from octavo_documents.languages import primary, right_to_left
from octavo_documents.limits import Limits, damaged, locked
from octavo_documents.markup import Element, all_text, integer, local, parse_xml
from octavo_documents.passage import Passage, label
from octavo_documents.reading import Reading
from octavo_documents.sources.odt_html import OdtHtml
from octavo_documents.sources.odt_styles import FO, STYLE, TEXT, Styles
from octavo_documents.sources.symbol_fonts import is_symbol_font
from octavo_documents.sources.xml_paragraph import nodes_of, place

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
_HOLD_TEXT = {"span", "a", "meta", "meta-field", "text-input", "placeholder", "bookmark-ref", "reference-ref"}
_ROLES = {"tab": Role.WALL, "line-break": Role.BREAK, "note": Role.ATOM, "annotation": Role.ANCHOR}


class Odt(Book):
    format = "odt"
    has_side_text = True

    def __init__(self, archive: Archive, limits: Limits, reading: Reading) -> None:
        self.archive, self.reading = archive, reading
        if (manifest := archive.find("META-INF/manifest.xml")) and b":encryption-data" in archive.read(manifest):
            raise locked()
        names = [name for name in archive.members if name.endswith("content.xml") or name in ("styles.xml", "meta.xml")]
        self.trees = {name: parse_xml(archive.markup(name), limits, forgiving=False) for name in names}
        if "content.xml" not in names or (body := self.trees["content.xml"].root.find("{*}body/{*}text")) is None:
            raise damaged("it has no body")
        limits.count_text(int(body.xpath("string-length()")))
        self.body, self._kept = body, dict[str, str]()
        self.styles = Styles(self.trees[name].root for name in ("styles.xml", "content.xml") if name in names)
        self.passages = self._body()
        labels = list(self._labels())
        for first in labels[:1]:
            first.chapter = APPARATUS
        self.passages += labels

    def _body(self) -> list[Passage]:
        passages, notes, levels = list[Passage](), list[Passage](), {}
        for paragraph in self.body.iter(*_PARAGRAPHS):
            aside = next(paragraph.iterancestors("{*}note", "{*}annotation", "{*}tracked-changes"), None)
            passage = self._passage(paragraph, label=aside is not None and local(aside) == "tracked-changes")
            (passages if aside is None else notes).append(passage)
            if passage.heading and aside is None:
                levels[passage] = integer(paragraph.get(f"{TEXT}outline-level"), 1)
        top = chapter_level(levels.values())
        for passage, level in levels.items():
            passage.chapter = text_of(passage.nodes) if level <= top else None
            self.title = passage.chapter if level < top else self.title
        for first in notes[:1]:
            first.chapter = "Notes"
        return passages + notes

    def _labels(self) -> Iterator[Passage]:
        for name, tree in self.trees.items():
            if name == "meta.xml":
                self.title, self.author = (
                    tree.root.findtext(".//{*}title") or self.title,
                    tree.root.findtext(".//{*}initial-creator"),
                )
                self.declared_language = tree.root.findtext(".//{*}language")
            elif name != "content.xml":  # headers, footers and charts
                yield from (self._passage(paragraph, label=True) for paragraph in list(tree.root.iter(*_PARAGRAPHS)))
            for element in tree.root.iter(
                "{*}title", "{*}desc", "{*}subject", "{*}description", "{*}index-title-template"
            ):
                if not len(element):
                    yield label(element.text or "", partial(setattr, element, "text"))
            for entry in tree.root.iter(f"{TEXT}alphabetical-index-mark"):
                keys = (TEXT + key for key in ("string-value", "key1", "key2"))
                yield from (label(entry.get(key, ""), partial(entry.set, key)) for key in keys)

    def _passage(self, paragraph: Element, *, label: bool) -> Passage:
        nodes = [] if self._is_kept(paragraph) else self._nodes(paragraph)
        return Passage(nodes, partial(place, paragraph, original=self._original), label, local(paragraph) == "h")

    def _is_kept(self, element: Element) -> str | None:
        kind = self.styles.why_kept(element)
        if not kind or self.reading.includes(kind):
            return None
        self._kept |= dict.fromkeys(element.itertext(), kind)
        return kind

    def _nodes(self, element: Element) -> list[Node]:
        """Writer cuts words between spans that look alike, to record who typed what and when."""
        nodes: list[Node] = []
        for node in nodes_of(element, self._read):
            last = nodes[-1] if nodes else ""
            if isinstance(last, Mark) and isinstance(node, Mark) and self._look(last) == self._look(node) is not None:
                last.children += node.children
            else:
                nodes.append(node)
        return nodes

    def _look(self, mark: Mark) -> dict[str, str] | None:
        return self.styles.look(mark.what) if mark.role is Role.WRAP and local(mark.what) == "span" else None

    def _read(self, element: Element) -> list[Node]:
        name = local(element)
        if kind := self._is_kept(element):
            return [Mark(Role.ANCHOR if kind == "hidden" else Role.WORD, element)]
        if name == "span" and is_symbol_font(self.styles.font(element)):
            self._kept |= dict.fromkeys(element.itertext(), "")
            return [Mark(Role.WORD, element)]
        if name == "s":
            leading = element.getprevious() is None and not next(element.iterancestors()).text
            return [Mark(Role.ANCHOR, element), " "] if leading else [" "]
        if name == "ruby":
            return [element.findtext("{*}ruby-base", "")]
        if name == "span" and not self.styles.look(element):
            return self._nodes(element)
        if name in _HOLD_TEXT and str(element.tag).startswith(TEXT):
            return [Mark(Role.WRAP, element, self._nodes(element), sole=name != "span")]
        if element.text and not len(element):  # a field, which Writer fills in
            self._kept[element.text] = ""
        role = _ROLES.get(name) or (Role.ATOM if len(element) else Role.WORD if element.text else Role.ANCHOR)
        return [Mark(role, element, ordered=role is Role.ANCHOR)]

    def _original(self, paragraph: Element) -> Element:
        """Within the same paragraph, so that it is in no list and starts no page. A heading's stays out of the contents."""
        if local(paragraph) == "h":
            paragraph.addnext(paragraph := paragraph.makeelement(f"{TEXT}p"))
        else:
            etree.SubElement(paragraph, f"{TEXT}line-break")
        style = self.styles.for_original(self.trees["content.xml"].root, self.languages.source)
        return etree.SubElement(paragraph, f"{TEXT}span", {f"{TEXT}style-name": style})

    def kept_texts(self) -> dict[str, str]:
        return self._kept | {all_text(sign): "" for sign in self.body.iter("{*}note-citation", f"{TEXT}number")}

    def blocks(self) -> list["Block"]:
        from octavo_documents.sources.html_blocks import html_blocks

        return html_blocks({"": OdtHtml(self.body, self.styles, self.archive, self.trees).page}, self.archive)

    def save(self, out: BinaryIO) -> None:
        for tree in self.trees.values():
            self._relabel(tree.root)
        names = sorted(self.archive.members, key=lambda name: name != "mimetype")
        pack(out, ((name, self.trees[name].xml() if name in self.trees else self.archive.read(name)) for name in names))

    def _relabel(self, root: Element) -> None:
        target = self.languages.target
        for language in root.iterfind("{*}meta/{*}language"):
            language.text = target
        for properties in root.iter(f"{STYLE}text-properties"):
            if not self.styles.is_for_original(properties):
                for namespace, script in ((FO, ""), (STYLE, "-asian"), (STYLE, "-complex")):
                    if properties.get(f"{namespace}language{script}"):
                        properties.set(f"{namespace}language{script}", primary(target))
                        properties.set(f"{namespace}country{script}", "none")
        for properties in root.iter(f"{STYLE}paragraph-properties", f"{STYLE}page-layout-properties"):
            if self.languages.turns or self.languages.leaves_vertical:
                properties.set(f"{STYLE}writing-mode", "rl-tb" if right_to_left(target) else "lr-tb")
                if self.languages.turns and (side := properties.get(f"{FO}text-align")) in ("start", "end"):
                    properties.set(f"{FO}text-align", "end" if side == "start" else "start")
