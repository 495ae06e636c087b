"""Joins lines that were broken only to fit a page."""

import re
from collections import Counter
from functools import cached_property

from octavo_documents.inline import UNSPACED

SENTENCE_END = re.compile(r"[.!?…。！？؟।:][\"'”’»«“)\]」』_*]*$")
LIST_MARKER = re.compile(r"(?:[-*+•·‣◦▪■●○–]|\(?\d{1,3}[.)]|\(?[a-z]\)|\[\d{1,3}\])[ \t]+(?=\S)")
CHAPTER = re.compile(
    r"(?:chapter|part|book|act|canto|kapitel|teil|chapitre|partie|livre|cap[ií]tulo|capitolo|parte|hoofdstuk|rozdział"
    r"|глава|часть|розділ)\s+(?:\d+|[ivxlc]+\b|\w+[.:]?$|\w+\s*[.:—–-])"
    r"|(?:prologue|epilogue|preface|introduction|foreword|afterword|appendix|prolog|epilog|vorwort)\W*$"
    r"|第.{1,8}[章回部卷話]|제\s*\d+\s*장",
    re.I,
)
LONGEST_HEADING = 80
HYPHENS = ("-", "\u2010", "\u00ad")
_UNSPACED = re.compile(f"[{UNSPACED}\u0e00-\u0eff]")
_CUT_ADDRESS = re.compile(r"(?:https?://\S*(?:www\.|[_=?&])|\bwww\.|\bhttps?:)$")
_ENOUGH_TO_TELL = 20_000
_CUT_IN_TEXT = re.compile(r"(?<![^\W\d_])([^\W\d_]++)[-\u2010\u00ad][ \t]*\n\s*([^\W\d_]+)")
_CUT_WORD = re.compile(r"([^\W\d_]+)[-\u2010\u00ad]$")
_WORD = re.compile(r"[^\W\d_]+")
CODE_SIGNS = re.compile(r"[{}=<>$#|\\/]|\w[(_.]\w|\(\)")
_PUNCTUATED = re.compile(r"[^\W\d][.!?…,][\"'”’»«“)_*]*(?:\s|$)|[。！？、，؟।]")


def is_prose(text: str) -> bool:
    """Whether text that is set like code is made of sentences."""
    words = len(text.split()) + len(_UNSPACED.findall(text)) / 2
    return bool(_PUNCTUATED.search(text)) and len(CODE_SIGNS.findall(text)) <= words / 12


class Joiner:
    """Tells a word cut by a hyphen from a compound, by how the same book spells them elsewhere."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _words(self) -> Counter[str]:
        whole = _CUT_IN_TEXT.sub(" ", self._text.lower())
        return Counter(_WORD.findall(whole) + re.findall(r"(?<![^\W\d_])(?=([^\W\d_]++-[^\W\d_]+))", whole))

    @cached_property
    def _hyphenates(self) -> bool:
        """Word processors seldom do, and then every hyphen at a line's end is the author's."""
        cuts = _CUT_IN_TEXT.findall(self._text.lower())
        return len(self._text) < _ENOUGH_TO_TELL or 5 * sum(head + tail in self._words for head, tail in cuts) > len(
            cuts
        )

    def joint(self, line: str, following: str) -> tuple[int, str]:
        """How many characters to take off the end of `line`, and what to put between the two."""
        cut = _CUT_WORD.search(line[-40:]) if line.endswith(HYPHENS) else None
        if cut and (rest := _WORD.match(following)):
            head, tail, words = cut[1].lower(), rest[0].lower(), self._words
            if tail in ("and", "or", "und", "oder") and not words[head + tail]:
                return 0, " "
            whole, compound = words[head + tail], words[f"{head}-{tail}"]
            if line.endswith("\u00ad") or whole > compound:
                return 1, ""
            shorter = min(len(head), len(tail))
            two_words = shorter > 2 and words[head] and (words[tail] or shorter > 5)
            capital = rest[0][0].isupper() and not rest[0].isupper()
            return (0 if compound or two_words or capital or not self._hyphenates else 1), ""
        if line.endswith(("—", "-", "/")) and line[-2:-1].strip():
            return 0, ""
        if _CUT_ADDRESS.search(line[-200:]):
            return 0, ""
        return 0, "" if _UNSPACED.match(line[-1:]) and _UNSPACED.match(following[:1]) else " "

    def join(self, lines: list[str]) -> str:
        parts = lines[:1]
        for line in lines[1:]:
            drop, glue = self.joint(parts[-1], line)
            parts[-1] = parts[-1][: len(parts[-1]) - drop] + glue
            parts.append(line)
        return "".join(parts)
