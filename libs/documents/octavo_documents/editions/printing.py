"""A PDF for a printer: the inside of a paperback, typeset by Typst from `print.typ`."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name

from octavo_documents.editions import matter
from octavo_documents.editions.edition import Edition, anchor_of, title_of
from octavo_documents.editions.paperback import FINE_PPI, Format, gutter_inches
from octavo_documents.editions.typesetting import Typesetting, parts, typesetting
from octavo_documents.flow import Block, every_block
from octavo_documents.languages import right_to_left
from octavo_documents.numbering import numeral
from octavo_documents.publication import Printed
from octavo_documents.publishing.front import Front


@dataclass
class _Run:
    """Pages that are numbered together."""

    numbering: str
    files: list[bytes | None] = field(default_factory=list)
    """None is a blank page."""
    pages: int = 0
    places: dict[str, int] = field(default_factory=dict)
    """The page of each heading and picture, from 1."""

    def add(self, pdf: bytes, marks: list[tuple[str, int, float]]) -> None:
        self.files.append(pdf)
        self.places |= {mark: self.pages + page for mark, page, _ in marks}
        self.pages += len(pypdfium2.PdfDocument(pdf))

    def pad(self, *, to_even: bool = True) -> None:
        if self.pages % 2 == to_even:
            self.files.append(None)
            self.pages += 1

    def label(self, anchor: str) -> str:
        return numeral(self.places[anchor], self.numbering)


class _Press:
    def __init__(self, edition: Edition, front: Front, format: Format, setter: Typesetting) -> None:
        self._edition, self._front, self._format, self._setter = edition, front, format, setter
        self._matter = matter.divide(edition)
        self._opening = matter.page_openers(edition)
        self._page = format.described() | {"head": self._head(front.details.title)}

    def _head(self, text: str) -> str:
        most = self._format.head_characters
        shortened = textwrap.shorten(text, most, placeholder="…")
        return shortened if len(shortened) > min(10, len(text) - 1) else text[: most // 2] + "…"

    def _described(self, block: Block) -> dict[str, Any]:
        described = self._setter.block(block, opens=id(block) in self._opening)
        if (block.spans and self._edition.opens_chapter(block)) or described["opens"]:
            described["head"] = self._head(max(title_of(block, "\n").splitlines() or [""], key=len))
        return described

    def _set(self, run: _Run, blocks: list[Block]) -> None:
        head, right_hand = "", self._front.own.right_hand_chapters
        for index, part in enumerate(parts(blocks, lambda block: id(block) in self._opening) if blocks else ()):
            described = list(map(self._described, part))
            if not index or (right_hand and described[0]["opens"]):
                run.pad()
            inputs = {"first_page": run.pages + 1, "numbering": run.numbering, "right_hand": right_hand}
            run.add(*self._setter.typeset(self._page | inputs | {"blocks": described, "chapter": head}))
            head = next((it["head"] for it in reversed(described) if "head" in it), head)

    def _first_pages(self, contents: list[dict[str, object]]) -> _Run:
        front, run = self._front, _Run("i")
        inputs = {
            "title_page": front.title_page(),
            "imprint": front.imprint(front.own.print_isbn) if front.own.imprint else [],
            "source_imprint": list(map(self._setter.block, self._matter.imprint)),
            "dedications": [list(map(self._setter.block, page)) for page in self._matter.dedications],
            "contents": contents,
            "contents_title": front.contents_title,
        }
        run.add(*self._setter.typeset(self._page | inputs))
        return run

    def _contents(self, *runs: _Run) -> Iterator[dict[str, object]]:
        """With no runs, it only takes the room that it will need."""
        listed = {id(block) for block in (*self._matter.front, *self._matter.body)}
        headings = [heading for heading in self._edition.contents if id(heading) in listed]
        for heading in headings if len(headings) > 1 else ():
            pages = (run.label(anchor_of(heading)) for run in runs if anchor_of(heading) in run.places)
            depth = max(0, heading.level - self._edition.chapter_level)
            yield {"title": title_of(heading), "page": next(pages, ""), "depth": depth}

    def run(self) -> tuple[_Run, _Run]:
        front, body = self._first_pages(list(self._contents())), _Run("1")
        self._set(front, self._matter.front)
        self._set(body, self._matter.body)
        front.files[0] = self._first_pages(list(self._contents(front, body))).files[0]
        front.pad()
        body.pad(
            to_even=False
        )  # IngramSpark prints its own marks on the last page, which must be a blank left-hand one
        body.pad()
        return front, body


def _bind(front: _Run, body: _Run, format: Format, language: str, out: BinaryIO) -> None:
    with pikepdf.new() as book, ExitStack() as parts:
        for file in (*front.files, *body.files):
            if file is None:
                book.add_blank_page(page_size=(72 * format.width, 72 * format.height))
            else:
                book.pages.extend(parts.enter_context(pikepdf.open(io.BytesIO(file))).pages)
        for page in book.pages:
            page.obj.TrimBox = page.mediabox
            if "/Annots" in page.obj:  # a footnote's links, for which KDP would refuse the file
                del page.obj.Annots
        book.Root.PageLabels = Dictionary(Nums=[0, Dictionary(S=Name.r), front.pages, Dictionary(S=Name.D)])
        book.Root.PageLayout, book.Root.Lang = Name.TwoPageRight, language
        book.Root.ViewerPreferences = Dictionary(Direction=Name.R2L if right_to_left(language) else Name.L2R)
        book.save(out, min_version="1.7")


def write(edition: Edition, front: Front, trim: str, out: BinaryIO) -> Printed:
    """The gutter depends on the page count, and that on the gutter. So a book that outgrows its estimate is set again."""
    words = "".join((*front.title_page().values(), *front.imprint(""), front.contents_title))
    format = Format.estimated(trim, sum(len(block.text) for block in every_block(edition.blocks)))
    with typesetting(edition, "print.typ", words, for_print=True) as setter:
        while True:
            setter.room = format.room_points
            runs = _Press(edition, front, format, setter).run()
            if (needed := gutter_inches(pages := runs[0].pages + runs[1].pages)) <= format.gutter:
                break
            format = Format.of(trim, needed)
    _bind(*runs, format, edition.languages.target, out)
    places = runs[0].places | {mark: runs[0].pages + page for mark, page in runs[1].places.items()}
    coarse = ((places[mark], ppi) for mark, ppi in setter.resolutions.items() if ppi < FINE_PPI and mark in places)
    return Printed(pages, format.gutter, sorted(coarse))
