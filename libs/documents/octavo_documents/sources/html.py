"""A single HTML file, changed in place."""

from typing import TYPE_CHECKING, BinaryIO

from lxml import etree

from octavo_documents.book import Book
from octavo_documents.limits import Limits
from octavo_documents.markup import XHTML, XML_LANG, local, parse_html
from octavo_documents.reading import Reading
from octavo_documents.sources.html_language import relabel
from octavo_documents.sources.html_text import HtmlText

if TYPE_CHECKING:
    from octavo_documents.flow import Block


class Html(Book):
    format = "html"

    def __init__(self, text: str, limits: Limits, reading: Reading) -> None:
        self.reading = reading
        self._tree = parse_html(text, limits, xml_first=XHTML in text[:2000])
        root = self._tree.root
        limits.count_text(int(root.xpath("string-length(normalize-space())")))
        self.title = root.findtext("{*}head/{*}title") or root.findtext(".//{*}h1")
        self.author = next(iter(root.xpath("*/*[local-name()='meta'][@name='author']/@content")), None)
        self.declared_language = root.get("lang") or root.get(XML_LANG)
        self.passages = HtmlText(self, root).passages

    def blocks(self) -> list["Block"]:
        from octavo_documents.sources.html_blocks import html_blocks

        return html_blocks({"": self._tree.root}, None)

    def save(self, out: BinaryIO) -> None:
        root = self._tree.root
        relabel(root, self.languages, plain_lang=True)
        for element in root.iter(f"{{{XHTML}}}*"):
            element.tag = local(element)
        if (head := root.find("head")) is None:
            root.insert(0, head := etree.SubElement(root, "head"))
        if not head.xpath("meta[@charset or contains(@content, 'charset')]"):
            head.insert(0, etree.Element("meta", charset="utf-8"))
        etree.cleanup_namespaces(root)
        out.write(etree.tostring(root, method="html", encoding="utf-8", doctype=self._tree.doctype or None) + b"\n")
