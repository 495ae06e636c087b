"""What a book's file holds that is not translated, or that a download cannot carry."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

_MOST_PLACES, _LONGEST_SAMPLE = 20, 120
_LONGEST_LINE = 160
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\d_\u2e80-\u9fff]+(?:['’-][^\W\d_]+)*")


class Kind(NamedTuple):
    what: str
    why: str
    can_include: bool = False


KINDS = {
    "missed": Kind(
        "Text that an earlier reader missed or misread", "Read the book again to get it as a revised edition."
    ),
    "unread": Kind("Text that could not be read", "It stays as it is. Saving the book in another format may help."),
    "unreadable_page": Kind("Pages that could not be read", "Neither their text layer nor OCR gave all their words."),
    "embedded": Kind("Embedded files", "They stay as they are. Paste their text into the book to have it translated."),
    "picture": Kind("Pictures", "Any words in them stay as they are."),
    "code": Kind("Code", "It would no longer work if it were translated.", can_include=True),
    "formula": Kind("Formulas", "They are kept as they are."),
    "marked": Kind("Text marked as not for translation", "The file asks for that.", can_include=True),
    "hidden": Kind("Hidden text", "No reader sees it.", can_include=True),
    "running_head": Kind(
        "Running heads and feet",
        "Each is translated and charged once, but only a download in the PDF's own pages has them.",
        can_include=True,
    ),
    "watermark": Kind("Slanting text", "It is taken for a watermark, and is not translated."),
    "syntax": Kind("Citation keys, wiki links and template tags", "Other programs look them up by name."),
    "converted": Kind("A Kindle book's description and page titles", "The EPUB is set anew, without them."),
    "own_format": Kind(
        "Comments, headers and other text outside the body",
        "It is translated and charged, but only a download in the book's own format has a place for it.",
    ),
    "dropped_picture": Kind("Pictures left out", "This format cannot hold them. Their descriptions stand in."),
    "dropped_link": Kind("Web links left out", "This format cannot hold their addresses."),
}
INCLUDABLE = tuple(name for name, kind in KINDS.items() if kind.can_include)


class Finding(NamedTuple):
    kind: str
    where: str
    text: str = ""


@dataclass(slots=True)
class Omission:
    kind: str
    count: int = 0
    """Of places."""
    words: int = 0
    places: list[tuple[str, str]] = field(default_factory=list)
    """The first few: where each is, and how its text starts."""

    @property
    def sentence(self) -> str:
        kind = KINDS[self.kind]
        words = f", {self.words:,} word{'s' * (self.words != 1)}" * bool(self.words)
        return f"{kind.what} ({self.count:,} place{'s' * (self.count != 1)}{words}). {kind.why}"


def count_words(text: str) -> int:
    """Each Chinese or Japanese character counts as one."""
    return len(_WORD.findall(text))


def summarised(findings: Iterable[Finding]) -> list[Omission]:
    """By kind, the gravest first."""
    omissions = {kind: Omission(kind) for kind in KINDS}
    for kind, where, text in findings:
        omission = omissions[kind]
        omission.count += 1
        omission.words += count_words(text)
        if len(omission.places) < _MOST_PLACES:
            omission.places.append((where, " ".join(text[: 10 * _LONGEST_SAMPLE].split())[:_LONGEST_SAMPLE]))
    return [omission for omission in omissions.values() if omission.count]


def first_lines(body: list[str]) -> list[str]:
    """With the first that would show a wrong encoding, if these do not."""
    lines = [line[:_LONGEST_LINE] for line in body[:3]]
    if all(map(str.isascii, lines)) and (found := next(filter(None, map(_BEYOND_ASCII.search, body)), None)):
        start = max(0, found.start() - _LONGEST_LINE // 2)
        lines.append(found.string[start : start + _LONGEST_LINE])
    return lines
