"""Finds and replaces text in a segment as a reader sees it, whatever tags lie within."""

import re
import unicodedata
from collections.abc import Sequence

from octavo_segments import TAG, escape, plain, unescape

Span = tuple[int, int]
"""Start and end, in the characters of a segment's plain text."""

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so a word may end anywhere.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"\S+")
_ALIKE = ("'’", '"“”„', "-‐‑")
"""The book is typeset, and a keyboard has only the first of each."""


class Query:
    def __init__(self, text: str, *, whole_word: bool, match_case: bool) -> None:
        self.text, self._whole_word, self._match_case = text, whole_word, match_case
        forms = dict.fromkeys((text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)))
        pattern = "|".join("".join(map(_character_pattern, form)) for form in forms)
        self._pattern = re.compile(pattern, 0 if match_case else re.IGNORECASE)

    def spans(self, segment: str) -> list[Span]:
        text, start = plain(segment), 0
        found: list[Span] = []
        tags: list[tuple[int, str]] | None = None
        while hit := self._pattern.search(text, start):
            if self._whole_word:
                tags = _tags(segment) if tags is None else tags
                if not all(_between_words(text, offset, tags) for offset in hit.span()):
                    start = hit.start() + 1
                    continue
            found.append(hit.span())
            start = hit.end()
        return found

    def cased(self, replacement: str, found: str) -> str:
        """Where case is ignored, a hit in capitals, or at the start of a sentence, keeps them."""
        if self._match_case or replacement.casefold() == self.text.casefold():
            return replacement
        if found.isupper() and len(found) > 1 and not self.text.isupper():
            return replacement.upper()
        if found[0].isupper() and self.text[0].islower():
            return replacement[:1].title() + replacement[1:]
        return replacement


def _character_pattern(character: str) -> str:
    if character == " ":
        return r"\s"
    return next((f"[{re.escape(alike)}]" for alike in _ALIKE if character == alike[0]), re.escape(character))


def _tags(segment: str) -> list[tuple[int, str]]:
    """Each tag, with its offset in the plain text."""
    found, offset, end = [], 0, 0
    for tag in TAG.finditer(segment):
        offset += len(unescape(segment[end : tag.start()]))
        found.append((offset, tag[0]))
        end = tag.end()
    return found


def _between_words(text: str, offset: int, tags: Sequence[tuple[int, str]]) -> bool:
    if offset in (0, len(text)):
        return True
    pair = text[offset - 1 : offset + 1]
    if _UNSPACED.search(pair) or any(unicodedata.category(it)[0] not in "LMN" for it in pair):
        return True
    # A line break ends a word, and so does a note's number. Emphasis on a part of a word does not.
    return any(at == offset and (tag.endswith("/>") or pair[0].isdigit() != pair[1].isdigit()) for at, tag in tags)


def replace(segment: str, changes: Sequence[tuple[Span, str]]) -> str:
    """Puts plain text in each span. Every tag stays, in its order, and one within a span moves to its like in the new text."""
    text, tags = plain(segment), _tags(segment)[::-1]
    parts: list[str] = []
    done = 0
    for (start, end), new in [*changes, ((len(text), len(text)), "")]:
        while tags and tags[-1][0] <= start:
            offset, tag = tags.pop()
            parts += [escape(text[done:offset]), tag]
            done = offset
        parts.append(escape(text[done:start]))
        written = 0
        while tags and tags[-1][0] < end:
            offset, tag = tags.pop()
            place = max(written, _same_place(text[start:end], new, offset - start))
            parts += [escape(new[written:place]), tag]
            written = place
        parts.append(escape(new[written:]))
        done = end
    return "".join(parts)


def _same_place(old: str, new: str, offset: int) -> int:
    """As far into the same word, so that an initial stays an initial, and a word in italics stays one word."""
    old_words, new_words = ([word.span() for word in _WORD.finditer(text)] for text in (old, new))
    begun = [word for word in old_words if word[0] <= offset]
    if not begun or not new_words:
        return 0
    (start, end), (new_start, new_end) = begun[-1], new_words[min(len(begun), len(new_words)) - 1]
    return new_end if offset >= end else min(new_start + offset - start, new_end)
