"""Writes the book, a few pages at a time."""

import gc
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pikepdf

from octavo_documents.editions.fonts import empty_cache, loaded
from octavo_documents.languages import Languages, right_to_left
from octavo_documents.layout import spreads
from octavo_documents.layout.canvas import Canvas
from octavo_documents.layout.clearing import Clearer, Layer
from octavo_documents.layout.composing import Composer
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box, inverse, reading_matrix, then
from octavo_documents.layout.links import Links
from octavo_documents.layout.output import Copier, Output, Value, reference, string
from octavo_documents.layout.parts import Part, Parts
from octavo_documents.layout.runs import Run
from octavo_documents.layout.source import Source, attributes, opened
from octavo_documents.layout.typesetter import Formula, Setting, Typesetter
from octavo_documents.limits import damaged
from octavo_documents.model import Fit
from octavo_documents.publishing.front import Front

_FULL_SIZE = 0.85
_LARGEST_MARK = 16
_MARK_COLOUR = "#b3261e"


@dataclass(slots=True)
class _Continued:
    label: str
    destination: int
    """The object that will say where it goes on."""
    number: int
    """Of its page, from 0."""
    shown: Box
    runs: list[Run] = field(default_factory=list)


class Writer:
    def __init__(self, path: Path, out: BinaryIO, languages: Languages, *, bilingual: bool = False) -> None:
        self._languages, self._bilingual, pdf = languages, bilingual, opened(path)
        self.output = Output(out, max(pdf.pdf_version, "1.7"))
        self.source = Source(pdf, path, self.output)
        self.pages = list(self.source.pages)
        """Their objects, with those that are added at the end."""
        self._links = Links(self.source, self.output)
        self._clearer = Clearer(self.source, from_right=right_to_left(languages.source))
        self._continued: list[_Continued] = []
        self._body_letters = [0, 0]
        """Below 85% of their size, and at that or more."""
        self._smallest = 1.0

    def write(self, part: Part, numbers: Iterable[int]) -> None:
        if len(self.source.pages) != part.book_pages:
            raise damaged("its list of pages is broken")
        self.source.release()
        self._clearer.take(part)
        self._boxes = part.boxes
        pages = {number: Canvas(self.source, attributes(self.source.page(number))) for number in numbers}
        cleared = (number for number in pages if number in self._clearer.stories)
        self._fill(pages, [it for number in cleared for it in self._clearer.clear(pages[number], number)])
        for number, page in pages.items():
            if self._bilingual:
                on_right = right_to_left(self._languages.source)
                entries = spreads.widened(Canvas(self.source, page.own), page, *part.boxes[number], on_right=on_right)
            else:
                entries = page.finished()
            self._put(self.pages[number], entries)

    def _put(self, page: int, entries: dict[str, Value]) -> None:
        self.output.put(page, entries | {"/Type": b"/Page", "/Parent": reference(self.source.tree)})

    def _fill(self, pages: Mapping[int, Canvas], layers: list[Layer]) -> None:
        if not layers:
            return
        for layer in layers:
            self._links.lift(pages[layer.number], layer.frames, layer.matrix)
        stories = dict.fromkeys(frame.story for layer in layers for frame in layer.frames)
        typesetter = Typesetter([run for story in stories for run in story.runs.runs], self._languages)
        continued: dict[Frame, _Continued] = {}
        settings = Composer(typesetter, [layer.frames for layer in layers]).compose(partial(self._continue, continued))
        for frame, it in continued.items():
            it.runs = frame.story.runs.between(frame.end, frame.continued_to)
        content, formulas = typesetter.typeset([(it.box, its) for it, its in zip(layers, settings, strict=True)])
        with pikepdf.open(io.BytesIO(content)) as typeset:
            self._stamp(typeset, formulas, pages, layers)
        self._count(setting for its in settings for setting in its)

    def _count(self, settings: Iterable[Setting]) -> None:
        for frame, step, _ in settings:
            self._smallest = min(self._smallest, step.scale)
            if frame.story.kind == "body":
                self._body_letters[step.scale >= _FULL_SIZE] += frame.end - frame.start

    def _stamp(
        self, typeset: pikepdf.Pdf, formulas: list[Formula], pages: Mapping[int, Canvas], layers: Sequence[Layer]
    ) -> None:
        """The typeset PDF has a page for each layer."""
        copier = Copier(typeset, self.output)
        for layer, filled in zip(layers, typeset.pages, strict=True):
            to_page = then((1, 0, 0, -1, 0, layer.box.height), inverse(layer.matrix))
            pages[layer.number].draw_typeset(filled, copier, to_page)
            self._links.land(filled, pages[layer.number], to_page)
        for formula in formulas:
            layer = layers[formula.page]
            pages[layer.number].draw_formula(formula, inverse(layer.matrix))

    def _continue(self, continued: dict[Frame, _Continued], frame: Frame) -> Run:
        box, turns = self._boxes[number := frame.lines[0].page]
        label, shown = f"A{len(self._continued) + 1}", box.through(reading_matrix(box, turns))
        it = continued[frame] = _Continued(label, self.output.reserve(), number, shown)
        self._continued.append(it)
        own = frame.story.runs.runs[0].colour
        light = sum(bytes.fromhex(own[1:])) > 500  # and so on a dark ground
        size, link = min(1, _LARGEST_MARK / frame.size), self._links.to(reference(it.destination))
        return Run(f" →{it.label}", own if light else _MARK_COLOUR, size=size, link=link)

    def add_continuations(self) -> None:
        """After the last page, so that every page keeps its number and its facing page."""
        if not self._continued:
            return
        box = self._continued[0].shown
        box = Box(0, 0, max(box.width, 300), max(box.height, 300))
        entries = []
        for it in self._continued:
            back = self._links.to([reference(self.pages[it.number]), b"/Fit"])
            mark = Run(f"{it.label} ← {it.number + 1}", _MARK_COLOUR, styles=frozenset({"bold"}), link=back)
            entries.append((mark, it.runs))
        typesetter = Typesetter([run for it in self._continued for run in it.runs], self._languages)
        content, formulas, starts = typesetter.continuations(box, entries)
        with pikepdf.open(io.BytesIO(content)) as typeset:
            added = {self.output.reserve(): Canvas(self.source, {}) for _ in typeset.pages}
            self._stamp(typeset, formulas, added, [Layer(page, box, reading_matrix(box, 0), []) for page in added])
        for page, canvas in added.items():
            self._put(page, canvas.finished() | {"/MediaBox": box})
        self.pages += added
        for it, start in zip(self._continued, starts, strict=True):
            self.output.put(it.destination, [reference(self.pages[start - len(added)]), b"/Fit"])

    def end(self, pages: Sequence[int], catalogue: dict[str, Value], information: dict[str, Value]) -> None:
        """`pages` are the objects of those that the file is to have."""
        source, output = self.source, self.output
        output.put(source.tree, {"/Type": b"/Pages", "/Kids": [*map(reference, pages)], "/Count": len(pages)})
        output.put(source.root, catalogue | {"/Type": b"/Catalog", "/Pages": reference(source.tree)})
        output.end({"/Root": reference(source.root), "/Info": output.add(information)})
        source.pdf.close()

    def fit(self) -> Fit:
        small, full = self._body_letters
        return Fit(
            pages=len(self.source.pages),
            added_pages=len(self.pages) - len(self.source.pages),
            continued_pages=sorted({it.number + 1 for it in self._continued}),
            smallest_scale=self._smallest,
            full_size_share=round(full / (small + full), 4) if small + full else 1,
        )


def _published(output: Output, front: Front) -> tuple[bytes, dict[str, Value]]:
    """An edition's metadata, and its older dictionary."""
    from octavo_documents.publishing.properties import describe_pdf

    with pikepdf.new() as pdf:
        describe_pdf(pdf, front, front.own.isbn)
        copier = Copier(pdf, output)
        return copier.copy(pdf.Root.Metadata), copier.entries(pdf.docinfo)


def write(
    parts: Parts, read: Iterable[Part], title: str, front: Front | None, out: BinaryIO, *, bilingual: bool
) -> Fit:
    writer = Writer(parts.path, out, parts.languages, bilingual=bilingual)
    gc.freeze()  # or each collection would go through every module
    for part in read:
        writer.write(part, part.numbers)
        if part.numbers.stop < part.book_pages:
            empty_cache(loaded())
            gc.collect()  # a part is full of cycles, and the child seldom collects
    writer.add_continuations()
    catalogue = writer.source.catalogue(parts.translate) | {"/Lang": string(parts.languages.target)}
    if front:
        catalogue["/Metadata"], information = _published(writer.output, front)
    else:
        information = writer.source.information(title)
    writer.end(writer.pages, catalogue, information)
    return writer.fit()
