"""HTML as blocks, for setting in another format."""

import base64
import binascii
import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from lxml import etree

from octavo_documents.archive import Archive
from octavo_documents.flow import Block, Cell, Kind, Picture, Span
from octavo_documents.formulas import formula_spans, styled
from octavo_documents.inline import tidy
from octavo_documents.lines import LONGEST_HEADING
from octavo_documents.markup import Element, all_text, integer, local
from octavo_documents.numbering import numeral
from octavo_documents.sources.html_text import BLOCKS, HEADINGS, is_code, picture_address
from octavo_documents.sources.html_writing import EPUB_TYPE, PENDING_CLASS, SOURCE_CLASS
from octavo_documents.svg import length_points, self_contained

_STYLES = {
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), "italic"),
    **dict.fromkeys(("b", "strong", "th", "dt"), "bold"),
    **dict.fromkeys(("u", "ins"), "underline"),
    **dict.fromkeys(("s", "strike", "del"), "strike"),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
    "sup": "sup",
    "sub": "sub",
}
_DECLARATIONS = {
    "italic": re.compile(r"font-style\s*:\s*(italic|oblique)"),
    "bold": re.compile(r"font-weight\s*:\s*(bold|[6-9]00)"),
    "sup": re.compile(r"vertical-align\s*:\s*super"),
    "sub": re.compile(r"vertical-align\s*:\s*sub"),
    "centred": re.compile(r"text-align\s*:\s*center"),
    "block": re.compile(r"display\s*:\s*block"),
    "hidden": re.compile(r"display\s*:\s*none"),
}
_TEXT_STYLES = {*_STYLES.values(), "pending"}
_SIMPLE_SELECTOR = re.compile(r"(\w*)\.([\w-]+)")
_SKIPPED = {"", "head", "script", "style", "template", "rt", "rp", "annotation", "annotation-xml"}
_KINDS = {"blockquote": Kind.QUOTE, "dd": Kind.QUOTE, "figcaption": Kind.CAPTION, "caption": Kind.CAPTION}
_FOOTNOTE = re.compile(r"(?<!\S)(doc-)?footnote(?!\S)")
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_PROSE_END = re.compile(r"[a-z][.,]$|[.,!?][\"'”’»]$|。」?$")


def html_blocks(pages: dict[str, Element], archive: Archive | None, roles: Mapping[str, str] = {}) -> list[Block]:
    sheets = [style.text or "" for root in pages.values() for style in root.iter("{*}style")]
    if archive:
        sheets += [archive.read(name).decode("latin-1") for name in archive.members if name.lower().endswith(".css")]
    reader = _Reader(archive, _class_styles("\n".join(dict.fromkeys(sheets))))
    for name, root in pages.items():
        reader.page, first = name, len(reader.blocks)
        reader.start(Block())
        reader.blocks[-1].spans.append(Span(anchor=f"{name}#"))
        reader.walk(root, Block(), Span())
        for block in reader.blocks[first:]:
            block.file, block.role = name, roles.get(name, "")
    return reader.blocks


def find_headings(blocks: list[Block], depths: dict[str, int]) -> None:
    """Converted books set their headings as paragraphs. The contents point at them: `depths` has those anchors."""
    if 2 * sum(block.kind is Kind.HEADING for block in blocks) >= len(depths):
        return
    depth = None
    for block in blocks:
        depth = next((depths[span.anchor] for span in block.spans if span.anchor in depths), depth)
        if text := block.text.strip():
            titular = len(text) <= LONGEST_HEADING and not _PROSE_END.search(text)
            if depth and titular and block.kind is Kind.PARAGRAPH:
                block.kind, block.level = Kind.HEADING, min(depth, 6)
            depth = None


def _declared(css: str) -> set[str]:
    found = {name for name, pattern in _DECLARATIONS.items() if pattern.search(css)}
    return found | {f"list:{style}" for style in _LIST_STYLE.findall(css)}


def _class_styles(css: str) -> dict[tuple[str, str], set[str]]:
    """Many books mark emphasis only by a class. Rules for a lone class are enough to find it."""
    styles: dict[tuple[str, str], set[str]] = {}
    for part in re.sub(r"/\*.*?(\*/|\Z)", "", css, flags=re.S).split("}"):
        selectors, _, declarations = part.rpartition("{")
        for selector in re.split("[{;]", selectors)[-1].split(","):
            if simple := _SIMPLE_SELECTOR.fullmatch(selector.strip()):
                styles.setdefault((simple[1], simple[2]), set()).update(_declared(declarations))
    return styles


class _Reader:
    def __init__(self, archive: Archive | None, classes: dict[tuple[str, str], set[str]]) -> None:
        self.blocks: list[Block] = []
        self.page = ""
        self._archive, self._classes = archive, classes
        self._marker = ""
        self._depth = self._footnotes = 0

    def start(self, shape: Block) -> None:
        self.blocks.append(replace(shape, spans=[]))

    def _text(self, text: str | None, look: Span, lines: bool) -> None:
        if text:
            block = self.blocks[-1]
            if self._marker and text.strip():
                block.marker, self._marker = self._marker, ""
            block.spans.append(Span(text if lines else tidy(text), look.styles, look.link))

    def _styles(self, element: Element, name: str) -> set[str]:
        styles = _declared(element.get("style", "")) if element.get("style") else set()
        for class_name in element.get("class", "").split():
            styles |= self._classes.get(("", class_name), set()) | self._classes.get((name, class_name), set())
            styles |= {"pending"} if class_name == PENDING_CLASS else set()
        if "noteref" in element.get(EPUB_TYPE, ""):
            styles.add("sup")
        if name == "center" or element.get("align") == "center":
            styles.add("centred")
        return styles | ({_STYLES[name]} if name in _STYLES else set())

    def walk(self, element: Element, shape: Block, look: Span, lines: bool = False) -> None:
        name = local(element)
        if name in _SKIPPED:
            return
        styles = self._styles(element, name)
        parent = element.getparent()
        if name == "p" and parent is not None and local(parent) == "hgroup" and (heading := self._last_heading()):
            self.blocks.append(heading)
            self._text("\n", look, True)
            self._inside(element, heading, look, lines)
            self.start(shape)
            return
        is_block = (name in BLOCKS or ("block" in styles and shape.kind is not Kind.HEADING)) and name != "br"
        inner = self._shape(element, name, shape, "centred" in styles)
        if name != "a" and _FOOTNOTE.search(
            f"{element.get(EPUB_TYPE, '')} {element.get('role', '')} {element.get('class', '') * is_block}"
        ):
            self._footnotes += 1
            is_block, inner = True, Block(Kind.NOTE, footnote=f"note {self._footnotes}")
        inner = replace(inner, footnote=shape.footnote) if shape.footnote else inner
        if is_block or inner.original:
            self.start(inner)
        elif "block" in styles:
            self._text("\n", look, True)
        if identifier := element.get("id") or (element.get("name") if name == "a" else None):
            self.blocks[-1].spans.append(Span(anchor=f"{self.page}#{identifier}"))
        look = Span(styles=look.styles | (styles & _TEXT_STYLES), link=self._link(element) or look.link)
        if "hidden" in styles and len(all_text(element)) < 20:  # a page number; longer ones are pop-up notes
            pass
        elif name == "br":
            self._text("\n", look, True)
        elif name in ("img", "svg"):
            self._picture(element)
        elif name == "math":
            self.blocks[-1].spans += styled(formula_spans(element), look)
        elif name == "table":
            self._table(element, look)
        else:
            self._inside(element, inner, look, lines or name == "pre")
        if is_block or inner.original:
            self.start(shape)

    def _last_heading(self) -> Block | None:
        """Takes back the heading just read, for its subtitle to join it."""
        for index in range(len(self.blocks) - 1, max(-1, len(self.blocks) - 4), -1):
            if self.blocks[index].text.strip():
                return self.blocks.pop(index) if self.blocks[index].kind is Kind.HEADING else None
        return None

    def _inside(self, element: Element, shape: Block, look: Span, lines: bool) -> None:
        name = local(element)
        listing = name in ("ol", "ul")
        self._depth += listing
        number = integer(element.get("start"), 1)
        own = (style[5:] for style in self._styles(element, name) if style.startswith("list:"))
        style = next(own, element.get("type", "1")) if listing else ""
        self._text("“" * (name == "q") + (element.text or ""), look, lines)
        for child in element:
            if local(child) == "li":
                number = integer(child.get("value"), number)
                self._marker = "" if style == "none" else f"{numeral(number, style)}." if name == "ol" else "•"
                self._marker = child.get("data-marker", self._marker).strip()
                number += 1
            self.walk(child, shape, look, lines)
            self._text(child.tail, look, lines)
        self._text("”" * (name == "q"), look, lines)
        self._depth -= listing

    def _shape(self, element: Element, name: str, outer: Block, centred: bool) -> Block:
        if element.get("class") == SOURCE_CLASS:
            return outer.as_original([])
        if name in HEADINGS:
            return Block(Kind.HEADING, level=int(name[1]))
        if name == "li":
            return Block(Kind.ITEM, level=max(1, self._depth))
        if name == "hr":
            self.start(Block(Kind.RULE))
        if name == "pre":
            return Block(Kind.CODE if is_code(element) else Kind.QUOTE)
        if name in _KINDS or centred:
            return replace(outer, kind=_KINDS.get(name, outer.kind), centred=centred or outer.centred)
        return replace(outer, original=False) if outer.original else outer

    def _link(self, element: Element) -> str | None:
        address = element.get("href", "").strip() if local(element) == "a" else ""
        if not address or re.match(r"[a-z][\w+.-]*:", address, re.I):
            return address or None
        path, _, fragment = address.partition("#")
        page = self.page if not path else self._archive.find(path, self.page) if self._archive else None
        return None if page is None else f"#{page}#{unquote(fragment)}"

    def _picture(self, element: Element) -> None:
        words = " ".join(map(all_text, element.iter("{*}text", "{*}flowPara", "{*}foreignObject")))
        address = "" if words else picture_address(element)
        content = b"" if address else etree.tostring(element, with_tail=False)
        if self._archive:
            content = self_contained(content, self._archive, self.page)
        if address.startswith("data:"):
            try:
                content = base64.b64decode(address.partition(";base64,")[2])
            except (binascii.Error, ValueError):
                content = b""
        elif address and self._archive and (name := self._archive.find(address, self.page)):
            content = self_contained(self._archive.read(name), self._archive, name)
        styled_width = re.search(r"(?<![\w-])width\s*:\s*([^;]*)", element.get("style", ""))
        width = length_points(styled_width[1] if styled_width else element.get("width", ""))
        self.blocks[-1].spans.append(Span(picture=Picture(content, tidy(element.get("alt", words)), width)))

    def _table(self, table: Element, look: Span) -> None:
        for caption in table.iterfind("{*}caption"):
            self.walk(caption, Block(), look)
        outer, rows = self.blocks, []
        covered: dict[int, int] = {}  # by column, how many more rows a cell from above reaches down
        for row in table.xpath("*[local-name()='tr'] | */*[local-name()='tr']"):
            cells: list[Cell] = []
            column = 0
            for cell in row.iterchildren("{*}td", "{*}th"):
                while covered.get(column):
                    cells.append(Cell([]))
                    column += 1
                self.blocks = []
                self.walk(cell, Block(), look)
                cells.append(Cell(self.blocks, max(1, integer(cell.get("colspan"), 1, most=50))))
                for _ in range(cells[-1].columns):
                    covered[column] = integer(cell.get("rowspan"), 1, most=1000)
                    column += 1
            covered = {column: left - 1 for column, left in covered.items() if left > 1}
            rows.append(cells)
        self.blocks = outer
        self.blocks.append(Block(Kind.TABLE, rows=rows, header_rows=len(table.findall("{*}thead/{*}tr"))))
