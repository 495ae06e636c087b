"""Links follow their words. One whose words are not found in the translation stays where it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pikepdf
from pikepdf import Array, Dictionary, Name

from octavo_documents.flow import INWARDS
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box, Matrix
from octavo_documents.layout.runs import Runs
from octavo_documents.layout.stories import extent
from octavo_documents.sources.pdf.page import Word

_TOKEN = re.compile(r"\w+")


def annotations(page: pikepdf.Page) -> list[pikepdf.Object]:
    found = page.obj.get("/Annots")
    return [it for it in found.as_list() if isinstance(it, Dictionary)] if isinstance(found, Array) else []


def rectangle(numbers: pikepdf.Object | None) -> Box | None:
    try:
        a, b, c, d = map(float, numbers.as_list())  # type: ignore[union-attr]
    except (AttributeError, TypeError, ValueError):
        return None
    return Box(min(a, c), min(b, d), max(a, c), max(b, d))


def _ink(word: Word) -> Box:
    left, right = extent(word)
    return Box(left, word.baseline - 0.5 * word.size, right, word.baseline)


def _covered(frame: Frame, area: Box) -> Iterator[tuple[str, int]]:
    """The source's words and numbers in this area, each with how often it came before in the frame."""
    seen: list[str] = []
    for line in frame.lines:
        for word in line.words:
            left, right = extent(word)
            for token in _TOKEN.finditer(word.text):
                x = left + (right - left) * (token.start() + token.end()) / 2 / len(word.text)
                if area.left <= x <= area.right and area.top <= word.baseline - 0.3 * word.size <= area.bottom:
                    yield token[0], seen.count(token[0])
                seen.append(token[0])


def _places(frame: Frame, words: list[tuple[str, int]], address: str | None) -> list[tuple[int, int]]:
    text, at, marked = frame.story.runs, 0, []
    for run in text.runs:
        marked += [(at, at + len(run.text))] * bool(address and run.link == address)
        at += len(run.text)
    if marked:
        return marked
    pattern = re.compile(r"(?<![A-Za-z\d])" + r"\W*".join(re.escape(word) for word, _ in words) + r"(?![A-Za-z\d])")
    found = [match.span() for match in pattern.finditer(text.text)]
    found = [span for span in found if span[1] > frame.start] or found[-1:]
    return [found[min(words[0][1] * (len(words) == 1), len(found) - 1)]] if found else []


class Links:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._links: dict[str, pikepdf.Object] = {}

    def address(self, link: pikepdf.Object) -> str:
        """By which the typesetter will say where this link has landed."""
        self._links[address := f"{INWARDS}{len(self._links)}"] = link
        return address

    def lift(self, page: pikepdf.Page, frames: Sequence[Frame], matrix: Matrix) -> None:
        """Takes the links off these frames' words, and ties them to the translation."""
        every, kept, tied = annotations(page), [], set()
        for link in every:
            area = rectangle(link.get("/Rect")) if link.get("/Subtype") == "/Link" else None
            area = area and area.through(matrix)
            frame = next((f for f in frames if area and not f.pinned and f.box.overlaps(area, 2)), None)
            words = list(_covered(frame, area)) if frame and area else []
            action = link.get("/A")
            uri = str(action.URI) if isinstance(action, Dictionary) and "/URI" in action else None
            if frame and uri and (frame.story, uri) in tied:
                continue  # its second line
            if not frame or not words or not (places := _places(frame, words, uri) or self._whole(frame, words)):
                kept.append(link)
                continue
            # A number has no tag in the translation to carry its colour.
            printed = (w for line in frame.lines for w in line.words if area and area.overlaps(_ink(w)))
            colour = next((word.face.colour for word in printed if word.text == words[0][0]), None)
            tied.add((frame.story, uri))
            address, story = self.address(link), frame.story
            for start, end in places:
                text = story.runs
                inside = [replace(run, link=address, colour=colour or run.colour) for run in text.exactly(start, end)]
                story.runs = Runs([*text.exactly(0, start), *inside, *text.exactly(end, len(text.text))])
        if len(kept) < len(every):
            page.obj.Annots = Array(kept)

    @staticmethod
    def _whole(frame: Frame, words: list[tuple[str, int]]) -> list[tuple[int, int]]:
        """A link over most of a paragraph, as in a table of contents, goes over all of it."""
        count = sum(len(_TOKEN.findall(line.text)) for line in frame.story.lines)
        return [(0, len(frame.story.runs.text))] * (len(words) > 0.6 * count)

    def land(self, typeset: pikepdf.Page, page: pikepdf.Page, matrix: Matrix) -> None:
        """`matrix` leads from the typeset page to the book's."""
        landed = []
        for placeholder in annotations(typeset):
            source, area = self._links[str(placeholder.A.URI)], rectangle(placeholder.Rect)
            assert area
            link = Dictionary(
                {k: v for k, v in source.items() if k not in ("/QuadPoints", "/P", "/AP", "/StructParent")}
            )
            link.Rect = Array(area.through(matrix))
            landed.append(self._pdf.make_indirect(link))
        if landed:
            page.obj.Annots = Array([*annotations(page), *landed])

    def to_page(self, page: pikepdf.Page | None) -> tuple[str, pikepdf.Object]:
        """A new link. Its destination may be given its page later."""
        destination = self._pdf.make_indirect(Array([page and page.obj, Name.Fit]))
        return self.address(
            Dictionary(Type=Name.Annot, Subtype=Name.Link, Border=[0, 0, 0], Dest=destination)
        ), destination
