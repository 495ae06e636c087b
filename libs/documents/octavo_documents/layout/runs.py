"""A translated paragraph as runs of text in one look each, and the places where it may be cut."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from octavo_documents.inline import UNSPACED
from octavo_documents.layout.zones import Zone

OBJECT = "\ufffc"
"""The text of a run that is a formula or a leader."""
_CUT = re.compile(f"[ \n]+|(?<=[{UNSPACED}])(?=[\u3041-\u30fa\u3400-\u9fff「『（])(?<![「『（])")


@dataclass(frozen=True, slots=True)
class Run:
    text: str
    colour: str = "#000000"
    family: str = "serif"
    styles: frozenset[str] = frozenset()
    size: float = 1
    """As a share of its paragraph's."""
    link: str | None = None
    formula: Zone | None = None
    leader: bool = False
    """Dots to the end of the line, as in a table of contents."""


@dataclass(slots=True)
class Runs:
    runs: list[Run]
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = "".join(run.text for run in self.runs)

    def between(self, start: int, end: int) -> list[Run]:
        """Without spaces at either end."""
        text = self.text[start:end]
        start, end = start + len(text) - len(text.lstrip(" \n")), start + len(text.rstrip(" \n"))
        return self.exactly(start, end)

    def exactly(self, start: int, end: int) -> list[Run]:
        found, at = [], 0
        for run in self.runs:
            if text := run.text[max(0, start - at) : max(0, end - at)]:
                found.append(run if text == run.text else replace(run, text=text))
            at += len(run.text)
        return found

    def cuts(self, start: int, end: int) -> Sequence[int]:
        """The ends of the words in this stretch, of which the end of the text is one."""
        found = [cut.start() for cut in _CUT.finditer(self.text, start, end + 1) if cut.start() > start]
        return found + [len(self.text)] * (start < len(self.text) <= end)
