"""What an OpenDocument file's styles say of its text and its lists."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from lxml import etree

from octavo_documents.languages import primary
from octavo_documents.lines import is_prose
from octavo_documents.markup import Element, all_text, integer, local
from octavo_documents.numbering import numeral

_URN = "urn:oasis:names:tc:opendocument:xmlns"
OFFICE, TEXT, STYLE = (f"{{{_URN}:{name}:1.0}}" for name in ("office", "text", "style"))
FO = f"{{{_URN}:xsl-fo-compatible:1.0}}"
_UNSEEN = re.compile(r"rsid|language|country|script|-asian$|-complex$|kerning")
ORIGINAL = "OctavoSource"


class Styles:
    def __init__(self, roots: Iterable[Element]) -> None:
        self._styles: dict[str | None, Element] = {}
        for root in roots:
            for style in root.iter(f"{STYLE}style", f"{TEXT}list-style", f"{TEXT}outline-style"):
                self._styles["" if local(style) == "outline-style" else style.get(f"{STYLE}name")] = style
        self._properties = cache(self._inherited)

    def _inherited(self, name: str | None) -> dict[str, str]:
        """By their local names; and under "style", the names of the styles that a user would see."""
        found: dict[str, str] = {}
        seen: list[Element] = []
        while name and (style := self._styles.get(name)) is not None and style not in seen:
            seen.append(style)
            own = {key.rpartition("}")[2]: value for properties in style for key, value in properties.items()}
            found = {key: value for key, value in own.items() if not _UNSEEN.search(key)} | found
            if local(next(style.iterancestors())) == "styles":
                found["style"] = f"{found.get('style', '')} {name}"
            name = style.get(f"{STYLE}parent-style-name")
        return found

    def look(self, element: Element) -> dict[str, str]:
        return self._properties(element.get(f"{TEXT}style-name"))

    def font(self, element: Element) -> str:
        """Writer numbers the variants of a font, as in Symbol1."""
        look = self.look(element)
        return look.get("font-name", look.get("font-family", "")).strip("'").rstrip("0123456789")

    def why_kept(self, element: Element) -> str | None:
        look = self.look(element)
        names = look.get("style", "").split()
        if look.get("display") == "none":
            return "hidden"
        code = "Source_20_Text" in names or ("Preformatted_20_Text" in names and not is_prose(all_text(element)))
        return "code" if code else None

    def for_original(self, content: Element, language: str) -> str:
        if ORIGINAL not in self._styles:
            if (holder := content.find(f"{OFFICE}automatic-styles")) is None:
                content.insert(len(content) - 1, holder := content.makeelement(f"{OFFICE}automatic-styles"))
            style = etree.SubElement(holder, f"{STYLE}style", {f"{STYLE}name": ORIGINAL, f"{STYLE}family": "text"})
            etree.SubElement(
                style, f"{STYLE}text-properties", {f"{FO}color": "#666666", f"{FO}language": primary(language)}
            )
            self._styles[ORIGINAL] = style
        return ORIGINAL

    def is_for_original(self, properties: Element) -> bool:
        return properties.getparent() is self._styles.get(ORIGINAL)

    def list_level(self, name: str | None, depth: int) -> Element | None:
        """The outline of the headings is the list with the empty name."""
        style = self._styles.get(name)
        return None if style is None else style.find(f"*[@{TEXT}level='{depth}']")


class Numbers:
    """The labels of one document's lists, in order."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)

    def restart(self, name: str | None) -> None:
        self._counts[name].clear()

    def next(self, name: str | None, depth: int, number: str | None = None) -> str:
        level, counts = self._styles.list_level(name, depth), self._counts[name]
        if level is None or level.get(f"{STYLE}num-format") is None:
            return "•" * (name != "")
        counts[depth] = integer(number, counts.get(depth, integer(level.get(f"{TEXT}start-value"), 1) - 1) + 1)
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        shown = range(max(1, depth + 1 - integer(level.get(f"{TEXT}display-levels"), 1)), depth + 1)
        levels = ((d, found) for d in shown if (found := self._styles.list_level(name, d)) is not None)
        numbers = [
            numeral(counts.get(d, 1), style) for d, found in levels if (style := found.get(f"{STYLE}num-format"))
        ]
        return level.get(f"{STYLE}num-prefix", "") + ".".join(numbers) + level.get(f"{STYLE}num-suffix", "")
