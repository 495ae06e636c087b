"""Writes the book, a few pages at a time."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pikepdf
from pikepdf import Dictionary

from octavo_documents.book import Book
from octavo_documents.languages import right_to_left
from octavo_documents.layout import spreads
from octavo_documents.layout.clearing import Clearer, Layer
from octavo_documents.layout.composing import Composer
from octavo_documents.layout.drawing import draw_formula, draw_typeset
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box, inverse, reading_matrix, then
from octavo_documents.layout.links import Links
from octavo_documents.layout.runs import Run
from octavo_documents.layout.stories import stories, translator
from octavo_documents.layout.typesetter import Formula, Setting, Typesetter
from octavo_documents.limits import damaged
from octavo_documents.model import Fit, Unreadable
from octavo_documents.sources.pdf.book import Pdf

BATCH_PAGES = 12
_MOST_BOOKMARKS = 50_000
_FULL_SIZE = 0.85
_MARK_COLOUR = "#b3261e"


@dataclass(slots=True)
class _Continued:
    frame: Frame
    label: str
    destination: pikepdf.Object


@dataclass
class Writer:
    book: Pdf
    pdf: pikepdf.Pdf
    _continued: list[_Continued] = field(default_factory=list)
    _body_letters: list[int] = field(default_factory=lambda: [0, 0])
    """Below 85% of their size, and at that or more."""
    _smallest: float = 1

    def __post_init__(self) -> None:
        self._pages, self._links = list(self.pdf.pages), Links(self.pdf)
        if len(self._pages) != len(self.book.document):
            raise damaged("its list of pages is broken")
        every = list(stories(self.book))
        text = "".join(span.text for story in every for span in story.spans)
        families = {word.face.family for story in every for line in story.lines for word in line.words}
        self._typesetter = Typesetter(text, families, self.book.languages)
        self._clearer = Clearer(self.pdf, self.book, every)

    def _box(self, number: int) -> tuple[Box, int]:
        """What shows of a page, and by how many quarters it is turned."""
        page = self.book.document[number]
        try:
            return Box(*page.get_bbox()), page.get_rotation() // 90
        finally:
            page.close()

    def first_page_for(self, number: int) -> int:
        """Where to start, so that the paragraphs that run on into this page are cut as in the whole book."""
        return min((story.lines[0].page for story in self._clearer.stories.get(number, ())), default=number)

    def write_pages(self, numbers: Sequence[int], *, bilingual: bool = False) -> None:
        for start in range(0, len(numbers), BATCH_PAGES):
            boxes = {number: self._box(number) for number in numbers[start : start + BATCH_PAGES]}
            sources = {n: spreads.as_form(self.pdf, self._pages[n], box) for n, (box, _) in boxes.items() if bilingual}
            cleared = (n for n in boxes if n in self._clearer.stories)
            self._fill([layer for n in cleared for layer in self._clearer.clear(self._pages[n], n, boxes[n][0])])
            for number, source in sources.items():
                box, turns = boxes[number]
                on_right = right_to_left(self.book.languages.source)
                spreads.widen(self.pdf, self._pages[number], box, source, turns, on_right=on_right)

    def _fill(self, layers: list[Layer]) -> None:
        if not layers:
            return
        for layer in layers:
            self._links.lift(self._pages[layer.number], layer.frames, layer.matrix)
        settings = Composer(self._typesetter, [layer.frames for layer in layers]).compose(self._continue)
        content, formulas = self._typesetter.typeset([(it.box, its) for it, its in zip(layers, settings, strict=True)])
        with pikepdf.open(io.BytesIO(content)) as typeset:
            for index, (layer, page) in enumerate(zip(layers, typeset.pages, strict=True)):
                self._stamp(page, self._pages[layer.number], layer, [it for it in formulas if it.page == index])
        self._count(setting for its in settings for setting in its)

    def _count(self, settings: Iterable[Setting]) -> None:
        for frame, step, _ in settings:
            self._smallest = min(self._smallest, step.scale)
            if frame.story.kind == "body":
                self._body_letters[step.scale >= _FULL_SIZE] += frame.end - frame.start

    def _stamp(self, typeset: pikepdf.Page, page: pikepdf.Page, layer: Layer, formulas: list[Formula]) -> None:
        to_page = then((1, 0, 0, -1, 0, layer.box.height), inverse(layer.matrix))
        draw_typeset(self.pdf, page, typeset, to_page)
        self._links.land(typeset, page, to_page)
        for formula in formulas:
            draw_formula(self.pdf, page, formula, inverse(layer.matrix))

    def _continue(self, frame: Frame) -> Run:
        address, destination = self._links.to_page(None)
        self._continued.append(it := _Continued(frame, f"A{len(self._continued) + 1}", destination))
        own = frame.story.runs.runs[0].colour
        light = sum(bytes.fromhex(own[1:])) > 500  # and so on a dark ground
        return Run(f" →{it.label}", own if light else _MARK_COLOUR, link=address)

    def add_continuations(self) -> None:
        """After the last page, so that every page keeps its number and its facing page."""
        if not self._continued:
            return
        box, turns = self._box(self._continued[0].frame.lines[0].page)
        box = box.through(reading_matrix(box, turns))
        box = Box(0, 0, max(box.width, 300), max(box.height, 300))
        entries = []
        for it in self._continued:
            frame, number = it.frame, it.frame.lines[0].page
            back, _ = self._links.to_page(self._pages[number])
            mark = Run(f"{it.label} ← {number + 1}", _MARK_COLOUR, styles=frozenset({"bold"}), link=back)
            entries.append((mark, frame.story.runs.between(frame.end, frame.continued_to)))
        content, formulas, starts = self._typesetter.continuations(box, entries)
        with pikepdf.open(io.BytesIO(content)) as typeset:
            for index, filled in enumerate(typeset.pages):
                page = self.pdf.add_blank_page(page_size=(box.width, box.height))
                page.obj.Resources = Dictionary()
                layer = Layer(len(self._pages), box, reading_matrix(box, 0), [])
                self._stamp(filled, page, layer, [it for it in formulas if it.page == index])
                self._pages.append(page)
            for it, start in zip(self._continued, starts, strict=True):
                it.destination[0] = self._pages[start - len(typeset.pages)].obj

    def fit(self) -> Fit:
        small, full = self._body_letters
        return Fit(
            pages=len(self.book.document),
            added_pages=len(self._pages) - len(self.book.document),
            continued_pages=sorted({it.frame.lines[0].page + 1 for it in self._continued}),
            smallest_scale=self._smallest,
            full_size_share=round(full / (small + full), 4) if small + full else 1,
        )


def _translate_bookmarks(pdf: pikepdf.Pdf, translate: Callable[[str], str | None]) -> None:
    waiting, seen = [pdf.Root.get("/Outlines")], set[tuple[int, int]]()
    while waiting and len(seen) < _MOST_BOOKMARKS:
        if isinstance(item := waiting.pop(), Dictionary) and item.objgen not in seen:
            seen.add(item.objgen)
            waiting += [item.get("/First"), item.get("/Next")]
            if isinstance(title := item.get("/Title"), pikepdf.String) and (translation := translate(str(title))):
                item.Title = translation


def _describe(pdf: pikepdf.Pdf, book: Pdf) -> None:
    translate = translator(book)
    _translate_bookmarks(pdf, translate)
    pdf.Root.Lang = book.languages.target
    pdf.docinfo.Title = book.title or ""
    # These describe, picture or sign the source's text.
    for name in ("/StructTreeRoot", "/MarkInfo", "/Metadata", "/Perms", "/PieceInfo"):
        if name in pdf.Root:
            del pdf.Root[name]
    for page in pdf.pages:
        for name in ("/Thumb", "/PieceInfo"):
            if name in page.obj:
                del page.obj[name]


def as_pdf(book: Book, format: str | None = None) -> Pdf:
    if not isinstance(book, Pdf) or format not in (None, "pdf"):
        raise Unreadable(
            "no_layout",
            "The original layout is a PDF, of a book that came as a PDF. Ask for no layout, or no other format.",
        )
    return book


def opened(path: Path) -> pikepdf.Pdf:
    try:
        pdf = pikepdf.open(path)
    except pikepdf.PdfError:
        raise damaged("its pages can be shown, but not changed") from None
    pdf.trailer.Size = 0  # it is written with the right number, but only if the source had one
    return pdf


def write(book: Pdf, path: Path, out: Path, *, bilingual: bool) -> Fit:
    with opened(path) as pdf:
        writer = Writer(book, pdf)
        writer.write_pages(range(len(pdf.pages)), bilingual=bilingual)
        writer.add_continuations()
        _describe(pdf, book)
        pdf.save(
            out, min_version="1.7", object_stream_mode=pikepdf.ObjectStreamMode.generate, fix_metadata_version=False
        )
        return writer.fit()
