"""XML and HTML parsed as forgivingly as reading apps do, and never with a look outside the file."""

import re
from dataclasses import dataclass
from html.entities import html5

from lxml import etree

from octavo_documents.limits import Limits, damaged
from octavo_documents.text_encoding import decode
from octavo_segments import NOT_IN_XML

Element = etree._Element
XHTML = "http://www.w3.org/1999/xhtml"
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_PREFIXES = {
    "epub": "http://www.idpf.org/2007/ops",
    "xlink": "http://www.w3.org/1999/xlink",
    "xml": "http://www.w3.org/XML/1998/namespace",
}
_FOREIGN = {"svg": "http://www.w3.org/2000/svg", "math": "http://www.w3.org/1998/Math/MathML"}
_MIXED_CASE = {name.lower(): name for name in ("viewBox", "preserveAspectRatio", "linearGradient", "clipPath")}
_PROLOG = re.compile(r"\A\s*<\?xml\s[^>]*>")
_DOCTYPE = re.compile(r"<!DOCTYPE[^>\[]*(\[.*?\]\s*)?>", re.I | re.S)
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\d+;|#x[\da-fA-F]+;|(?:amp|lt|gt|quot|apos);)(\w+;)?", re.S)
_SELF_CLOSED = re.compile(r"<([A-Za-z][\w:-]*+)([^<>]*)/>")
_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.A)


def local(element: Element) -> str:
    """Its name without the namespace; empty for a comment or a processing instruction."""
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def all_text(element: Element) -> str:
    return str(element.xpath("string()"))


def integer(attribute: str | None, default: int, most: int = 10**9) -> int:
    return min(int(attribute), most) if attribute and attribute.isdecimal() and len(attribute) < 10 else default


@dataclass(slots=True)
class Tree:
    root: Element
    doctype: str = ""

    def xml(self) -> bytes:
        head = '<?xml version="1.0" encoding="utf-8"?>\n' + (self.doctype and self.doctype + "\n")
        before = reversed(list(self.root.itersiblings(preceding=True)))
        return head.encode() + b"".join(etree.tostring(node, encoding="utf-8") for node in (*before, self.root))


def parse_xml(data: bytes, limits: Limits, *, forgiving: bool = True) -> Tree:
    text, doctype, subset = _prepared(decode(data))
    root = _as_xml(text, subset, limits, recover=False)
    if root is None and forgiving:
        root = _as_xml(text, "", limits, recover=True)
    if root is None:
        raise damaged("some of its XML cannot be parsed")
    return Tree(root, doctype)


def parse_html(source: str, limits: Limits, *, xml_first: bool) -> Tree:
    text, doctype, subset = _prepared(source)
    root = _as_xml(text, subset, limits, recover=False) if xml_first else None
    if root is None:
        text = _SELF_CLOSED.sub(lambda t: t[0] if t[1].lower() in VOID else f"<{t[1]}{t[2]}></{t[1]}>", text)
        # Browsers show what follows a stray end of the body, and the parser would drop it.
        text = re.sub(r"</(?:body|html)\s*>", "", text, flags=re.I)
        parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True)
        soup = etree.fromstring(text.encode() or b"<html/>", parser)
        if soup is None:
            soup = etree.Element("html")
        _check(soup, limits)
        used = {prefix: uri for prefix, uri in _PREFIXES.items() if prefix != "xml" and f" {prefix}:" in text}
        namespaces: dict[str | None, str] = dict([(None, XHTML), *used.items()])
        root = etree.Element(f"{{{XHTML}}}html", nsmap=namespaces)
        _copy_as_xhtml(soup, root, XHTML)
    return Tree(root, doctype)


def _prepared(text: str) -> tuple[str, str, str]:
    """The text without its prolog; its DOCTYPE to write back; and the DOCTYPE again if it declares entities."""
    text = _PROLOG.sub("", NOT_IN_XML.sub(" ", text), count=1)
    found = _DOCTYPE.search(text, 0, 2**16)
    if not found:
        return text, "", ""
    doctype = "<!DOCTYPE" + found[0].replace(found[1] or "\0", "")[9:]
    return text[: found.start()] + text[found.end() :], doctype, found[0] if found[1] else ""


def _as_xml(text: str, subset: str, limits: Limits, *, recover: bool) -> Element | None:
    own = set(re.findall(r"<!ENTITY\s+(\w+)", subset))

    def spelled_out(found: re.Match[str]) -> str:
        name = found[1] or ""
        if found[0].startswith("<") or name[:-1] in own:
            return found[0]
        return "".join(f"&#{ord(character)};" for character in html5[name]) if name in html5 else f"&amp;{name}"

    parser = etree.XMLParser(
        resolve_entities="internal",
        no_network=True,
        load_dtd=False,
        huge_tree=not own,
        recover=recover,
        encoding="utf-8",
    )
    try:
        root = etree.fromstring(
            (subset + (_AMPERSAND.sub(spelled_out, text) if "&" in text else text)).encode(), parser
        )
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in str(error):
            raise limits.too_deep() from None
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        return None
    if root is not None:
        _check(root, limits)
    return root


def _check(root: Element, limits: Limits) -> None:
    if root.xpath("boolean(" + "/".join("*" * limits.max_depth) + ")"):
        raise limits.too_deep()


def _copy_as_xhtml(soup: Element, copy: Element, namespace: str) -> None:
    for name, value in soup.items():
        prefix, _, rest = name.rpartition(":")
        if _NAME.fullmatch(rest) and name not in ("xmlns", f":{rest}") and (not prefix or prefix in _PREFIXES):
            key = f"{{{_PREFIXES[prefix]}}}{rest}" if prefix else _MIXED_CASE.get(name, name)
            copy.set(key, NOT_IN_XML.sub("", value))
    copy.text = NOT_IN_XML.sub("", soup.text or "") or None
    for child in soup:
        if isinstance(child.tag, str):
            name = child.tag.rpartition(":")[2]
            name = _MIXED_CASE.get(name, name) if _NAME.fullmatch(name) else "span"
            inner = _FOREIGN.get(name, namespace)
            made = etree.SubElement(copy, f"{{{inner}}}{name}", nsmap={None: inner} if inner != namespace else None)
            _copy_as_xhtml(child, made, inner)
        else:
            made = etree.Comment(re.sub(r"-(?=-|$)", "- ", child.text or ""))
            copy.append(made)
        made.tail = NOT_IN_XML.sub("", child.tail or "") or None
