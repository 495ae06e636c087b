"""EPUB 2 and 3, changed in place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import unquote

from lxml import etree

from octavo_documents import package_document as opf
from octavo_documents.archive import Archive, pack
from octavo_documents.book import APPARATUS, Book
from octavo_documents.languages import direction
from octavo_documents.limits import Limits, damaged, protected
from octavo_documents.markup import XML_LANG, Element, Tree, all_text, local, parse_html, parse_xml
from octavo_documents.model import Unreadable
from octavo_documents.passage import Passage, label
from octavo_documents.publication import Details
from octavo_documents.publishing.obfuscation import ADOBE, IDPF
from octavo_documents.reading import Reading
from octavo_documents.sources import epub_roles
from octavo_documents.sources.css_text import StyleSheet
from octavo_documents.sources.html_language import relabel, restyle
from octavo_documents.sources.html_text import HtmlText, picture_address
from octavo_documents.sources.html_writing import EPUB_TYPE
from octavo_documents.svg import self_contained
from octavo_documents.text_encoding import decode

if TYPE_CHECKING:
    from octavo_documents.flow import Block

_SUBJECT_CODE = re.compile(r"[A-Z0-9 .-]*")
_HTML_ENDINGS = (".xhtml", ".html", ".htm")
_CONTAINER = "META-INF/container.xml"
_CHAPTER_DEPTH = 2


class Epub(Book):
    format = "epub"

    def __init__(self, archive: Archive, limits: Limits, reading: Reading) -> None:
        self._archive, self._limits, self.reading = archive, limits, reading
        self._refuse_drm()
        self._listed_package = self._find_listed_package()
        self._package_name = self._listed_package or self._find_any_package()
        self._package = self._xml(self._package_name)
        package = self._package.root
        self.version_3 = opf.is_version_3(package)
        self._items = {name: item for item in package.iter("{*}item") if (name := self._member(item.get("href", "")))}
        by_id = {item.get("id"): name for name, item in self._items.items()}
        spine = [by_id.get(reference.get("idref")) for reference in package.iter("{*}itemref")]
        self._spine = [name for name in dict.fromkeys(spine) if name]
        self._pages = {
            name: parse_html(decode(archive.markup(name)), limits, xml_first=True)
            for name in dict.fromkeys([*self._spine, *self._items, *archive.members])
            if self._is_page(name)
        }
        if not self._pages and not self._spine:
            raise damaged("none of the chapters that it lists is in it")
        self._drawings = {
            name: svg for name in archive.members if self._has_text(name) and (svg := self._optional_xml(name))
        }
        self._descriptions: dict[Element, Element] = {}
        for page in self._pages.values():
            limits.count_text(int(page.root.xpath("string-length(normalize-space())")))
        self._nav = next((name for name in self._pages if "nav" in self._properties(name)), None)
        self._ncx = {name: ncx for name in self._items if self._is_ncx(name) and (ncx := self._optional_xml(name))}
        self.title, self.author, self.declared_language = map(self._metadata, ("title", "creator", "language"))
        self.roles = self._find_roles()
        self.passages = self._find_passages()

    def _xml(self, name: str) -> Tree:
        return parse_xml(self._archive.markup(name), self._limits)

    def _optional_xml(self, name: str | None) -> Tree | None:
        """For files that reading apps can do without."""
        try:
            return self._xml(name) if name else None
        except Unreadable as error:
            if error.code != "damaged":
                raise
            return None

    def _member(self, reference: str) -> str | None:
        return self._archive.find(reference, self._package_name) if reference else None

    def _properties(self, name: str) -> list[str]:
        return self._items[name].get("properties", "").split() if name in self._items else []

    def _is_page(self, name: str) -> bool:
        """Reading apps also show a page that the manifest leaves out, or calls something else."""
        kind = self._items[name].get("media-type", "") if name in self._items else ""
        if "html" in kind or name.lower().endswith(_HTML_ENDINGS):
            return not name.startswith("META-INF/")
        return name in self._spine and b"<html" in self._archive.read(name)[:2048].lower()

    def _has_text(self, name: str) -> bool:
        is_svg = self.reading.since(2) and name.lower().endswith(".svg") and name not in self._pages
        return is_svg and bool(re.search(rb"<(\w+:)?(text|flowPara|foreignObject)\b", self._archive.read(name)))

    def _in_order(self) -> dict[str, Tree]:
        trees = self._pages | self._drawings
        return {name: trees[name] for name in (*self._spine, *trees) if name in trees}

    def _is_ncx(self, name: str) -> bool:
        return "dtbncx" in self._items[name].get("media-type", "") or name.lower().endswith(".ncx")

    def _dublin_core(self, name: str) -> list[Element]:
        return opf.dublin_core(self._package.root, name)

    def _metadata(self, name: str) -> str | None:
        return next(iter(opf.texts(self._package.root, name)), None)

    def _find_roles(self) -> dict[str, str]:
        references = [it for it in self._package.root.iter("{*}reference") if "#" not in it.get("href", "")]
        guide = {self._member(it.get("href", "")) or "": it.get("type", "") for it in references}
        pages = {name: self._pages[name].root for name in self._spine if name in self._pages and name != self._nav}
        return epub_roles.roles(pages, guide)

    def details(self) -> Details:
        package = self._package.root
        description = next(iter(self._dublin_core("description")), None)
        markup = None if description is None else self._descriptions.get(description, description)
        title_pages = (self._pages[name].root for name, role in self.roles.items() if role == "title")
        return Details(
            subtitle=next((all_text(it).strip() for it in opf.subtitles(package)), ""),
            description="" if markup is None else " ".join(" ".join(markup.xpath(".//text()")).split()),
            subjects=opf.texts(package, "subject"),
            author="; ".join(filter(None, (all_text(it).strip() for it in opf.authors(package)))),
            identifier=opf.unique_identifier(package),
            publisher=self._metadata("publisher") or "",
            rights=self._metadata("rights") or "",
            has_cover=self.cover() is not None,
            title_page_is_picture=any(map(picture_address, title_pages)),
        )

    def _refuse_drm(self) -> None:
        if encryption := self._optional_xml(self._archive.find("META-INF/encryption.xml")):
            for entry in encryption.root.iter("{*}EncryptedData"):
                method, data = entry.find("{*}EncryptionMethod"), entry.find(".//{*}CipherReference")
                obfuscated = method is not None and method.get("Algorithm") in (IDPF, ADOBE)
                target = "" if data is None else data.get("URI", "")
                if not obfuscated and not target.lower().endswith((".ttf", ".otf", ".woff", ".woff2")):
                    raise protected()

    def _find_listed_package(self) -> str | None:
        if container := self._optional_xml(self._archive.find(_CONTAINER)):
            for rootfile in container.root.iter("{*}rootfile"):
                if name := self._archive.find(rootfile.get("full-path", "")):
                    return name
        return None

    def _find_any_package(self) -> str:
        for name in self._archive.members:
            if name.lower().endswith(".opf"):
                return name
        raise damaged("its list of contents, the package file, is missing")

    def _contents(self) -> Iterator[tuple[str, str, str, int]]:
        """The entries of the table of contents, as the file that holds each, its link, its title and its depth."""
        if self._nav:
            navs = list(self._pages[self._nav].root.iter("{*}nav"))
            for nav in [nav for nav in navs if "toc" in nav.get(EPUB_TYPE, "").split()] or navs[:1]:
                for link in nav.iter("{*}a"):
                    yield self._nav, link.get("href", ""), all_text(link), len(list(link.iterancestors("{*}li"))) or 1
                return
        for name, ncx in self._ncx.items():
            for point in ncx.root.iter("{*}navPoint"):
                if (content := point.find("{*}content")) is not None:
                    depth = 1 + len(list(point.iterancestors("{*}navPoint")))
                    yield name, content.get("src", ""), point.findtext("{*}navLabel/{*}text", ""), depth

    def _find_passages(self) -> list[Passage]:
        starts: dict[str, dict[str, str]] = defaultdict(dict)
        self._depths: dict[str, int] = {}
        for base, link, title, depth in self._contents():
            if name := self._archive.find(link, base):
                fragment = unquote(link.partition("#")[2])
                self._depths.setdefault(f"{name}#{fragment}", depth)
                if depth <= _CHAPTER_DEPTH or not starts[name]:
                    starts[name].setdefault(fragment, title)
        references = list(self._package.root.iter("{*}reference"))
        contents = {self._member(r.get("href", "")) for r in references if r.get("type") == "toc"}
        body: list[Passage] = []
        apparatus: list[Passage] = []
        for name, page in self._in_order().items():
            listed = name == self._nav or (name in contents and epub_roles.mostly_links(page.root))
            marks = {} if listed else starts[name] if sum(map(len, starts.values())) > 1 else None
            found = HtmlText(self, page.root, starts=marks, labels=listed).passages
            if found and not listed and found[0].chapter is None:
                found[0].chapter = starts[name].get("") or (None if name in self._spine else "")
            (apparatus if listed else body).extend(found)
        titles = self._dublin_core("title")
        texts = titles + [e for e in self._dublin_core("description") if "<" not in all_text(e)]
        texts += [text for ncx in self._ncx.values() for text in ncx.root.iter("{*}text") if not _names_author(text)]
        labels = [label(element.text, partial(setattr, element, "text")) for element in texts if element.text]
        labels += [label(r.get("title", ""), partial(r.set, "title")) for r in references]
        labels += self._other_labels() if self.reading.since(2) else ()
        if apparatus := labels + apparatus:
            apparatus[0].chapter = APPARATUS
        return body + apparatus

    def _other_labels(self) -> Iterator[Passage]:
        for element in self._dublin_core("subject"):
            if not _SUBJECT_CODE.fullmatch(element.text or ""):
                yield label(element.text or "", partial(setattr, element, "text"))
        long = opf.long_descriptions(self._package.root)
        for element in (*self._dublin_core("description"), *long):
            if "<" in (element.text or "") or (element.text and element in long):
                self._descriptions[element] = parse_html(f"<body>{element.text}", self._limits, xml_first=False).root
                yield from HtmlText(self, self._descriptions[element], starts={}, labels=True).passages
        for name in self._archive.members:
            if name.lower().endswith(".css"):
                css = self._archive.read(name).decode(errors="surrogateescape")
                yield from StyleSheet(css, partial(self._restyle, name)).passages

    def _restyle(self, name: str, css: str) -> None:
        self._archive.changed[name] = css.encode(errors="surrogateescape")

    def cover(self) -> bytes | None:
        """The picture that the package names, or else the first on the page that it names."""
        package = self._package.root
        ids = {meta.get("content") for meta in package.iter("{*}meta") if meta.get("name") == "cover"}
        named = [n for n, item in self._items.items() if "cover-image" in self._properties(n) or item.get("id") in ids]
        guided = (self._member(r.get("href", "")) for r in package.iter("{*}reference") if r.get("type") == "cover")
        for name in filter(None, (*sorted(named, key=self._is_page), *guided)):
            if found := self._first_picture(name) if name in self._pages else name:
                return self_contained(self._archive.read(found), self._archive, found)
        return None

    def _first_picture(self, page: str) -> str | None:
        address = picture_address(self._pages[page].root)
        return self._archive.find(address, page) if address else None

    def blocks(self) -> list["Block"]:
        from octavo_documents.sources.html_blocks import find_headings, html_blocks

        self._archive.changed |= {name: svg.xml() for name, svg in self._drawings.items()}
        pictures = self._drawings.keys() - self._spine
        pages = {
            name: page.root for name, page in self._in_order().items() if name != self._nav and name not in pictures
        }
        blocks = html_blocks(pages, self._archive, self.roles)
        find_headings(blocks, self._depths)
        return blocks

    def save(self, out: BinaryIO) -> None:
        self._relabel_package()
        for page in self._pages.values():
            relabel(page.root, self.languages, plain_lang=self.version_3)
        for ncx in self._ncx.values():
            self._relabel(ncx.root)
            ncx.root.set(XML_LANG, self.languages.target)
        pack(out, self._files({self._package_name: self._package, **self._pages, **self._drawings, **self._ncx}))

    def _files(self, trees: dict[str, Tree]) -> Iterator[tuple[str, bytes]]:
        yield "mimetype", b"application/epub+zip"
        written = {"mimetype"}
        if not self._listed_package:
            from octavo_documents.editions.epub import container

            written.add(_CONTAINER)
            yield _CONTAINER, container(self._package_name)
        for name in self._archive.members:
            if name in trees:
                yield name, trees[name].xml()
            elif name.lower().endswith(".css"):
                yield name, restyle(self._archive.markup(name).decode("latin-1"), self.languages).encode("latin-1")
            elif name not in written:
                yield name, self._archive.read(name)

    def _relabel(self, root: Element) -> None:
        for element in root.iter("{*}package", "{*}title", "{*}description", "{*}navLabel"):
            if element.get(XML_LANG):
                element.set(XML_LANG, self.languages.target)
            if element.get("dir"):
                element.set("dir", direction(self.languages.target))

    def _relabel_package(self) -> None:
        package, languages = self._package.root, self.languages
        self._relabel(package)
        for element, page in self._descriptions.items():
            markup = etree.tostring(page, encoding="unicode")
            element.text = re.sub(r"(?s)^.*?<body>|</body>.*$", "", markup)
        for meta in () if self.reading.since(2) else opf.long_descriptions(package):  # it was never translated
            if (parent := meta.getparent()) is not None:
                parent.remove(meta)
        declared = self._dublin_core("language")
        if not declared and (metadata := package.find("{*}metadata")) is not None:
            declared = [etree.SubElement(metadata, f"{{{opf.DC}}}language", nsmap={"dc": opf.DC})]
        for element in declared[:1]:
            element.text = languages.target
        if not languages.turns and not languages.leaves_vertical:
            return
        for spine in package.iter("{*}spine"):
            if self.version_3 or spine.get("page-progression-direction"):
                spine.set("page-progression-direction", direction(languages.target))
        for meta in package.iter("{*}meta"):
            if meta.get("name") == "primary-writing-mode":
                meta.set("content", "horizontal-rl" if direction(languages.target) == "rtl" else "horizontal-lr")


def _names_author(text: Element) -> bool:
    parent = text.getparent()
    return parent is not None and local(parent) == "docAuthor"
