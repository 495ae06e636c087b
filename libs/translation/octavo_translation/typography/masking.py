"""Puts a control character, which no book holds, in place of each thing that typography must not touch."""

import re
from collections.abc import Iterable

PARAGRAPH = "\x00"
TAGS = "\x01"
"""An opening or closing tag. The text reads on through it."""
EMPTY = "\x02"
"""An empty tag: marked code, a formula, a note reference or a line break. Which of them is not known."""
VERBATIM = "\x03"
"""Part of an address, a measurement or unmarked code. It counts as a word."""
OPENERS, CLOSERS = "\x10\x11", "\x12\x13"
"""The outer and the inner quotation marks, once they are known to be such."""
_ENTITIES = {"&amp;": "\x04", "&lt;": "\x05", "&gt;": "\x06"}
RESERVED = "".join((PARAGRAPH, TAGS, EMPTY, VERBATIM, *_ENTITIES.values(), OPENERS, CLOSERS))

SPACES = " \u00a0\u202f\u2009\u200a"
UNSPACED = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
"""Chinese and Japanese letters, as the inside of a character class."""

_TAG = re.compile(r"(</?m\d+/?>)")
_ADDRESS = r"[!#-~\x04]{0,2000}[A-Za-z\d/=]"
# Every branch starts with a literal, which lets the search skip ordinary text. Every repeat has a bound.
_VERBATIM = re.compile(
    "("
    rf"://{_ADDRESS}|\.(?<=www\.){_ADDRESS}"
    r"|`[^`\x00]{1,200}(?<! )`(?!\w)"
    r"|\((?<=[A-Za-z_]\()[ -'*-~]{0,200}\)|\[(?<=[A-Za-z_]\[)[ -Z^-~]{0,200}\]|\{[ -z]{0,200}\}"
    r"""|= ?"[^"\x00]{0,200}"|= ?'[^'\x00]{0,200}'"""
    r"""|'(?<=\d') ?\d[\d.,½¼¾]{0,5}(?:"|'')|’(?<=\d’) ?\d[\d.,½¼¾]{0,5}”"""
    r"|'(?<=\b[A-Z]')(?:[A-Z]'){1,8}(?!\w)|'(?<=[ (][a-z\d]')'"
    ")"
)
_IN_VERBATIM = *"/`([{='’", "www."
"""Every match of `_VERBATIM` holds one of these, so a new branch needs its sign here."""
_TAG_PLACE, _VERBATIM_PLACE = re.compile(f"[{TAGS}{EMPTY}]"), re.compile(VERBATIM)


def has_any(text: str, signs: Iterable[str]) -> bool:
    """Ask before a pattern reads a page: looking for one character is over a hundred times as quick."""
    return any(map(text.__contains__, signs))


class Masked:
    def __init__(self, page: str) -> None:
        parts = _TAG.split(page)
        self._tags = parts[1::2]
        parts[1::2] = [EMPTY if tag[-2] == "/" else TAGS for tag in self._tags]
        text = "".join(parts)
        for entity, sign in _ENTITIES.items():
            text = text.replace(entity, sign)
        parts = _VERBATIM.split(text) if has_any(text, _IN_VERBATIM) else [text]
        self._verbatim = parts[1::2]
        self.text = VERBATIM.join(parts[::2])

    def restore(self, text: str) -> str:
        text = _filled(_VERBATIM_PLACE, text, self._verbatim)
        for entity, sign in _ENTITIES.items():
            text = text.replace(sign, entity)
        return _filled(_TAG_PLACE, text, self._tags)


def _filled(place: re.Pattern[str], text: str, pieces: list[str]) -> str:
    waiting = iter(pieces)
    return place.sub(lambda _: next(waiting), text) if pieces else text
