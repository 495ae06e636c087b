"""Gives a written EPUB its own identity, cover, title page and imprint."""

import posixpath
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from lxml import etree

from octavo_documents import package_document as opf
from octavo_documents.archive import Archive, pack
from octavo_documents.languages import direction
from octavo_documents.limits import Limits
from octavo_documents.markup import XHTML, Element, Tree, parse_xml
from octavo_documents.pictures import Raster
from octavo_documents.publishing import epub_metadata, obfuscation
from octavo_documents.publishing.front import Front

_STYLE = """\
body { text-align: center }
p, h1 { margin: 0; text-indent: 0 }
img { max-width: 100%; max-height: 100% }
h1 { margin: 2em 0 0.6em; font-size: 2em; font-weight: normal; line-height: 1.2 }
.author { margin-top: 3em; font-size: 1.25em }
.subtitle { font-size: 1.15em; font-style: italic }
.credit, .publisher { margin-top: 4em }
.imprint { margin-top: 1em; font-size: 0.85em }
"""
_VERTICAL = "html { writing-mode: vertical-rl; -epub-writing-mode: vertical-rl; -webkit-writing-mode: vertical-rl }\n"
_VERTICAL += ".octavo-upright { text-combine-upright: all; -epub-text-combine: horizontal }"
_UPRIGHT = re.compile(r"(?<![\w.,:/-])(\d{1,2}|[!?]{2})(?![\w.,:/-])", re.A)
_HOLDS_SPANS = re.compile(re.escape(f"{{{XHTML}}}") + "(p|li|td|th|div|span|a|i|em|b|strong|h[1-6])")
_SEMANTICS = {"cover": "cover", "title": "titlepage", "imprint": "copyright-page"}


class _Package:
    def __init__(self, archive: Archive, limits: Limits, front: Front) -> None:
        self.archive, self._limits, self._front = archive, limits, front
        self.trees: dict[str, Tree] = {}
        self.removed: set[str] = set()
        listed = self.tree("META-INF/container.xml").iter("{*}rootfile")
        self.name = next(name for it in listed if (name := archive.find(it.get("full-path", ""))))
        self.root = self.tree(self.name)
        self._version_3 = opf.is_version_3(self.root)
        self.items = {n: it for it in self.root.iter("{*}item") if (n := archive.find(it.get("href", ""), self.name))}
        self._fixed = any(it.text == "pre-paginated" and not it.get("refines") for it in self.root.iter("{*}meta"))

    def tree(self, name: str) -> Element:
        if name not in self.trees:
            self.trees[name] = parse_xml(self.archive.read(name), self._limits)
        return self.trees[name].root

    def _child(self, name: str) -> Element:
        found = self.root.find(f"{{*}}{name}")
        return etree.SubElement(self.root, f"{{{opf.OPF}}}{name}") if found is None else found

    def _add(self, file: str, media_type: str, content: bytes) -> str:
        name = posixpath.join(posixpath.dirname(self.name), file)
        if name not in self.items:  # it is there already in a book that Octavo made
            attributes = {"id": file.replace(".", "-"), "href": file, "media-type": media_type}
            self.items[name] = etree.SubElement(self._child("manifest"), f"{{{opf.OPF}}}item", attributes)
        self.archive.changed[name] = content
        return name

    def _reference(self, page: str | None) -> Element | None:
        key = self.items[page].get("id") if page in self.items else None
        return next((it for it in self.root.iter("{*}itemref") if key and it.get("idref") == key), None)

    def set_page(self, role: str, body: str, *, instead_of: str | None, after: str | None) -> str:
        """A page that it replaces keeps its name and its IDs, so that every link to it still leads there."""
        ids = self.tree(instead_of).xpath("//@id") if instead_of else ()
        language = escape(self._front.languages.target)
        root = f'xmlns="{XHTML}" xml:lang="{language}" dir="{direction(language)}"'
        root += f' lang="{language}" xmlns:epub="http://www.idpf.org/2007/ops"' * self._version_3
        doctype = ' PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd"'
        anchors = "".join(f'<span id="{escape(it)}"></span>' for it in dict.fromkeys(ids))
        semantics = f' epub:type="{_SEMANTICS[role]}"' * self._version_3
        content = (
            f'<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE html{doctype * (not self._version_3)}>\n<html {root}>'
            f'<head><title>{escape(self._front.details.title)}</title><style type="text/css">{_STYLE}</style></head>'
            f"<body><div{semantics}>{anchors}{body}</div></body></html>\n"
        ).encode()
        name = instead_of or self._add(f"octavo-{role}.xhtml", "application/xhtml+xml", content)
        self.archive.changed[name] = content
        self.trees.pop(name, None)
        self.items[name].attrib.pop("properties", "")
        if (reference := self._reference(name)) is None:
            spine, before = self._child("spine"), self._reference(after)
            reference = etree.Element(f"{{{opf.OPF}}}itemref", idref=self.items[name].get("id", ""))
            spine.insert(0 if before is None else spine.index(before) + 1, reference)
        if self._fixed or "pre-paginated" in reference.get("properties", ""):
            reference.set("properties", "rendition:layout-reflowable")
        return name

    def set_cover(self, cover: Raster, page: str | None) -> None:
        metas = [meta for meta in self.root.iter("{*}meta") if meta.get("name") == "cover"]
        ids = {meta.get("content") for meta in metas}
        old = [n for n, it in self.items.items() if it.get("id") in ids or "cover-image" in it.get("properties", "")]
        name = self._add(f"octavo-cover.{cover.extension}", f"image/{cover.extension}", cover.content)
        if page:
            address = quote(posixpath.relpath(name, posixpath.dirname(page) or "."))
            picture = f'<img src="{address}" alt="{escape(self._front.details.title)}"/>'
            self.set_page("cover", picture, instead_of=page, after=None)
        for picture in old:
            if picture != name and self.items[picture].get("media-type", "").startswith("image/"):
                self._drop_cover(picture)
        for meta in metas:
            _remove(meta)
        key = self.items[name].get("id", "")
        etree.SubElement(self._child("metadata"), f"{{{opf.OPF}}}meta", name="cover", content=key)
        if self._version_3:
            self.items[name].set("properties", "cover-image")

    def _drop_cover(self, picture: str) -> None:
        """Its file stays if anything else shows it."""
        item, file = self.items[picture], posixpath.basename(picture)
        item.attrib.pop("properties", "")
        texts = (n for n, it in self.items.items() if re.search("ml|css", it.get("media-type", "")) and n != picture)
        spellings = (file.encode(), quote(file).encode())
        shown = any(it in content for content in map(self.archive.read, texts) for it in spellings)
        uses = "//*[@idref = $id or @fallback = $id or (local-name() = 'reference' and @href = $href)]"
        if not shown and not self.root.xpath(uses, id=item.get("id", ""), href=item.get("href", "")):
            _remove(self.items.pop(picture))
            self.removed.add(picture)

    def set_vertical(self, cover_page: str | None) -> None:
        if self._fixed:
            return
        self._child("spine").set("page-progression-direction", "rtl")
        for meta in [it for it in self.root.iter("{*}meta") if it.get("name") == "primary-writing-mode"]:
            _remove(meta)
        etree.SubElement(
            self._child("metadata"), f"{{{opf.OPF}}}meta", name="primary-writing-mode", content="vertical-rl"
        )
        for name, item in self.items.items():
            if "html" in item.get("media-type", "") and name != cover_page:
                _set_vertical(self.tree(name))

    def set_identity(self) -> None:
        new, details = self._front.own.unique_identifier, self._front.details
        if encryption := self.archive.find("META-INF/encryption.xml"):
            old = [opf.unique_identifier(self.root), *opf.texts(self.root, "identifier")]
            obfuscation.rekey(self.archive, self.tree(encryption), old, new)
        for name in (name for name, it in self.items.items() if "dtbncx" in it.get("media-type", "")):
            for meta in self.tree(name).iterfind("{*}head/{*}meta[@name='dtb:uid']"):
                meta.set("content", new)
            for title in self.tree(name).iterfind("{*}docTitle/{*}text"):
                title.text = details.title
        epub_metadata.rewrite(self.root, self._front)
        self.removed |= {"META-INF/signatures.xml", "META-INF/metadata.xml", "iTunesMetadata.plist"}


def _remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def _set_vertical(page: Element) -> None:
    """Numbers of one or two figures stand upright, as Japanese books have them."""
    for head in page.iterfind("{*}head"):
        etree.SubElement(head, f"{{{XHTML}}}style").text = _VERTICAL
    for text in page.xpath("*[local-name()='body']/descendant::text()"):
        holder = text.getparent()
        parent = holder.getparent() if text.is_tail else holder
        first, *rest = _UPRIGHT.split(text)
        if not rest or not _HOLDS_SPANS.fullmatch(parent.tag):
            continue
        position = parent.index(holder) + 1 if text.is_tail else 0
        setattr(holder, "tail" if text.is_tail else "text", first)
        for offset, (upright, tail) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
            parent.insert(position + offset, span := etree.Element(f"{{{XHTML}}}span", {"class": "octavo-upright"}))
            span.text, span.tail = upright, tail


def publish(
    draft: Path, out: BinaryIO, limits: Limits, front: Front, cover: Raster | None, roles: Mapping[str, str]
) -> None:
    """`roles` says which of its pages are the source's cover, title page and imprint."""
    package = _Package(archive := Archive(draft, limits), limits, front)
    pages = {role: name for name, role in reversed(list(roles.items())) if name in package.items}
    if front.own.title_page:
        lines = ((name, escape(text)) for name, text in front.title_page().items() if text)
        body = "".join(f"<h1>{it}</h1>" if name == "title" else f'<p class="{name}">{it}</p>' for name, it in lines)
        pages["title"] = package.set_page("title", body, instead_of=pages.get("title"), after=pages.get("cover"))
    if front.own.imprint:
        body = "".join(f'<p class="imprint">{escape(line)}</p>' for line in front.imprint(front.own.isbn))
        package.set_page("imprint", body, instead_of=pages.get("imprint"), after=pages.get("title", pages.get("cover")))
    if cover:
        package.set_cover(cover, pages.get("cover"))
    if front.own.vertical:
        package.set_vertical(pages.get("cover"))
    package.set_identity()
    names = (name for name in dict.fromkeys([*archive.members, *archive.changed]) if name not in package.removed)
    pack(out, ((name, package.trees[name].xml() if name in package.trees else archive.read(name)) for name in names))
