"""Tells a file's format by its content, and opens it."""

import base64
import io
import re
from pathlib import Path
from typing import BinaryIO

from octavo_documents.book import Book
from octavo_documents.limits import Limits, locked, too_large
from octavo_documents.model import Unreadable
from octavo_documents.reading import Reading
from octavo_documents.sources.converters import convert, needs_converter
from octavo_documents.sources.subtitles import Subtitles, subtitle_format
from octavo_documents.text_encoding import Encoding, detect

_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")
_HTML = re.compile(
    r"\s*+(<\?xml[^>]*>\s*+)?(?><!--.*?-->\s*+)*+<(!doctype\s+html|html|head|body|meta|title)\b"
    r"|\s*<(p|div|h[1-6]|section|article)\b(?!.*\n#{1,6} )",
    re.I | re.S,
)
_MARKDOWN = re.compile(
    r"^#{1,6} +\S|^```|^\|? *:?-{3,}:? *\||\]\([^\s()]{1,300}[ )]|^\[[^\]\n]{1,80}\]: |(?<![*\w])\*\*\w[^*\n]{0,200}\*\*(?!\*)",
    re.M,
)
_MORE_MARKDOWN = re.compile(
    r'\s*+(\+\+\+\s*\n[\w\[#]|---[ \t]*\n(#.*\n|\n)*+[\w-]+:|\{\n\s*"title")|(?s:.*?)^(!!! [a-z]|::: ?[a-z{]|\[\^\w+\]: )',
    re.M,
)
_FICTION_BOOK = re.compile(r"\s*+(<[?!][^>]*>\s*+)*+<FictionBook")
_OTHER_FORMATS = (
    (rb"(?s).{60}TEXtREAd|\xeaDRMION|CONT\x02\x00", "a KFX or Palm book", "Convert a DRM-free copy to EPUB"),
    (rb"\xd0\xcf\x11\xe0", "an Office file that Word did not make", "Save it as DOCX"),
    (rb"AT&TFORM", "a DjVu scan", "Convert it to PDF"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*", "a picture", "If it is a scan, save it as PDF"),
    (rb"Rar!\x1a|7z\xbc\xaf|\x1f\x8b", "an archive", "Unpack the book in it"),
)


def unsupported(what: str = "not a book that can be read", remedy: str = "Convert it to one of them") -> Unreadable:
    formats = "EPUB, DOCX, PDF, HTML, Markdown, plain text, ODT, FB2, SRT, WebVTT, RTF, DOC, MOBI and AZW3"
    return Unreadable(
        "unsupported", f"This file is {what}; the formats taken are {formats}. {remedy}, and upload that."
    )


def open_book(path: Path, limits: Limits, language: str | None, reading: Reading) -> Book:
    size = path.stat().st_size
    if size > limits.max_bytes:
        raise too_large("This file takes", limits.max_bytes)
    if not size:
        raise Unreadable("empty", "This file is empty. Check that it was saved or downloaded whole, and try again.")
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return open_archive(path, limits, reading)
    if re.match(rb"(?s).{0,1024}?%PDF-\d\.\d\s*[\r\n%]", head) or head.startswith(b"%PDF-"):
        from octavo_documents.sources.pdf.book import Pdf

        return Pdf(path, limits, language, reading)
    if head.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
        raise locked()
    if reading.since(2) and (foreign := needs_converter(path, head)):
        converted = base64.b64decode(reading.converted) if reading.converted else convert(path, foreign, limits)
        reading.converted = reading.converted or base64.b64encode(converted).decode()
        book = (_open_kindle if foreign == "mobi" else open_archive)(io.BytesIO(converted), limits, reading)
        book.source = converted
        return book
    for signature, what, remedy in _OTHER_FORMATS:
        if re.match(signature, head):
            raise unsupported(what, remedy)
    return open_text(path.read_bytes(), limits, reading)


def open_archive(path: Path | BinaryIO, limits: Limits, reading: Reading) -> Book:
    from octavo_documents.archive import Archive

    archive = Archive(path, limits)
    if archive.find("META-INF/container.xml") or any(name.lower().endswith(".opf") for name in archive.members):
        from octavo_documents.sources.epub import Epub

        return Epub(archive, limits, reading)
    if archive.find("[Content_Types].xml"):
        from octavo_documents.sources.docx import Docx
        from octavo_documents.sources.docx_package import relationships

        main = dict(relationships(archive, "", limits).values()).get("officeDocument") or archive.find(
            "word/document.xml"
        )
        if main and not main.startswith(("xl/", "ppt/")):
            return Docx(archive, limits, reading, main, _open_inserted)
    if content := archive.find("content.xml"):
        from octavo_documents.sources.odt import Odt

        if re.search(rb":body>\s*<\w+:(spreadsheet|presentation|drawing)", archive.read(content)):
            raise unsupported("an OpenDocument file, but not a text", "Copy its text into one")
        return Odt(archive, limits, reading)
    if len(inside := [name for name in archive.members if name.lower().endswith(".fb2")]) == 1:
        book = open_text(source := archive.markup(inside[0]), limits, reading)
        book.source = source
        return book
    raise unsupported("a ZIP archive that is not a book", "Unpack the book in it")


def _open_kindle(converted: BinaryIO, limits: Limits, reading: Reading) -> Book:
    from octavo_documents.archive import Archive
    from octavo_documents.sources.kindle import Kindle

    return Kindle(Archive(converted, limits), limits, reading)


def _open_inserted(data: bytes, limits: Limits, reading: Reading) -> Book:
    if data.startswith(b"PK"):
        return open_archive(io.BytesIO(data), limits, reading)
    return open_text(data, limits, reading)


def open_text(data: bytes, limits: Limits, reading: Reading) -> Book:
    encoding = Encoding(reading.encoding) if reading.encoding else detect(data)
    sample = data[: 2**16].decode(encoding.name, "replace").lstrip("\ufeff")
    if len(_CONTROL.findall(sample.rstrip("\0"))) > 1 + len(sample) / 50:
        if reading.encoding:
            raise Unreadable(
                "encoding", f"This file is not text in {reading.encoding}. Name another encoding, or none."
            )
        raise unsupported(remedy="If it is text, name its encoding. Else convert it to one of them")
    is_markup = (
        bool(_HTML.match(sample))
        or sample.startswith("<?xml")
        or (reading.since(2) and bool(_FICTION_BOOK.match(sample)))
    )
    text = data.decode(encoding.name, "replace").lstrip("\ufeff")
    if is_markup:
        limits.count_markup(len(data))
    book = _open_markup(text, limits, reading) if is_markup else _open_plain(text, limits, reading)
    book.encoding = encoding
    return book


def _open_markup(text: str, limits: Limits, reading: Reading) -> Book:
    if _FICTION_BOOK.match(text):
        from octavo_documents.sources.fb2 import FictionBook

        return FictionBook(text, limits, reading)
    if not _HTML.match(text[: 2**16]):
        raise unsupported("XML of a kind that is not a web page")
    from octavo_documents.sources.html import Html

    return Html(text, limits, reading)


def _open_plain(text: str, limits: Limits, reading: Reading) -> Book:
    limits.count_text(len(text))
    text = re.sub("\r\r?\n|[\r\x0b\x85\u2028]", "\n", text).replace("\x0c", "\n").replace("\u2029", "\n\n")
    text = re.sub(r"(?m)^(#{1,6}|[-*+>]|\d{1,3}\.)\xa0", r"\1 ", text)  # as pasted from a web page
    text = re.sub("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\ufeff\ufffe\uffff]", "", text)
    if reading.since(2) and (format := subtitle_format(text)):
        return Subtitles(text, format)
    if _is_markdown(text) or (reading.since(2) and _MORE_MARKDOWN.match(text[:20_000])):
        from octavo_documents.sources.markdown import Markdown

        return Markdown(text, limits, reading)
    from octavo_documents.sources.text import Text

    return Text(text)


def _is_markdown(text: str) -> bool:
    """A stray sign or two in a long plain text does not make it Markdown."""
    sample = text[:200_000].lstrip()
    return (
        bool(re.match(r"#{1,6} +\w|---[ \t]*\n\w+:", sample))
        or len(_MARKDOWN.findall(sample)) >= 2 + len(sample) // 30_000
    )
