"""All that the API shows of a workspace, in a form that can be compared between releases."""

import io
import os
import re
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import lxml.html
import pypdfium2
from lxml import etree

from octavo_documents.package_document import unique_identifier
from octavo_documents.publishing import obfuscation
from tests.upgrade.workspace import CORRECTION

_LISTS = (
    "books",
    "wallet/entries",
    "wallet/cards",
    "top-ups",
    "keys",
    "webhook-endpoints",
    "notifications",
    "deliveries",
)
_OBJECTS = ("wallet", "glossaries/de", "notification-settings")
_LISTS_OF_A_BOOK = ("pages", "chapters", "events", "terms")
_OBJECTS_OF_A_BOOK = ("glossary", "style", "pages/1")
# Among them, which of a running book's pages are at the engine and which wait for it.
_CHANGE_BY_THEMSELVES = ("last_used_at", "seconds_left", "progress", "pending", "processing")


def take(customer):
    """The answers by path. The XLIFF has the source and the translation of every page."""
    seen = {path: customer.items(f"/v1/{path}") for path in _LISTS}
    seen |= {path: customer.get(f"/v1/{path}").json() for path in _OBJECTS}
    for book in seen["books"]:
        if book["pages"]["total"]:
            path = f"/v1/books/{book['id']}"
            seen |= {f"{path}/{it}": customer.items(f"{path}/{it}") for it in _LISTS_OF_A_BOOK}
            seen |= {f"{path}/{it}": customer.get(f"{path}/{it}").json() for it in _OBJECTS_OF_A_BOOK}
            units = etree.fromstring(customer.get(f"{path}/xliff").content).iter("{*}segment")
            seen[f"{path}/xliff"] = [{side.tag: etree.tostring(side) for side in unit} for unit in units]
    return seen


def differences(earlier, later, path=""):
    """Between what an earlier and a later release show. The later one may add fields, and nothing else."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        for name, value in earlier.items():
            if name not in later:
                yield f"{path} {name} is missing"
            elif name not in _CHANGE_BY_THEMSELVES:
                yield from differences(value, later[name], f"{path} {name}")
    elif isinstance(earlier, list) and isinstance(later, list) and len(earlier) == len(later):
        for index, pair in enumerate(zip(earlier, later, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif earlier != later and (earlier, later) not in (("pending", "processing"), ("processing", "pending")):
        earlier, later = repr(earlier), repr(later)
        start = max(0, len(os.path.commonprefix([earlier, later])) - 100)  # noqa: RUF071 (text, not paths)
        yield f"{path} was {earlier[start:]:.300} and is {later[start:]:.300}"


def downloads(books):
    """What each book's file holds. Not its bytes, since a later release may well lay it out better."""
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(books, pool.map(lambda book: _contents(book.download()), books.values()), strict=True))


def _contents(file):
    if file.startswith(b"%PDF"):
        text = _words(" ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(file)))
        # Footnotes may move to the foot of their pages, and page numbers with them, so the letters are counted.
        letters = sorted(Counter(filter(str.isalpha, text)).items())
        return {"letters": str(letters), "correction": CORRECTION * text.count(CORRECTION)}
    if file.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(file)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        text = r"html?$|^word/(document|footnotes|endnotes)\.xml"
        found = {name: _markup_words(part) for name, part in parts.items() if re.search(text, name)}
        parts |= _fonts_restored(parts)
        return found | {
            name: part for name, part in parts.items() if re.search(r"\.(png|jpe?g|gif|otf|ttf|woff)$", name)
        }
    return _words(lxml.html.fromstring(file).body.text_content() if file.startswith(b"<") else file.decode())


def _fonts_restored(parts):
    """Obfuscated fonts are keyed to the identifier, which a later release gives each translation anew."""
    if "META-INF/encryption.xml" not in parts:
        return {}
    identifier = unique_identifier(etree.fromstring(next(it for name, it in parts.items() if name.endswith(".opf"))))
    fonts = etree.fromstring(parts["META-INF/encryption.xml"]).xpath("//@URI")
    return {name: obfuscation.toggled(parts[name], obfuscation.IDPF, identifier) for name in fonts}


def _markup_words(part):
    return _words(
        etree.fromstring(part, etree.XMLParser(recover=True)).xpath(
            "string(//*[local-name() = 'body'] | /*[not(*[local-name() = 'body'])])"
        )
    )


def _words(text):
    return " ".join(text.split())
