"""Links follow their words. One whose words are not found in the translation stays where it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import pikepdf
from pikepdf import Dictionary

from octavo_documents.flow import INWARDS
from octavo_documents.layout.canvas import Canvas, annotations
from octavo_documents.layout.frames import Frame
from octavo_documents.layout.geometry import Box, Matrix
from octavo_documents.layout.output import Copier, Output, Value
from octavo_documents.layout.runs import Runs
from octavo_documents.layout.stories import extent
from octavo_documents.layout.table import Table
from octavo_documents.sources.pdf.page import Word

_TOKEN = re.compile(r"\w+")
_OF_THE_OLD_PLACE = ("/Rect", "/QuadPoints", "/P", "/AP", "/StructParent")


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
    def __init__(self, source: Copier, output: Output) -> None:
        self._source, self._output = source, output
        self._links, self._numbers = Table[dict[str, Value]](), count()

    def _address(self, link: dict[str, Value]) -> str:
        """By which the typesetter will say where this link has landed."""
        self._links.update([(address := f"{INWARDS}{next(self._numbers)}", link)])
        return address

    def lift(self, page: Canvas, frames: Sequence[Frame], matrix: Matrix) -> None:
        """Takes the links off these frames' words, and ties them to the translation."""
        kept, tied = [], set()
        for link in page.kept_annotations:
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
            address, story = self._address(self._source.entries(link, without=_OF_THE_OLD_PLACE)), frame.story
            for start, end in places:
                text = story.runs
                inside = [replace(run, link=address, colour=colour or run.colour) for run in text.exactly(start, end)]
                story.runs = Runs([*text.exactly(0, start), *inside, *text.exactly(end, len(text.text))])
        page.kept_annotations = kept

    @staticmethod
    def _whole(frame: Frame, words: list[tuple[str, int]]) -> list[tuple[int, int]]:
        """A link over most of a paragraph, as in a table of contents, goes over all of it."""
        total = sum(len(_TOKEN.findall(line.text)) for line in frame.story.lines)
        return [(0, len(frame.story.runs.text))] * (len(words) > 0.6 * total)

    def land(self, typeset: pikepdf.Page, page: Canvas, matrix: Matrix) -> None:
        """`matrix` leads from the typeset page to the book's."""
        for placeholder in annotations(typeset.obj.get("/Annots")):
            link, area = self._links.get(str(placeholder.A.URI)), rectangle(placeholder.Rect)
            assert link and area
            page.new_annotations.append(self._output.add(link | {"/Rect": area.through(matrix)}))

    def to(self, destination: Value) -> str:
        """The address of a new link."""
        return self._address({"/Type": b"/Annot", "/Subtype": b"/Link", "/Border": (0, 0, 0), "/Dest": destination})
