"""Finds out which marks open and close a quotation, at which depth, and which are apostrophes or inches.

A mark's shape says little: “ opens in English and closes in German. So what stands on either side of it decides, and
where that does not, the quotation that is open.
"""

import re
from dataclasses import dataclass

from octavo_translation.typography.conventions import Conventions
from octavo_translation.typography.masking import CLOSERS, EMPTY, OPENERS, PARAGRAPH, SPACES, TAGS, UNSPACED, has_any

_FAMILIES = ('"“”„', "'‘’‚", "«»", "‹›", "「」", "『』")
_FAMILY = {sign: family for family in _FAMILIES for sign in family}
_SINGLE = "'‘’‚‹›『』"
_CLOSED_BY = {'"': '"”', "“": '”"', "”": '”“"', "„": '“”"', "«": "»", "»": "«»", "「": "」"}
_CLOSED_BY |= {"'": "'’", "‘": "’'", "’": "’‘'", "‚": "‘’'", "‹": "›", "›": "‹›", "『": "』"}
_SIGNS = "".join(_FAMILIES)
_RUN = re.compile(f"[{_SIGNS}{PARAGRAPH}](?:(?<!{PARAGRAPH})[{_SIGNS}{TAGS}]*)?")
_WORD = re.compile(rf"{TAGS}*(\w{{0,12}})")
_DECADE = re.compile(r"\d\d(?:s|er)?")
# In these scripts a mark may have a letter on both sides.
_NO_WORD_EDGES = re.compile(f"[{UNSPACED}\u0e00-\u0e7f\uac00-\ud7af\u3001\u3002\uff01-\uff1f]")
_HEBREW = re.compile("[א-ת]")
_HEBREW_PREFIX = re.compile("(?<![א-ת])[ובכלמשה]{1,3}$")
_ENDS_IN_APOSTROPHE = re.compile(r"(?:[sxzßSXZ]|\win|\b(?:[^\W\d]|an|ol|po|mo|di|va|fa|da|hab))$")

_BEFORE_OPENING = f"{SPACES}{PARAGRAPH}\n\t([{{（¿¡"
_AFTER_CLOSING = f"{SPACES}{PARAGRAPH}\n\t)]}}）,;:!?.，。、；：！？،؛؟।"
_NEUTRAL = f"{EMPTY}—–―-…/:：*_"
_DEEPEST = 6


@dataclass(slots=True)
class Quotation:
    sign: str
    paragraph: int
    """Where the paragraph starts in which it opens."""
    start: int | None
    end: int | None = None
    likely_end: int | None = None
    """A mark that may as well be an apostrophe or inches. It closes the quotation if nothing better does."""
    needs_end: bool = False
    """Its first mark is no quotation mark unless it is closed within the paragraph."""
    loose: bool = False
    """It does not both open and close within one paragraph."""
    level: int = 0


def mark(text: str, rules: Conventions) -> tuple[str, bool]:
    """`text` with its apostrophes set and OPENERS and CLOSERS for its quotation marks, and whether all was clear."""
    if not has_any(text, _SIGNS):
        return text, True
    reader = _Reader(f"{PARAGRAPH}{text}{PARAGRAPH}", rules)
    reader.read()
    reader.nest()
    parts: list[str] = []
    cursor = 1
    for at, sign in sorted(reader.changes.items()):
        parts += (reader.text[cursor:at], sign)
        cursor = at + 1
    return "".join(parts) + reader.text[cursor:-1], reader.clear


class _Reader:
    def __init__(self, text: str, rules: Conventions) -> None:
        self.text, self.rules = text, rules
        self.changes: dict[int, str] = {}
        self.clear = True
        """Every mark stands plainly at one end of a word, so that any other style would read the same."""
        self._paragraph = 0
        self._open: list[Quotation] = []
        self._found: list[Quotation] = []

    def read(self) -> None:
        text = self.text
        for run in _RUN.finditer(text):
            start, end = run.span()
            if text[start] == PARAGRAPH:
                if self._open:
                    self._end_paragraph()
                self._paragraph = start
                continue
            before = start - 1
            while text[before] == TAGS:
                before -= 1
            left, right = text[before], text[end]
            for at in range(start, end):
                if text[at] != TAGS:
                    left = self._read_mark(at, left, right)

    def _read_mark(self, at: int, left: str, right: str) -> str:
        """Gives what counts as `left` for a mark straight after this one."""
        sign = self.text[at]
        before_guillemet = sign in "'’" and self.text[at + 1] == "«" and not self._open
        if left.isalnum() and (right.isalnum() or before_guillemet) and self._inside_word(at, left, right):
            self.clear &= self.text[at + 1] == right
            return " "  # what follows an elision starts a word: l'"amour"
        if not self._opens(at, left, right):
            self.clear &= right in _AFTER_CLOSING and (left.isalpha() or left in ",.!?")
            self._close(at, left, right)
            return "." if left in SPACES else left
        self.clear &= right.isalpha() and left in _BEFORE_OPENING and self.text[at + 1] == right
        if sign in "'’‘":
            self._open_single(at, left)
        else:
            self._push(at, needs_end=right in SPACES and sign == '"')
        return left

    def _inside_word(self, at: int, left: str, right: str) -> bool:
        sign = self.text[at]
        if sign in '"”' and _HEBREW.match(left) and _HEBREW.match(right):
            if len(self._word_after(at)) > 1 and _HEBREW_PREFIX.search(self.text, max(0, at - 4), at):
                return False
            self.changes[at] = "״"
            return True
        if sign not in "'’‘" or _NO_WORD_EDGES.match(left) or _NO_WORD_EDGES.match(right):
            return False
        # A turned comma is a letter in some names, and 1'000 is a number.
        if (sign != "‘" or self._word_after(at) == "s") and not (left.isdigit() and right.isdigit()):
            self._apostrophe(at, left)
        return True

    def _opens(self, at: int, left: str, right: str) -> bool:
        sign = self.text[at]
        if sign in "„‚「『」』":
            return sign not in "」』"
        if left == PARAGRAPH or right == PARAGRAPH:
            return right != PARAGRAPH
        starts, ends = left in _BEFORE_OPENING, right in _AFTER_CLOSING
        top = self._open[-1] if self._open and self._open[-1].paragraph == self._paragraph else None
        awaited = top is not None and sign in _CLOSED_BY[top.sign]
        if starts and not ends:
            return not (awaited and sign in "»›" and right in _NEUTRAL)
        if ends and not starts:
            return sign in "«‹" and right in SPACES and left in _NEUTRAL and not awaited
        if starts:  # spaced as in French, or before an ellipsis
            if self.text.startswith(("..", ". ."), at + 1):
                return not awaited
            return not awaited and sign in '"“«‹'
        unspaced = _NO_WORD_EDGES.match(left) or _NO_WORD_EDGES.match(right)
        if sign in "'’" and left.isalnum() and not unspaced:
            return False
        if (left in _NEUTRAL) != (right in _NEUTRAL) and not unspaced:
            return left in _NEUTRAL
        mismatched = top is not None and sign in "\"”'’" and (top.sign in _SINGLE) == (sign in _SINGLE)
        return not awaited and not mismatched

    def _open_single(self, at: int, left: str) -> None:
        sign, word = self.text[at], self._word_after(at)
        elided = word.lower() in self.rules.elisions or _DECADE.fullmatch(word)
        quoted_alone = word != "n" and self.text.startswith(("'", "’"), at + 1 + len(word))
        # Only languages that open with ” also open with ’.
        can_open = sign != "’" or self.rules.marks[2] == "’" or any(outer.sign in "”„" for outer in self._open)
        if not can_open or (elided and sign != "‘" and not (quoted_alone and word[0].isdigit())):
            self._apostrophe(at, left)
            return
        if sign == "'":
            self._apostrophe(at, left)
        if self._open and self._open[-1].likely_end and self._open[-1].sign in _SINGLE:
            self._abandon(self._open.pop())
        self._push(at, needs_end=sign == "’" or (word[:1].islower() and left != PARAGRAPH))

    def _push(self, at: int, *, needs_end: bool) -> None:
        sign = self.text[at]
        if self._open:
            top = self._open[-1]
            # A speech of several paragraphs opens each of them anew.
            anew = top.paragraph != self._paragraph and _FAMILY[top.sign] == _FAMILY[sign]
            if anew or (top.likely_end and _FAMILY[top.sign] == _FAMILY[sign]):
                self._abandon(self._open.pop())
            elif len(self._open) == _DEEPEST:
                self._abandon(self._open.pop(0))
        quotation = Quotation(sign, self._paragraph, at, needs_end=needs_end)
        self._open.append(quotation)
        self._found.append(quotation)

    def _close(self, at: int, left: str, right: str) -> None:
        sign = self.text[at]
        after_word = sign in "'’" and left.isalpha() and not _NO_WORD_EDGES.match(left)
        inches = sign in "\"”'’" and left.isdigit()
        if after_word:
            self._apostrophe(at, left)
        depth = self._opener_of(sign)
        if after_word or inches:
            if depth is None or depth < len(self._open) - 1:
                return
            if not self._surely_closes(self._open[depth], at, left, right):
                return
        if depth is not None:
            while len(self._open) > depth + 1:
                self._abandon(self._open.pop())
            quotation = self._open.pop()
            quotation.end, quotation.loose = at, quotation.paragraph != self._paragraph
            return
        # Between spaces it may be a ditto mark or an arrow, unless a sentence has just ended.
        if left not in f" {PARAGRAPH}" or (sign in "»›" and self.text[at - 2] in ".!?…"):
            self._found.append(Quotation(sign, self._paragraph, None, at, loose=True))

    def _opener_of(self, sign: str) -> int | None:
        depths = range(len(self._open) - 1, -1, -1)
        if self._open and sign in _CLOSED_BY[self._open[-1].sign]:
            return depths[0]
        fitting = [depth for depth in depths if (self._open[depth].sign in _SINGLE) == (sign in _SINGLE)]
        return next((depth for depth in fitting if sign in _CLOSED_BY[self._open[depth].sign]), [*fitting, None][0])

    def _surely_closes(self, quotation: Quotation, at: int, left: str, right: str) -> bool:
        """For a mark after a word or a number. One that only may close is remembered."""
        if quotation.paragraph != self._paragraph:
            return right == PARAGRAPH and left.isalpha()
        own_pair = self.text[at] != "’" or quotation.sign in "'‘’"
        if left.isalpha() and own_pair and not _ENDS_IN_APOSTROPHE.search(self.text, max(0, at - 3), at):
            return True
        if quotation.likely_end is None:
            quotation.likely_end = at
        elif right not in SPACES and self.text.find(" ", quotation.start, quotation.likely_end) >= 0:
            return True
        return False

    def _end_paragraph(self) -> None:
        for quotation in self._open:
            self._abandon(quotation)
        self._open = [quotation for quotation in self._open if quotation.end is None and not quotation.needs_end]

    def _abandon(self, quotation: Quotation) -> None:
        end = quotation.likely_end
        if end and quotation.start == quotation.paragraph + 1 and self.text[end + 1] == " ":
            words = self.text[quotation.start : end].split()
            if len(words) > 1 and words[-1].islower():  # ‘The boys’ room was empty.
                end = None
        quotation.end, quotation.likely_end, quotation.loose = end, None, end is None

    def _apostrophe(self, at: int, left: str) -> None:
        if _HEBREW.match(left):
            self.changes[at] = "׳"
        elif self.rules.known and self.text[at] != "’" and not self._is_prime(at):
            self.changes[at] = "’"

    def _is_prime(self, at: int) -> bool:
        text = self.text
        alone = text[at - 1].isalpha() and not text[at - 2].isalpha() and not text[at + 1].isalpha()
        return alone and text[at + 1] not in f"{_SIGNS}{TAGS}{EMPTY}" and text[at - 1].lower() not in "deilnot"

    def _word_after(self, at: int) -> str:
        found = _WORD.match(self.text, at + 1)
        return found[1] if found else ""

    def nest(self) -> None:
        spans = []
        for quotation in self._found:
            self.clear &= not quotation.loose and quotation.sign not in "'‘’‚"
            if quotation.end is None and quotation.needs_end:
                continue
            spans.append((quotation.start or quotation.paragraph, -(quotation.end or len(self.text)), quotation))
        spans.sort(key=lambda span: span[:2])
        around: list[Quotation] = []
        for start, _, quotation in spans:
            while around and (around[-1].end < start if around[-1].end else around[-1].paragraph < quotation.paragraph):
                around.pop()
            if around:
                # The same marks again, in a quotation that lacks one of its own, are more likely a slip than nested.
                outer = around[-1]
                quotation.level = outer.level + (not outer.loose or _FAMILY[outer.sign] != _FAMILY[quotation.sign])
            elif quotation.sign in "『』" and self.rules.full_width:
                continue  # the title of a work
            around.append(quotation)
            if quotation.start:
                self.changes[quotation.start] = OPENERS[quotation.level % 2]
            if quotation.end:
                self.changes[quotation.end] = CLOSERS[quotation.level % 2]
