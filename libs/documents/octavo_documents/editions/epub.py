"""A new EPUB 3."""

import hashlib
import uuid
from html import escape
from typing import TYPE_CHECKING, BinaryIO

from octavo_documents.archive import pack
from octavo_documents.editions.edition import Edition, anchor_of, title_of
from octavo_documents.editions.html import STYLE, Markup
from octavo_documents.flow import Block, Kind, every_block
from octavo_documents.languages import direction

if TYPE_CHECKING:
    from octavo_documents.pictures import Raster

_LONGEST_FILE_BLOCKS = 400  # reading devices are slow to open a long file
_MEDIA_TYPES = {"xhtml": "application/xhtml+xml", "css": "text/css", "png": "image/png", "jpeg": "image/jpeg"}
_PROLOG = '<?xml version="1.0" encoding="utf-8"?>\n'


def container(package: str) -> bytes:
    return (
        f'{_PROLOG}<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0"><rootfiles>'
        f'<rootfile full-path="{escape(package)}" media-type="application/oebps-package+xml"/></rootfiles></container>'
    ).encode()


def _chapters(edition: Edition) -> dict[str, list[Block]]:
    chapters: list[list[Block]] = [[]]
    for block in edition.blocks:
        if chapters[-1] and (edition.opens_chapter(block) or len(chapters[-1]) >= _LONGEST_FILE_BLOCKS):
            chapters.append([])
        chapters[-1].append(block)
    return {f"chapter{number}.xhtml": blocks for number, blocks in enumerate(chapters, 1)}


def _contents(edition: Edition, markup: Markup) -> str:
    entries: list[tuple[str, list[str]]] = []
    for heading in edition.contents:
        link = f'<a href="{markup.link_address(f"#{anchor_of(heading)}")}">{escape(title_of(heading))}</a>'
        if entries and heading.level > edition.chapter_level:
            entries[-1][1].append(f"<li>{link}</li>")
        else:
            entries.append((link, []))
    entries = entries or [(f'<a href="chapter1.xhtml">{escape(edition.title)}</a>', [])]
    items = "".join(
        f"<li>{link}{(inner and '<ol>' + ''.join(inner) + '</ol>') or ''}</li>\n" for link, inner in entries
    )
    return f'<nav xmlns:epub="http://www.idpf.org/2007/ops" epub:type="toc"><ol>\n{items}</ol></nav>\n'


def _package(edition: Edition, files: dict[str, bytes]) -> bytes:
    digest = hashlib.sha256(b"".join(files.values())).digest()
    items = "".join(
        f'<item id="{name}" href="{name}" media-type="{_MEDIA_TYPES[name.rpartition(".")[2]]}"'
        + ' properties="nav"' * (name == "nav.xhtml")
        + "/>\n"
        for name in files
    )
    order = "".join(f'<itemref idref="{name}"/>\n' for name in files if name.startswith("chapter"))
    author = f"<dc:creator>{escape(edition.author)}</dc:creator>" if edition.author else ""
    # The date is fixed so that the same book always gives the same bytes.
    return f"""{_PROLOG}<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="id">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier id="id">{uuid.UUID(bytes=digest[:16], version=4).urn}</dc:identifier>
<dc:title>{escape(edition.title)}</dc:title>{author}<dc:language>{escape(edition.languages.target)}</dc:language>
<meta property="dcterms:modified">2000-01-01T00:00:00Z</meta>
</metadata>
<manifest>\n{items}</manifest>
<spine page-progression-direction="{direction(edition.languages.target)}">\n{order}</spine>
</package>
""".encode()


def write(edition: Edition, out: BinaryIO) -> None:
    chapters = _chapters(edition)
    homes = {
        f"#{span.anchor}": name
        for name, blocks in chapters.items()
        for block in every_block(blocks)
        for span in block.spans
        if span.anchor
    }
    files = {"style.css": STYLE.encode()}

    def keep(name: str, raster: "Raster") -> str:
        files[name] = raster.content
        return name

    markup = Markup(edition, keep, lambda link: homes.get(link, "") + link, for_epub=True)
    head = '<link rel="stylesheet" type="text/css" href="style.css"/>'
    for name, blocks in chapters.items():
        title = title_of(blocks[0]) if blocks[0].kind is Kind.HEADING else edition.title
        files[name] = (_PROLOG + markup.page(title, head, markup.blocks(blocks))).encode()
    files["nav.xhtml"] = (_PROLOG + markup.page(edition.title, "", _contents(edition, markup))).encode()
    files["package.opf"] = _package(edition, files)
    start = [("mimetype", b"application/epub+zip"), ("META-INF/container.xml", container("book/package.opf"))]
    pack(out, start + [(f"book/{name}", content) for name, content in files.items()])
