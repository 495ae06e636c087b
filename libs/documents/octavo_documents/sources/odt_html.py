"""An OpenDocument text as HTML, on its way to another format."""

from copy import deepcopy
from itertools import count

from lxml import etree

from octavo_documents.archive import Archive
from octavo_documents.markup import Element, Tree, all_text, integer, local
from octavo_documents.sources.html_writing import SOURCE_CLASS
from octavo_documents.sources.odt_styles import ORIGINAL, TEXT, Numbers, Styles
from octavo_documents.sources.symbol_fonts import in_unicode
from octavo_documents.sources.xml_paragraph import add, append_text

_HREF = "{http://www.w3.org/1999/xlink}href"
_TAGS = {"p": "p", "line-break": "br", "table": "table", "table-row": "tr", "table-cell": "td", "list": "ul"}
_GONE = {"", "annotation", "tracked-changes", "covered-table-cell", "title", "desc", "ruby-text", "number", "forms"}
_TRANSPARENT = {"table-header-rows", "table-rows", "table-row-group"}


class OdtHtml:
    def __init__(self, body: Element, styles: Styles, archive: Archive, trees: dict[str, Tree]) -> None:
        self._styles, self._archive, self._trees, self._numbers = styles, archive, trees, Numbers(styles)
        self.page, self._notes = etree.Element("html"), etree.Element("div")
        self._note_numbers = count()
        self._inside(body, self.page)
        if len(self._notes):
            add(self.page, "hr")
            self.page.append(self._notes)

    def _inside(self, element: Element, made: Element) -> None:
        font = self._styles.font(element)
        append_text(made, in_unicode(element.text or "", font))
        for child in element:
            self._convert(child, made)
            append_text(made, in_unicode(child.tail or "", font))

    def _convert(self, element: Element, parent: Element) -> None:
        name = local(element)
        if name in _GONE or name.endswith("-source") or self._styles.why_kept(element) == "hidden":
            return
        match name:
            case "s" | "tab":
                append_text(parent, " ")
            case "note":
                self._note(element, parent)
            case "bookmark" | "bookmark-start":
                add(parent, "a", id=element.get(f"{TEXT}name", ""))
            case "a":
                self._inside(element, add(parent, "a", href=element.get(_HREF, "")))
            case "frame":
                self._frame(element, parent)
            case "list-item":
                self._inside(element, add(parent, "li", data_marker=self._marker(element) or " "))
            case "h":
                depth = integer(element.get(f"{TEXT}outline-level"), 1)
                self._inside(element, add(parent, f"h{max(1, min(depth, 6))}", f"{self._numbers.next('', depth)} "))
            case _:
                self._inside(element, parent if name in _TRANSPARENT else self._styled(element, parent))

    def _styled(self, element: Element, parent: Element) -> Element:
        look = self._styles.look(element)
        css = [f"{key}:{value}" for key, value in look.items() if key in ("font-style", "font-weight", "text-align")]
        names = look.get("style", "").split()
        tag = "h1" if "Title" in names else "blockquote" if "Quotations" in names else _TAGS.get(local(element), "span")
        made = add(parent, tag, style=";".join(css))
        for key, value in element.items():
            if key.endswith(("columns-spanned", "rows-spanned")):
                made.set("colspan" if "columns" in key else "rowspan", value)
        if element.get(f"{TEXT}style-name") == ORIGINAL:
            made.set("class", SOURCE_CLASS)
        position = look.get("text-position", "0")
        inner = {
            "sub": position.startswith(("sub", "-")),
            "sup": not position.startswith(("sub", "-", "0")),
            "u": look.get("text-underline-style", "none") != "none",
            "s": look.get("text-line-through-style", "none") != "none",
            "code": self._styles.why_kept(element) == "code",
        }
        for tag in (tag for tag, wanted in inner.items() if wanted):
            made = add(made, tag)
        return made

    def _marker(self, item: Element) -> str:
        lists = list(item.iterancestors(f"{TEXT}list"))
        name = next((found for outer in lists if (found := outer.get(f"{TEXT}style-name"))), None)
        continued = any(
            key.endswith(("continue-list", "continue-numbering")) for outer in lists for key in outer.attrib
        )
        if len(lists) == 1 and item.getprevious() is None and not continued:
            self._numbers.restart(name)
        if item.find(f"{TEXT}p") is None:  # it only holds a deeper list, or a heading
            return ""
        return self._numbers.next(name, len(lists), item.get(f"{TEXT}start-value"))

    def _note(self, note: Element, parent: Element) -> None:
        number, sign = next(self._note_numbers), note.findtext(f"{TEXT}note-citation", "*")
        add(add(parent, "sup"), "a", sign, id=f"from note {number}", href=f"#note {number}")
        role = "doc-footnote" if note.get(f"{TEXT}note-class") == "footnote" else ""
        made = add(self._notes, "aside", id=f"note {number}", role=role)
        for body in note.iterfind(f"{TEXT}note-body"):
            self._inside(body, made)
        if len(made):
            made[0].insert(0, back := made.makeelement("a", href=f"#from note {number}"))
            back.text, back.tail, made[0].text = f"{sign}.", f" {made[0].text or ''}", None

    def _frame(self, frame: Element, parent: Element) -> None:
        for embedded in frame.iterfind("{*}object"):
            name = self._archive.find(f"{embedded.get(_HREF, '')}/content.xml")
            if tree := self._trees.get(name or ""):
                if local(tree.root) == "math":
                    parent.append(deepcopy(tree.root))
                else:  # a chart
                    add(parent, "figcaption", ", ".join(filter(None, map(all_text, tree.root.iter(f"{TEXT}p")))))
                return
        for image in frame.findall("{*}image")[:1]:
            add(
                parent, "img", src=image.get(_HREF, ""), alt=frame.findtext("{*}desc") or frame.findtext("{*}title", "")
            )
        for box in frame.iterfind("{*}text-box"):
            self._inside(box, add(parent, "div"))
