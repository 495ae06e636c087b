"""Tells a file's format by its content, and opens it."""

import re
from pathlib import Path

from octavo_documents.book import Book
from octavo_documents.limits import Limits, locked, too_large
from octavo_documents.model import Unreadable
from octavo_documents.reading import Reading
from octavo_documents.text_encoding import decode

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
_OTHER_FORMATS = (
    (rb"(?s).{60}(BOOKMOBI|TEXtREAd)|\xeaDRMION|CONT\x02\x00", "a Kindle book", "Convert a DRM-free copy to EPUB"),
    (rb"\xd0\xcf\x11\xe0", "an old Office file", "Save it as DOCX"),
    (rb"\{\\rtf", "in Rich Text Format", "Save it as DOCX"),
    (rb"AT&TFORM", "a DjVu scan", "Convert it to PDF"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*", "a picture", "If it is a scan, save it as PDF"),
    (rb"Rar!\x1a|7z\xbc\xaf|\x1f\x8b", "an archive", "Unpack the book in it"),
    (rb"(?s).{0,200}<FictionBook", "a FictionBook", "Convert it to EPUB"),
)


def unsupported(what: str = "not a book that can be read", remedy: str = "Convert it to one of them") -> Unreadable:
    formats = "EPUB, DOCX, PDF, HTML, Markdown and plain text"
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
        return _open_archive(path, limits)
    if re.match(rb"(?s).{0,1024}?%PDF-\d\.\d\s*[\r\n%]", head) or head.startswith(b"%PDF-"):
        from octavo_documents.sources.pdf.book import Pdf

        return Pdf(path, limits, language, reading)
    if head.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
        raise locked()
    for signature, what, remedy in _OTHER_FORMATS:
        if re.match(signature, head):
            raise unsupported(what, remedy)
    return _open_text(path.read_bytes(), limits)


def _open_archive(path: Path, limits: Limits) -> Book:
    from octavo_documents.archive import Archive

    archive = Archive(path, limits)
    if archive.find("META-INF/container.xml") or any(name.lower().endswith(".opf") for name in archive.members):
        from octavo_documents.sources.epub import Epub

        return Epub(archive, limits)
    if archive.find("[Content_Types].xml"):
        from octavo_documents.sources.docx import Docx, relationships

        main = dict(relationships(archive, "", limits).values()).get("officeDocument") or archive.find(
            "word/document.xml"
        )
        if main and not main.startswith(("xl/", "ppt/")):
            return Docx(archive, limits, main)
    if archive.find("content.xml"):
        raise unsupported("an OpenDocument file", "Save it as DOCX")
    raise unsupported("a ZIP archive that is neither an EPUB nor a Word document", "Unpack the book in it")


def _open_text(data: bytes, limits: Limits) -> Book:
    sample = decode(data[: 2**16])
    if len(_CONTROL.findall(sample.rstrip("\0"))) > 1 + len(sample) / 50:
        raise unsupported()
    if _HTML.match(sample):
        from octavo_documents.markup import markup_text
        from octavo_documents.sources.html import Html

        limits.count_markup(len(data))
        return Html(markup_text(data), limits)
    if sample.startswith("<?xml"):
        raise unsupported("XML of a kind that is not a web page")
    text = decode(data)
    limits.count_text(len(text))
    text = re.sub("\r\r?\n|[\r\x0b\x85\u2028]", "\n", text).replace("\x0c", "\n").replace("\u2029", "\n\n")
    text = re.sub(r"(?m)^(#{1,6}|[-*+>]|\d{1,3}\.)\xa0", r"\1 ", text)  # as pasted from a web page
    text = re.sub("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\ufeff\ufffe\uffff]", "", text)
    if _is_markdown(text):
        from octavo_documents.sources.markdown import Markdown

        return Markdown(text, limits)
    from octavo_documents.sources.text import Text

    return Text(text)


def _is_markdown(text: str) -> bool:
    """A stray sign or two in a long plain text does not make it Markdown."""
    sample = text[:200_000].lstrip()
    return (
        bool(re.match(r"#{1,6} +\w|---[ \t]*\n\w+:", sample))
        or len(_MARKDOWN.findall(sample)) >= 2 + len(sample) // 30_000
    )
