"""Dashes, ellipses, a script's own signs, and the spaces around them all."""

import re
from collections.abc import Callable

from octavo_translation.typography.conventions import Conventions
from octavo_translation.typography.masking import (
    CLOSERS,
    EMPTY,
    OPENERS,
    PARAGRAPH,
    SPACES,
    TAGS,
    UNSPACED,
    VERBATIM,
)

Setting = tuple[str | None, str, str | None]
"""The space before a sign, the sign, and the space after it. None leaves that side as it is."""

_GAP = SPACES + TAGS
_QUOTES = OPENERS + CLOSERS
_ENDS_WORD = f"{CLOSERS}{EMPTY}{VERBATIM})]’…%°"
_ENDS_CLAUSE = f"{CLOSERS}{PARAGRAPH},.;:!?)]"
_UNSPACED = re.compile(f"[{UNSPACED}，。、；：！？（）《》]")
_OWN_LETTER = re.compile(f"[{UNSPACED}）》\u0370-\u03ff\u1f00-\u1fff\u0620-\u065f\u066e-\u06d3]")

_DOTS = re.compile(r"\.(?<![.\d]\.)(?<!\. \.)(?:\.\.| \. \.)(?! ?\.)|\.(?<=\d\.)\.\.(?! ?[.\d])")
_FULL_WIDTH_DOTS = re.compile(r"…(?<!……)(?!…)")
_BRACKETS = re.compile(f" ?\\((?=[^()]{{0,200}}[{UNSPACED}])([^(){PARAGRAPH}]{{1,200}})\\) ?")
_ASCII_SIGNS = re.compile("[,.:;!?]+")
_DASHES = "-—–―"
# One search finds all three kinds of sign. In most languages, only those that have a space beside them need a look.
_DASH = f"(?<=[{_DASHES}])(?:(?<![^ ]-)|-)[{_DASHES}]*"
_ALL_SIGNS = re.compile(f"[{_DASHES},:;!?{_QUOTES}](?:{_DASH}|(?<=[{_GAP}],)|(?<=[:;!?])[:;!?]*|(?<=[{_QUOTES}]))")
_SPACED_SIGNS = re.compile(
    f"[{_DASHES},:;!?{_QUOTES}](?:(?<=[{_GAP}][,:;!?])[:;!?]*|{_DASH}|(?<=[{OPENERS}])(?=[{_GAP}])|(?<=[{_GAP}][{CLOSERS}]))"
)


def typeset(text: str, rules: Conventions) -> str:
    """`text` is masked, and its quotations are marked."""
    text = f"{PARAGRAPH}{text}{PARAGRAPH}"
    if rules.known and (".." in text or ". ." in text):
        text = _DOTS.sub("…", text)
    if rules.full_width:
        text = _BRACKETS.sub(r"（\1）", _FULL_WIDTH_DOTS.sub("……", text))
    if rules.own_signs:
        text = _respace(text, _ASCII_SIGNS, _own_sign, rules)
    text = _respace(text, _ALL_SIGNS if rules.spaces_before or rules.full_width else _SPACED_SIGNS, _any_sign, rules)
    for place, sign in zip(_QUOTES, rules.marks[::2] + rules.marks[1::2], strict=True):
        text = text.replace(place, sign)
    return text[1:-1]


class _Place:
    """A sign with the spaces and tags on either side of it, and the characters beyond those."""

    __slots__ = ("after", "before", "end", "left", "right", "sign", "start", "text")

    def __init__(self, found: re.Match[str]) -> None:
        text, (start, end) = found.string, found.span()
        while text[start - 1] in _GAP:
            start -= 1
        while text[end] in _GAP:
            end += 1
        self.text, self.start, self.end, self.sign = text, start, end, found[0]
        self.before, self.after = text[start : found.start()], text[found.end() : end]
        self.left, self.right = text[start - 1], text[end]

    @property
    def spaced(self) -> tuple[bool, bool]:
        return bool(self.before.strip(TAGS)), bool(self.after.strip(TAGS))


def _respace(
    text: str, signs: re.Pattern[str], rule: Callable[[_Place, Conventions], Setting | None], rules: Conventions
) -> str:
    parts: list[str] = []
    cursor = 0
    for found in signs.finditer(text):
        place = _Place(found)
        if (setting := rule(place, rules)) is None:
            continue
        before, sign, after = setting
        # Two signs in a row share the gap between them.
        gap = parts.pop() if place.start < cursor else place.before
        parts += (text[cursor : place.start], _gap(gap, before), sign, _gap(place.after, after))
        cursor = place.end
    return "".join(parts) + text[cursor:]


def _gap(old: str, space: str | None) -> str:
    """The tags all stay, and the space keeps its place among them."""
    if space is None or TAGS not in old:
        return old if space is None else space
    rest = old.lstrip(TAGS)
    return old[: len(old) - len(rest)] + space + TAGS * rest.count(TAGS)


def _any_sign(place: _Place, rules: Conventions) -> Setting | None:
    if place.sign[0] in _QUOTES:
        return _quote(place, rules)
    if place.sign[0] in _DASHES:
        return _dash(place, rules) if rules.dash or rules.full_width else None
    return _sign(place, rules) if rules.known else None


def _dash(place: _Place, rules: Conventions) -> Setting | None:
    sign, left, right = place.sign, place.left, place.right
    before, after = place.spaced
    if (
        sign not in ("—", "–", "―", "-", "--")
        or (left.isdigit() and right.isdigit())
        or right in _DASHES
        or left in _DASHES
    ):
        return None
    if sign == "-" and not (before and after and left not in PARAGRAPH + EMPTY and not _is_formula(place)):
        return None
    if sign == "--" and before and not after and right.isalpha():
        return None  # an option of a command
    if sign == "–" and left != PARAGRAPH and not (before and (after or right in _ENDS_CLAUSE)):
        return None  # a range, or a minus
    if rules.full_width:
        return ("", "——", "") if sign != "―" and (sign == "--" or before) and _UNSPACED.search(left + right) else None
    dash = rules.dash.strip(SPACES)
    space_before, _, space_after = rules.dash.partition(dash)
    if rules.language in ("es", "ca", "gl"):  # the dash touches the aside, and which side that is on is not known
        return None, dash, "" if left == PARAGRAPH else None
    if left in PARAGRAPH + OPENERS + EMPTY:
        return None, dash, space_after if left == PARAGRAPH and right.isalpha() and space_after else None
    if left.isalpha() and not place.text[place.start - 2].isalpha() and not before and (after or not right.isalpha()):
        return None  # a name cut short, Mr. B—, or i--
    return space_before, dash, None if right in _ENDS_CLAUSE + EMPTY else space_after


def _is_formula(place: _Place) -> bool:
    ends_term = place.left.isdigit() or not place.text[place.start - 2].isalpha()
    starts_term = place.right.isdigit() or not place.text[place.end + 1 : place.end + 2].isalpha()
    return place.left.isalnum() and place.right.isalnum() and ends_term and starts_term


def _own_sign(place: _Place, rules: Conventions) -> Setting | None:
    at = place.start - 1
    while place.text[at] in CLOSERS + TAGS + "…":
        at -= 1
    if not _OWN_LETTER.match(place.text[at]) and not (rules.full_width and _is_mid_sentence(place)):
        return None
    if "." in place.sign and (
        len(place.sign) > 1 or (place.right.isascii() and place.right.isalnum() and not place.after)
    ):
        return None  # a file's name
    sign = "".join(rules.own_signs.get(character, character) for character in place.sign)
    return ("", sign, "") if rules.full_width else (None, sign, None) if sign == place.sign else ("", sign, None)


def _is_mid_sentence(place: _Place) -> bool:
    """After a Latin name or a number, and before more Chinese or Japanese."""
    return "." not in place.sign and place.left.isalnum() and bool(_UNSPACED.match(place.right))


def _sign(place: _Place, rules: Conventions) -> Setting | None:
    left, first = place.left, place.sign[0]
    following = f"{PARAGRAPH}{EMPTY}{CLOSERS}" if first in ":;" else f"{_ENDS_CLAUSE}{EMPTY}…"
    ends = place.spaced[1] or place.right in following or place.text.startswith(("—", "–", "―", "--"), place.end)
    if not ends or not (left.isalnum() or left in _ENDS_WORD or left == ".") or place.sign == "::":
        return None
    if first == ":" and left.isdigit() and place.right.isdigit():
        return None  # a ratio or a score
    return rules.spaces_before.get(first, ""), place.sign, None


def _quote(place: _Place, rules: Conventions) -> Setting:
    opens = place.sign in OPENERS
    level = (OPENERS if opens else CLOSERS).index(place.sign)
    inside = rules.inside_guillemets if rules.marks[2 * level] in "«‹" else ""
    outside = "" if rules.full_width and _UNSPACED.match(place.left if opens else place.right) else None
    return (outside, place.sign, inside) if opens else (inside, place.sign, outside)
