"""What a Word document's styles say of a paragraph or a run."""

import re
from collections.abc import Iterable
from functools import cache

from octavo_documents.inline import Role
from octavo_documents.lines import is_prose
from octavo_documents.markup import Element, all_text
from octavo_documents.reading import Reading
from octavo_documents.sources.symbol_fonts import is_symbol_font
from octavo_documents.wordml import W, is_on, value

_CODE = re.compile(r"(source|html|inline|program)? ?(code|keyboard|listing) ?(block|char|text)?|verbatim.*", re.I)


class Styles:
    def __init__(self, roots: Iterable[Element]) -> None:
        self._styles = {style.get(f"{W}styleId"): style for root in roots for style in root.iter(f"{W}style")}
        self.lineage = cache(self._lineage)
        self._names = cache(lambda style_id: [value(style, "name") or "" for style in self.lineage(style_id)])
        self._hides = cache(lambda style_id: _first_set((s.find(f"{W}rPr") for s in self.lineage(style_id)), "vanish"))

    def _lineage(self, style_id: str | None) -> list[Element]:
        """A style, and those that it is based on."""
        styles: list[Element] = []
        while style_id and (style := self._styles.get(style_id)) is not None and style not in styles:
            styles.append(style)
            style_id = value(style, "basedOn")
        return styles

    def is_hidden(self, run: Element) -> bool:
        own = run.find(f"{W}rPr")
        if (hidden := _first_set([own], "vanish")) is not None:
            return hidden
        return bool(self._hides(value(own, "rStyle")) or self._hides(_paragraph_style(run)))

    def is_code(self, run: Element) -> bool:
        names = self._names(_paragraph_style(run))
        if "HTML Preformatted" in names:  # as often prose that was pasted from a web page
            return not is_prose(all_text(next(run.iterancestors(f"{W}p"))))
        return any(map(_CODE.fullmatch, (*names, *self._names(value(run, "rPr/rStyle")))))

    def role_if_kept(self, reading: Reading, run: Element) -> Role | None:
        """What a run is to the sentence around it, if its text is not to be translated."""
        if not reading.since(2) or run.find(f"{W}t") is None or run.find(f"{W}fldChar") is not None:
            return None
        if self.is_hidden(run) and not reading.includes("hidden"):
            return Role.ANCHOR
        if is_symbol_font(font_of(run)) or (self.is_code(run) and not reading.includes("code")):
            return Role.WORD
        return None


def font_of(run: Element) -> str | None:
    fonts = run.find(f"{W}rPr/{W}rFonts")
    return None if fonts is None else fonts.get(f"{W}ascii")


def _paragraph_style(run: Element) -> str | None:
    return value(next(run.iterancestors(f"{W}p"), None), "pPr/pStyle")


def _first_set(properties: Iterable[Element | None], name: str) -> bool | None:
    return next((is_on(found, name) for found in properties if value(found, name) is not None), None)
