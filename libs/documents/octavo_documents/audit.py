"""Checks a reader by a route that shares none of its rules.

The import writes the book back with a mask in place of every segment. Any word that the written file still shows will
not be translated. And the letters of the original, counted with no parser at all, must be in a segment or among those.
"""

import html
import io
import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from octavo_documents.archive import Archive
from octavo_documents.limits import Limits
from octavo_documents.markup import Element, all_text, local
from octavo_documents.omissions import Finding
from octavo_documents.text_encoding import decode
from octavo_segments import TAG

_MASK = re.compile(r"ƿ?(\d*)ƿ")
_WORD = re.compile(r"[^\W\d_ƿ]{2}|[\u2e80-\u9fff]")
_NOT_LETTERS = re.compile(r"[\W\d_ƿ]+")
_TAGS = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|rt|rp|binary|w:rt)\b(?:[^<>]*/>|.*?(?:</\1>|\Z))|<[^<>]*>", re.S | re.I
)
_MARKUP = re.compile(
    r"\.(x?html?|svg|ncx)$|^(word/(?!glossary/|styles|numbering|theme).*|(.*/)?content|styles)\.xml$", re.I
)
_EMBEDDED = re.compile(r"^word/embeddings/(?!Microsoft_Excel_(Work)?[sS]heet)")
_UNSEEN = {
    "script",
    "style",
    "template",
    "metadata",
    "rt",
    "rp",
    "rtc",
    "annotation-xml",
    "docAuthor",
    "binary",
    "stylesheet",
}
# Of an OpenDocument file or a FictionBook: names, dates, and what the program fills in.
_UNSEEN |= {"creator", "creator-initials", "author", "translator", "document-info", "src-title-info", "publish-info"}
_UNSEEN |= {
    "genre",
    "lang",
    "src-lang",
    "date",
    "custom-info",
    "automatic-styles",
    "binary-data",
    "ruby-text",
    "sender-initials",
}
_KINDS = {
    **dict.fromkeys(("pre", "code", "kbd", "samp"), "code"),
    **dict.fromkeys(("math", "oMath", "var"), "formula"),
}
_CLASSES = {"notranslate": "marked", "math": "formula", "syntax": "syntax"}
_PICTURES = ("img", "image", "blip", "imagedata")


def masked(segment: str, page: int | None) -> str:
    """It keeps the segment's tags, and names its page, by which whatever follows it is located."""
    parts = re.split(f"({TAG.pattern})", segment)
    texts = (text.replace(text.strip(), f"ƿ{page or ''}ƿ") if text.strip() else text for text in parts[::5])
    return "".join(text + tag for text, tag in zip(texts, [*parts[1::5], ""], strict=True))


def count_letters(text: str) -> int:
    return len(_NOT_LETTERS.sub("", text))


def parts(file: Path | bytes, limits: Limits) -> Iterator[tuple[str, str | None]]:
    """The name and markup of each part of an archive that may show text. An embedded file has no markup."""
    archive = Archive(io.BytesIO(file) if isinstance(file, bytes) else file, limits)
    for name in archive.members:
        if _MARKUP.search(name):
            yield name, decode(archive.read(name))
        elif _EMBEDDED.search(name):
            yield name, None


def letters_in(markup: str) -> int:
    return count_letters(html.unescape(_TAGS.sub("", markup)))


def remaining(name: str, markup: str, pages: list[str], kinds: dict[str, str]) -> Iterator[Finding]:
    """What a masked part still shows. `pages` names each page; `kinds` says why a reader kept a text, if it knows."""
    is_xml = markup.lstrip().startswith("<?xml") or name.endswith((".xml", ".svg", ".ncx"))
    parser = (
        etree.XMLParser(recover=True, resolve_entities=False, huge_tree=True, encoding="utf-8")
        if is_xml
        else etree.HTMLParser(huge_tree=True, encoding="utf-8")
    )
    if not markup.strip() or (root := etree.fromstring(markup.encode(errors="replace"), parser)) is None:
        return
    if name.lower().endswith(".svg"):  # no reading app shows what a picture's own file says of it
        etree.strip_elements(root, "{*}title", "{*}desc")
    where, last = name or "The start", None
    pictures = "".join(f" or local-name()='{tag}'" for tag in _PICTURES if tag in markup)
    # With `//`, libxml2 finds the nodes out of order, and takes quadratic time to sort them.
    for node in root.xpath(f"/descendant::node()[self::text(){pictures}]"):
        if isinstance(node, Element):
            if next(node.iterancestors("{*}Fallback"), None) is None:
                yield Finding("picture", where)
            continue
        if "ƿ" in node and (
            numbers := [int(n) for n in _MASK.findall(node) if 0 < len(n) < 7 and 0 < int(n) <= len(pages)]
        ):
            where = pages[numbers[-1] - 1]
        parent = node.getparent().getparent() if node.is_tail else node.getparent()
        if parent is not None and _NOT_LETTERS.fullmatch(node) is None:
            kind, holder = _kind(parent, in_word=name.startswith("word/") and is_xml)
            if kind and (kind == "formula" or _WORD.search(node)) and (holder is None or holder is not last):
                text = _MASK.sub("", node if holder is None else all_text(holder))
                last, kind = holder, kinds.get(text, kind) if kind == "unread" else kind
                if kind:
                    yield Finding(kind, where, text)


def _kind(parent: Element, *, in_word: bool) -> tuple[str | None, Element | None]:
    """Why the text in `parent` was kept, and the element that says so. None for what no reader sees."""
    if in_word and local(parent) not in ("t", "v"):
        return None, None
    found: tuple[str | None, Element | None] = "unread", None
    for element in (parent, *parent.iterancestors()):
        name = local(element)
        if name in _UNSEEN or name in ("numCache", "numLit", "Fallback"):
            return None, None
        classes = (_CLASSES[word] for word in element.get("class", "").split() if word in _CLASSES)
        if kind := "marked" if element.get("translate", "").lower() == "no" else _KINDS.get(name) or next(classes, ""):
            found = kind, element
    return found
