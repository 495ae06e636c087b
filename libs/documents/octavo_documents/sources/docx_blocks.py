"""A Word document as blocks, for setting in another format."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Protocol

from octavo_documents.archive import Archive
from octavo_documents.flow import Block, Cell, Kind, Picture, Span
from octavo_documents.formulas import formula_spans
from octavo_documents.inline import tidy
from octavo_documents.limits import Limits
from octavo_documents.markup import Element, all_text, integer, local
from octavo_documents.sources.docx_embedded import Embedded
from octavo_documents.sources.docx_labels import DRAWING, chart_words
from octavo_documents.sources.docx_numbers import Numbers
from octavo_documents.sources.docx_package import relationships
from octavo_documents.sources.docx_styles import Styles, font_of
from octavo_documents.sources.symbol_fonts import in_unicode
from octavo_documents.wordml import EMU_PER_POINT, FALLBACK, R, W, is_on, value

_SWITCHES = {"b": "bold", "i": "italic", "u": "underline", "strike": "strike"}
_SHIFTS = {"superscript": "sup", "subscript": "sub"}
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_GONE = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "Fallback"}


class Document(Protocol):
    """What is needed of an opened Word document."""

    archive: Archive
    limits: Limits
    main: str
    root: Element
    styles: Styles
    embedded: dict[Element, tuple[str, Embedded]]

    def parts(self, *kinds: str) -> dict[str, Element]: ...

    def heading_level(self, paragraph: Element) -> int | None: ...


class DocxBlocks:
    def __init__(self, book: Document, originals: set[Element]) -> None:
        self._book, self._originals = book, originals
        self._related = relationships(book.archive, book.main, book.limits)
        self._notes: dict[str, int] = {}
        self._note = ""
        self._numbers = Numbers(book.parts("numbering").values())
        self._drawings = book.parts("chart", "diagramData")

    def blocks(self) -> list[Block]:
        blocks = list(self._blocks(self._book.root))
        notes: dict[str, list[Block]] = {}
        for name, root in self._book.parts("footnotes", "endnotes").items():
            self._related = relationships(self._book.archive, name, self._book.limits)
            for note in root:
                self._note = f"{local(note)}{note.get(f'{W}id')}"
                if self._note in self._notes:
                    notes[self._note] = [Block(spans=[Span(anchor=self._note)]), *self._blocks(note)]
                    for block in notes[self._note] if local(note) == "footnote" else ():
                        block.footnote = self._note
        ordered = [block for note in self._notes for block in notes.get(note, [])]
        return [*blocks, Block(Kind.RULE), *ordered] if ordered else blocks

    def _blocks(self, parent: Element) -> Iterator[Block]:
        for child in parent:
            if child.tag == f"{W}p":
                yield self._paragraph(child)
                for box in child.iter(f"{W}txbxContent"):
                    if next(box.iterancestors(FALLBACK, f"{W}p")) is child:
                        yield from self._blocks(box)
                yield from self._drawn_text(child)
            elif child in self._book.embedded:
                yield from self._book.embedded[child][1].book.blocks()
            elif child.tag == f"{W}tbl":
                rows = list(_within(child, "tr"))
                header = takewhile(lambda row: row.find(f"{W}trPr/{W}tblHeader") is not None, rows)
                yield Block(Kind.TABLE, rows=list(map(self._row, rows)), header_rows=len(list(header)))
            elif local(child) in ("body", "sdt", "sdtContent", "customXml"):
                yield from self._blocks(child)

    def _drawn_text(self, paragraph: Element) -> Iterator[Block]:
        """No other format has Word's charts, SmartArt or WordArt, so their words are set as captions."""
        texts = [art.get("string", "") for art in paragraph.iter("{*}textpath")]
        for drawing in paragraph.iter("{*}chart", "{*}relIds"):
            _, name = self._related.get(drawing.get(f"{R}id") or drawing.get(f"{R}dm", ""), ("", ""))
            if (root := self._drawings.get(name)) is not None:
                texts += ["".join(t.text or " " for t in p.iter("{*}t", "{*}br")) for p in root.iter(f"{DRAWING}p")]
                texts.append(", ".join(dict.fromkeys(map(all_text, chart_words(root)))))
        return (Block(Kind.CAPTION, [Span(tidy(text))]) for text in texts)

    def _row(self, row: Element) -> list[Cell]:
        return [
            Cell(list(self._blocks(cell)), integer(value(cell, "tcPr/gridSpan"), 1, most=50) or 1)
            for cell in _within(row, "tc")
        ]

    def _paragraph(self, paragraph: Element) -> Block:
        holders = [paragraph, *self._book.styles.lineage(value(paragraph, "pPr/pStyle"))]

        def setting(path: str) -> str | None:
            return next((found for holder in holders if (found := value(holder, path)) is not None), None)

        block = Block(spans=list(self._spans(paragraph, None)), centred=setting("pPr/jc") == "center")
        style, numbering = (setting("name") or "").lower(), setting("pPr/numPr/numId")
        depth = integer(setting("pPr/numPr/ilvl"), 0, most=8)
        marker = self._numbers.next(numbering, depth) if numbering and numbering != "0" else None
        if paragraph in self._originals:
            block.original = True
        elif level := self._book.heading_level(paragraph):
            block.kind, block.level = Kind.HEADING, min(level, 6)
            block.spans[:0] = [Span(f"{marker} ")] if marker and block.text.strip() else []
        elif marker:
            block.kind, block.level, block.marker = Kind.ITEM, depth + 1, marker
        elif self._note:
            block.kind = Kind.NOTE
        elif style == "caption" or "quote" in style:
            block.kind = Kind.CAPTION if style == "caption" else Kind.QUOTE
        return block

    def _spans(self, parent: Element, link: str | None) -> Iterator[Span]:
        instruction = ""
        for child in parent:
            name = local(child)
            if name == "bookmarkStart":
                yield Span(anchor=child.get(f"{W}name"))
            elif name == "hyperlink":
                address = self._related.get(child.get(f"{R}id", ""), ("", f"#{child.get(f'{W}anchor')}"))[1]
                yield from self._spans(child, address)
            elif child.tag == f"{W}r":
                instruction += child.findtext(f"{W}instrText") or ""
                field = re.match(r'\s*HYPERLINK\s+"([^"]+)"', instruction)
                if "PAGEREF" not in instruction or not link:  # the page numbers of Word's contents no longer hold
                    yield from self._run(child, field[1] if field else link)
                if child.find(f"{W}fldChar[@{W}fldCharType='end']") is not None:
                    instruction = ""
            elif name == "oMath":
                yield from formula_spans(child)
            elif name not in _GONE:
                yield from self._spans(child, link)

    def _styles(self, run: Element) -> frozenset[str]:
        own = run.find(f"{W}rPr")
        styles: set[str] = set()
        for properties in (*(style.find(f"{W}rPr") for style in self._book.styles.lineage(value(own, "rStyle"))), own):
            styles |= {style for name, style in _SWITCHES.items() if is_on(properties, name)}
            styles |= {_SHIFTS[shift]} if (shift := value(properties, "vertAlign") or "") in _SHIFTS else set()
        pending = run in self._originals and value(own, "shd") is not None
        return frozenset(styles | {"pending"} if pending else styles)

    def _run(self, run: Element, link: str | None) -> Iterator[Span]:
        if self._book.styles.is_hidden(run):
            return
        styles = self._styles(run) | ({"code"} if self._book.styles.is_code(run) else set())
        for child in run:
            name = local(child)
            if name == "t":
                yield Span(tidy(in_unicode(child.text or "", font_of(run))), styles, link)
            elif name == "sym" and re.fullmatch("[0-9A-Fa-f]{1,4}", code := child.get(f"{W}char", "")):
                yield Span(tidy(in_unicode(chr(int(code, 16)), child.get(f"{W}font"))), styles, link)
            elif name in _SIGNS:
                yield Span(_SIGNS[name], styles, link)
            elif name == "ruby":
                yield from self._spans(child, link)
            elif name in ("footnoteReference", "endnoteReference"):
                note = f"{name.removesuffix('Reference')}{child.get(f'{W}id')}"
                yield Span(anchor=f"from-{note}")
                yield Span(str(self._notes.setdefault(note, len(self._notes) + 1)), frozenset({"sup"}), f"#{note}")
            elif name in ("footnoteRef", "endnoteRef") and self._note:
                yield Span(f"{self._notes[self._note]}.", link=f"#from-{self._note}")
            elif picture := self._picture(child):
                yield Span(picture=picture)

    def _picture(self, holder: Element) -> Picture | None:
        for image in holder.iter("{*}blip", "{*}imagedata"):
            kind, name = self._related.get(image.get(f"{R}embed") or image.get(f"{R}id", ""), ("", ""))
            if kind == "image" and not any(box in holder.iter() for box in image.iterancestors(f"{W}txbxContent")):
                about, extent = holder.find(".//{*}docPr"), holder.find(".//{*}extent")
                width = 0 if extent is None else integer(extent.get("cx"), 0) / EMU_PER_POINT
                description = "" if about is None else tidy(about.get("descr", ""))
                return Picture(self._book.archive.read(name), description, width or None)
        return None


def _within(parent: Element, name: str) -> Iterator[Element]:
    for child in parent:
        if child.tag == W + name:
            yield child
        elif local(child) in ("sdt", "sdtContent", "customXml"):
            yield from _within(child, name)
