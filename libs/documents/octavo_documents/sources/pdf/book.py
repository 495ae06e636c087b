"""A PDF is read into blocks, to be set anew. Its `texts` keep their lines, for `layout` to set them in its own pages."""

import io
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import BinaryIO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from octavo_documents.book import Book
from octavo_documents.flow import Block, Cell, Kind, Picture, Span, blocks_from_nodes
from octavo_documents.inline import Mark, Node, Role, Segment, text_of
from octavo_documents.limits import Limits, damaged, locked, protected
from octavo_documents.lines import CHAPTER, HYPHENS, LIST_MARKER, Joiner
from octavo_documents.omissions import Finding
from octavo_documents.passage import Passage
from octavo_documents.pictures import encoded
from octavo_documents.reading import Reading
from octavo_documents.sources.pdf.furniture import strip_furniture
from octavo_documents.sources.pdf.labels import running_heads, with_labels
from octavo_documents.sources.pdf.page import Face, Figure, Line, commonest
from octavo_documents.sources.pdf.paragraphs import LEADER, Paragraph, Paragraphs, Piece, ends_sentence
from octavo_documents.sources.pdf.printed import Printed, spelled_out, standing_out, usual_face
from octavo_documents.sources.pdf.scans import rendered
from octavo_documents.sources.pdf.sheets import read_sheets

RUNS_ON = "runs on"
"""In the survey: the first and last page of each paragraph that has several."""
_FIGURE_DPI, _SKETCH_DPI = 170, 30
_NOT_A_TITLE = re.compile(r"\.\w{2,4}$|^untitled|^microsoft word|\d{6}|^\W*$|[\\_]", re.I)
_PLAIN = Printed()
_NOTE_SIGN = re.compile(r"\d{1,3}|[*†‡§]+")


@dataclass(slots=True)
class Text:
    shape: Block
    nodes: list[Node]
    page: int
    lines: list[Line]
    kind: str
    """One of body, heading, cell and label."""
    table: int
    """From 1, if it is a cell."""
    segments: list[Segment] = field(default_factory=list)

    def blocks(self) -> list[Block]:
        return blocks_from_nodes(self.shape, spelled_out(self.nodes), lambda look: look)


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]", "", text).casefold()


@lru_cache(256)
def _look(styles: frozenset[str], link: str | None, face: Face | None) -> Printed:
    return Printed("", styles, link, face=None if styles or link else face)


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        refusals = {raw.FPDF_ERR_PASSWORD: locked(), raw.FPDF_ERR_SECURITY: protected()}
        raise refusals.get(error.err_code, damaged("it is cut short or is not a whole PDF")) from None


class Pdf(Book):
    format = "pdf"

    def __init__(self, path: Path, limits: Limits, language: str | None, reading: Reading) -> None:
        self.document, self._limits, self.reading = _open(path), limits, reading
        limits.check_pages(len(self.document))
        try:
            sheets = read_sheets(self.document, limits, language, reading)
        except pdfium.PdfiumError:
            raise damaged("one of its pages cannot be opened") from None
        for sheet in sheets:
            for word in (word for line in sheet.every_line() for word in line.words):
                word.page = sheet.number
        lines = [line for sheet in sheets for line in sheet.lines]
        lines += [
            line for sheet in sheets for grid in sheet.grids for row in grid.table for cell in row for line in cell
        ]
        self._body_size = reading.surveyed("size", lambda: commonest((line.size, len(line.text)) for line in lines))
        self._joiner = Joiner("\n".join(line.text for line in lines))
        strip_furniture(sheets, self._body_size, reading)
        self.letters = sum(sheet.letters for sheet in sheets)
        self.left_out = [
            Finding(kind, f"Page {sheet.number + 1} of the PDF", text)
            for sheet in sheets
            for kind, text in (
                *dict.fromkeys(sheet.left_out),
                *(("formula" if it.formula else "picture", it.formula) for it in sheet.figures),
            )
        ]
        for word in (word for line in lines for word in line.words if word.parts):
            self.left_out.append(Finding("formula", f"Page {word.page + 1} of the PDF", word.text))
            self.letters -= sum(map(str.isalpha, word.text))
        pieces = Paragraphs(sheets, self._body_size, reading).pieces
        paragraphs = [piece for piece in pieces if isinstance(piece, Paragraph)]
        reading.surveyed(RUNS_ON, lambda: [(it.page, it.last_page) for it in paragraphs if it.last_page > it.page])
        marks = reading.surveyed("bookmarks", self._read_bookmarks)
        self._bookmarks = [(at, title) for at, title in marks if at < 0 or not reading.only or at in reading.only]
        self._levels = self._headings(paragraphs)
        self._notes = self._link_notes(paragraphs)
        self._dpi = _FIGURE_DPI
        self.passages = []
        self.texts: list[Text] = []
        self._openings: dict[int, Passage] = {}
        self._content: list[Text | list[list[Text]] | tuple[int, Figure]] = []
        ranked = sorted(self._levels.values())
        self._chapter_level = ranked[min(2, len(ranked) - 1)] if ranked else 0
        for piece in pieces:
            self._add(piece)
        self.heads = list(running_heads(sheets, reading))
        if reading.since(2):
            heads = [(line.words[0].page, line.text) for line in self.heads]
            self.passages = with_labels(self.passages, heads + self._bookmarks)
        self.title, self.author = self._title(), self._metadata("Author")

    def _metadata(self, key: str) -> str:
        try:
            return str(self.document.get_metadata_value(key)).strip()
        except UnicodeError:
            return ""

    def _title(self) -> str | None:
        stated = self._metadata("Title")
        front = [heading for heading in self._levels if heading.page < 3 and not CHAPTER.match(heading.text)]
        largest = max(front, key=lambda heading: heading.size, default=None)
        printed = text_of(self._nodes(largest, 0)) if largest else None
        return printed if _NOT_A_TITLE.search(stated) or _letters(stated) == _letters(printed or "") else stated

    def _read_bookmarks(self) -> list[tuple[int, str]]:
        try:
            marks = [(mark.get_dest(), mark.get_title()) for mark in self.document.get_toc()]
        except UnicodeError:
            return []
        return [
            (-1 if not place or place.get_index() is None else place.get_index(), title)
            for place, title in marks
            if _letters(title)
        ]

    def _headings(self, paragraphs: list[Paragraph]) -> dict[Paragraph, int]:
        """Their levels follow their sizes."""
        bookmarks, weights = {(page, _letters(title)) for page, title in self._bookmarks}, {}
        for paragraph in paragraphs:
            if len(paragraph.lines) > 5 or paragraph.is_caption or LEADER.search(text := paragraph.text):
                continue
            size, bold = paragraph.size / self._body_size, all(line.all("bold") for line in paragraph.lines)
            brief = len(text) < 100 and size > 0.85 and not paragraph.breaks and any(map(str.isalpha, text))
            titular = not ends_sentence(paragraph.lines[-1]) and (bold or (paragraph.centred and text.isupper()))
            if (
                (size > 1.15 and len(text) < 220 and (brief or not text.endswith(".")))
                or (brief and (titular or CHAPTER.match(text)))
                or (paragraph.page, _letters(text)) in bookmarks
            ):
                weights[paragraph] = (round(size * 10), bold and not paragraph.lines[0].all("italic"))
        ranks = {weight: rank for rank, weight in enumerate(sorted(set(weights.values()), reverse=True), 1)}
        levels = {paragraph: min(6, ranks[weight]) for paragraph, weight in weights.items()}
        for number, name in pairwise(paragraphs):
            # "Chapter 3" is often set smaller than the name that follows it.
            if number in levels and name in levels and len(number.text) < 20 and CHAPTER.match(number.text):
                levels[number] = levels[name] = min(levels[number], levels[name])
        return levels

    def _link_notes(self, paragraphs: list[Paragraph]) -> dict[Paragraph, str]:
        """Links each raised number to the small print on its page that starts with it."""
        notes = {}
        for paragraph in paragraphs:
            if paragraph.size < 0.95 * self._body_size and (sign := _NOTE_SIGN.match(paragraph.text)):
                notes[f"{paragraph.page}-{sign[0]}"] = paragraph
        linked = {}
        for paragraph in paragraphs:
            for word in (word for line in paragraph.lines for word in line.words if "sup" in word.styles):
                for name in (f"{page}-{word.text}" for page in (paragraph.page, paragraph.last_page)):
                    if notes.get(name, paragraph) is not paragraph and notes[name] not in linked:
                        word.link, linked[notes[name]] = f"#{name}", name
                        break
        return linked

    def _joint(self, line: str, following: str) -> tuple[int, str]:
        if not line.endswith(HYPHENS):
            return self._joiner.joint(line, following)
        words = f"joint {line.rpartition(' ')[2]} {following.partition(' ')[0]}"
        return self.reading.surveyed(words, partial(self._joiner.joint, line, following))

    def _nodes(self, paragraph: Paragraph, skip: int) -> list[Node]:
        """Leaves out the first `skip` characters."""
        plain = frozenset({"bold"} if paragraph in self._levels else ())
        runs: list[tuple[Printed, str]] = []
        usual = usual_face(word for line in paragraph.lines for word in line.words)
        for above, line in zip([None, *paragraph.lines], paragraph.lines, strict=False):
            drop, glue = self._joint(above.text, line.text) if above and line not in paragraph.breaks else (0, "")
            if drop:
                runs[-1] = (runs[-1][0], runs[-1][1][:-drop])
            runs += [(Printed("\n"), "")] * (line in paragraph.breaks)
            for word in line.words:
                face = standing_out(word, usual) if word.face != usual and self.reading.since(2) else None
                look = Printed(formula=word) if word.parts else _look(word.styles - plain, word.link, face)
                space = glue if word is line.words[0] else " " * word.spaced
                if skip > 0:
                    skip -= len(word.text) + 1
                    continue
                if space and runs:
                    runs.append((look if look is runs[-1][0] or look == runs[-1][0] else _PLAIN, space))
                runs.append((look, word.text))
        nodes: list[Node] = []
        for look, run in groupby(runs, key=lambda pair: pair[0]):
            text = LEADER.sub("", "".join(text for _, text in run))
            if look.text:
                nodes.append(Mark(Role.BREAK))
            elif look.formula:
                nodes.append(Mark(Role.WORD, look))
            elif "sup" in look.styles and not re.search(r"[^\W\d]{2}", text):
                nodes.append(Mark(Role.ATOM, replace(look, text=text)))
            else:
                nodes.append(Mark(Role.WRAP, look, [text]) if look.styles or look.link or look.face else text)
        return [node for node in nodes if node]

    def _text(self, paragraph: Paragraph, shape: Block, skip: int = 0, kind: str = "body") -> Text:
        heading, table = shape.kind is Kind.HEADING, (len(self._content) + 1) * (kind == "cell")
        text = Text(
            shape, self._nodes(paragraph, skip), paragraph.page, paragraph.lines, "heading" if heading else kind, table
        )
        if note := self._notes.get(paragraph):
            text.nodes.insert(0, Mark(Role.ANCHOR, Span(anchor=note)))
            shape.footnote = note
        passage = Passage(text.nodes, partial(setattr, text, "nodes"), heading=heading, page=paragraph.page)
        opening = self._openings.setdefault(paragraph.page, passage)  # a chapter takes whole pages
        if heading and shape.level <= self._chapter_level:
            if opening.chapter is None:
                opening.chapter = text_of(text.nodes)
            elif len(opening.chapter) < 20 and text_of(self.passages[-1].nodes) == opening.chapter:
                opening.chapter += f" {text_of(text.nodes)}"
        self.passages.append(passage)
        self.texts.append(text)
        text.segments = passage.segments
        return text

    def _add(self, piece: Piece) -> None:
        if isinstance(piece, Paragraph):
            marker = LIST_MARKER.match(piece.lines[0].text)
            small = piece.size < 0.88 * self._body_size or piece in self._notes
            shape = Block(
                Kind.CAPTION if piece.is_caption else Kind.NOTE if small else Kind.PARAGRAPH, centred=piece.centred
            )
            if piece in self._levels:
                shape = Block(Kind.HEADING, level=self._levels[piece])
            elif marker and not small:
                shape = Block(Kind.ITEM, marker=marker[0].strip())
            self._content.append(self._text(piece, shape, len(shape.marker)))
            return
        page, thing = piece
        if isinstance(thing, Figure):
            self._content.append((page, thing))
            if labels := [line for line in thing.labels if any(map(str.isalpha, line.text))]:
                self._content.append(
                    self._text(Paragraph(page, labels, set(labels[1:])), Block(Kind.CAPTION), kind="label")
                )
        else:
            self._content.append(
                [[self._text(Paragraph(page, cell), Block(), kind="cell") for cell in row] for row in thing]
            )

    def _figure(self, number: int, figure: Figure) -> Block:
        page = self.document[number]
        image = rendered(page, self._dpi, figure.crop)
        page.close()
        picture = Picture(
            encoded(image, "PNG" if image.getcolors(2000) else "JPEG"), figure.formula, figure.crop[2] - figure.crop[0]
        )
        return Block(spans=[Span(picture=picture)], centred=True)

    def cover(self) -> bytes | None:
        return encoded(rendered(self.document[0], 60), "JPEG")

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for item in self._content:
            if isinstance(item, Text):
                blocks += item.blocks()
            elif isinstance(item, tuple):
                blocks.append(self._figure(*item))
            else:
                blocks.append(Block(Kind.TABLE, rows=[[Cell(cell.blocks()) for cell in row] for row in item]))
        return blocks

    def save(self, out: BinaryIO, *, fetch_fonts: bool = True) -> None:
        from octavo_documents.editions import pdf
        from octavo_documents.editions.edition import Edition

        pdf.write(Edition(self, self._limits), out, fetch_fonts=fetch_fonts)

    def rehearse(self) -> bytes:
        self._dpi = _SKETCH_DPI
        self.save(out := io.BytesIO(), fetch_fonts=False)
        return out.getvalue()
