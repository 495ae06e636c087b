"""Writes the book, a few pages at a time."""

import gc
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pikepdf
from pikepdf import Dictionary

from octavo_documents.languages import Languages, right_to_left
from octavo_documents.layout import spreads
from octavo_documents.layout.clearing import Clearer, Layer
from octavo_documents.layout.composing import Composer
from octavo_documents.layout.drawing import draw_formula, draw_typeset
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box, inverse, reading_matrix, then
from octavo_documents.layout.links import Links
from octavo_documents.layout.parts import Part, Parts
from octavo_documents.layout.runs import Run
from octavo_documents.layout.typesetter import Formula, Setting, Typesetter
from octavo_documents.limits import damaged
from octavo_documents.model import Fit

_MOST_BOOKMARKS = 50_000
_FULL_SIZE = 0.85
_MARK_COLOUR = "#b3261e"


@dataclass(slots=True)
class _Continued:
    label: str
    destination: pikepdf.Object
    number: int
    """Of its page, from 0."""
    runs: list[Run] = field(default_factory=list)


class Writer:
    def __init__(self, pdf: pikepdf.Pdf, languages: Languages, *, bilingual: bool = False) -> None:
        self.pdf, self._languages, self._bilingual = pdf, languages, bilingual
        self._pages, self._links = list(pdf.pages), Links(pdf)
        self._own_pages = len(self._pages)
        self._clearer = Clearer(pdf, from_right=right_to_left(languages.source))
        self._boxes: dict[int, tuple[Box, int]] = {}
        self._continued: list[_Continued] = []
        self._body_letters = [0, 0]
        """Below 85% of their size, and at that or more."""
        self._smallest = 1.0

    def write(self, part: Part, numbers: Iterable[int]) -> None:
        if self._own_pages != part.book_pages:
            raise damaged("its list of pages is broken")
        self._clearer.take(part)
        layers, sources = [], {}
        for number in numbers:
            box, _ = self._boxes[number] = part.boxes[number]
            if self._bilingual:
                sources[number] = spreads.as_form(self.pdf, self._pages[number], box)
            if number in self._clearer.stories:
                layers += self._clearer.clear(self._pages[number], number, box)
        self._fill(layers)
        for number, source in sources.items():
            (box, turns), on_right = self._boxes[number], right_to_left(self._languages.source)
            spreads.widen(self.pdf, self._pages[number], box, source, turns, on_right=on_right)

    def _fill(self, layers: list[Layer]) -> None:
        if not layers:
            return
        for layer in layers:
            self._links.lift(self._pages[layer.number], layer.frames, layer.matrix)
        stories = dict.fromkeys(frame.story for layer in layers for frame in layer.frames)
        typesetter = Typesetter([run for story in stories for run in story.runs.runs], self._languages)
        continued: dict[Frame, _Continued] = {}
        settings = Composer(typesetter, [layer.frames for layer in layers]).compose(partial(self._continue, continued))
        for frame, it in continued.items():
            it.runs = frame.story.runs.between(frame.end, frame.continued_to)
        content, formulas = typesetter.typeset([(it.box, its) for it, its in zip(layers, settings, strict=True)])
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

    def _continue(self, continued: dict[Frame, _Continued], frame: Frame) -> Run:
        address, destination = self._links.to_page(None)
        it = continued[frame] = _Continued(f"A{len(self._continued) + 1}", destination, frame.lines[0].page)
        self._continued.append(it)
        own = frame.story.runs.runs[0].colour
        light = sum(bytes.fromhex(own[1:])) > 500  # and so on a dark ground
        return Run(f" →{it.label}", own if light else _MARK_COLOUR, link=address)

    def add_continuations(self) -> None:
        """After the last page, so that every page keeps its number and its facing page."""
        if not self._continued:
            return
        box, turns = self._boxes[self._continued[0].number]
        box = box.through(reading_matrix(box, turns))
        box = Box(0, 0, max(box.width, 300), max(box.height, 300))
        entries = []
        for it in self._continued:
            back, _ = self._links.to_page(self._pages[it.number])
            mark = Run(f"{it.label} ← {it.number + 1}", _MARK_COLOUR, styles=frozenset({"bold"}), link=back)
            entries.append((mark, it.runs))
        typesetter = Typesetter([run for it in self._continued for run in it.runs], self._languages)
        content, formulas, starts = typesetter.continuations(box, entries)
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
            pages=self._own_pages,
            added_pages=len(self._pages) - self._own_pages,
            continued_pages=sorted({it.number + 1 for it in self._continued}),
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


def _describe(pdf: pikepdf.Pdf, parts: Parts, title: str) -> None:
    _translate_bookmarks(pdf, parts.translate)
    pdf.Root.Lang = parts.languages.target
    pdf.docinfo.Title = title
    # These describe, picture or sign the source's text.
    for name in ("/StructTreeRoot", "/MarkInfo", "/Metadata", "/Perms", "/PieceInfo"):
        if name in pdf.Root:
            del pdf.Root[name]
    for page in pdf.pages:
        for name in ("/Thumb", "/PieceInfo"):
            if name in page.obj:
                del page.obj[name]


def opened(path: Path) -> pikepdf.Pdf:
    try:
        pdf = pikepdf.open(path)
    except pikepdf.PdfError:
        raise damaged("its pages can be shown, but not changed") from None
    pdf.trailer.Size = 0  # it is written with the right number, but only if the source had one
    return pdf


def write(parts: Parts, read: Iterable[Part], title: str, out: Path, *, bilingual: bool) -> Fit:
    with opened(parts.path) as pdf:
        writer = Writer(pdf, parts.languages, bilingual=bilingual)
        gc.freeze()  # or each collection would go through every module and the whole translation
        for part in read:
            writer.write(part, part.boxes)
            gc.collect()  # a part is full of cycles, and the child seldom collects
        writer.add_continuations()
        _describe(pdf, parts, title)
        pdf.save(
            out, min_version="1.7", object_stream_mode=pikepdf.ObjectStreamMode.generate, fix_metadata_version=False
        )
        return writer.fit()
