"""Bytes to text, in whichever encoding they were saved."""

import codecs
import encodings
import pkgutil
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_RIVAL_SHARE = 0.9
_WESTERN = re.compile("[\x00-\x7f\xa0-\u017f\u2010-\u2026\u20ac\u2122\ufeff]*")
_known: ContextVar[set[tuple[str, ...]] | None] = ContextVar("known", default=None)


class Encoding(NamedTuple):
    name: str
    doubtful: bool = False
    """Some bytes do not fit it, or another encoding fits nearly as well and gives other letters."""


def decode(data: bytes) -> str:
    """Never fails: bytes that fit no encoding become U+FFFD."""
    return data.decode(detect(data).name, "replace").lstrip("\ufeff")


def named(name: str) -> str | None:
    """Python's name for a character encoding, if this is one."""
    try:
        b"0000".decode(name, "replace")
        found = codecs.lookup(name).name
    except (LookupError, ValueError):
        return None
    return None if "escape" in found or found in ("punycode", "utf-7", "charmap") else found


def detect(data: bytes) -> Encoding:
    """UTF-8 if it can be, and else chardet's guess, which heeds a byte order mark and what markup declares."""
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    # For the sake of one stray byte, chardet would misread every other letter. NUL and ESC $ mean UTF-16 and ISO 2022.
    mostly_utf8 = not broken or len(text) - len(text.encode("ascii", "ignore")) > 5 * broken
    if mostly_utf8 and b"\0" not in data and b"\x1b$" not in data:
        return Encoding("utf-8", doubtful=bool(broken))
    if known := _known.get():
        names = [_guess(data).name, *filter(None, (named(it.name) for it in pkgutil.iter_modules(encodings.__path__)))]
        return Encoding(max(names, key=lambda name: len(known & _trigrams(data.decode(name, "replace")))))
    return _guess(data)


@contextmanager
def known_to_say(text: str) -> Iterator[None]:
    """Within this, a file has the encoding that gives most of `text`, whatever would be guessed today."""
    token = _known.set(_trigrams(text))
    try:
        yield
    finally:
        _known.reset(token)


def _trigrams(text: str) -> set[tuple[str, ...]]:
    text = unicodedata.normalize("NFC", text)
    return set(zip(text, text[1:], text[2:], strict=False))


def _guess(data: bytes) -> Encoding:
    import chardet  # slow to load, and most books are in UTF-8

    # chardet expects Chinese or Japanese in these, but English books are saved in them too.
    for name in ("gb18030", "cp932"):
        if b"\0" not in data and not data.isascii() and _WESTERN.fullmatch(data.decode(name, "replace")):
            return Encoding(name)
    best, *others = chardet.detect_all(
        data,
        max_bytes=len(data),
        ignore_threshold=True,
        prefer_superset=True,
        compat_names=False,
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME & ~chardet.EncodingEra.LEGACY_REGIONAL,
    )
    name = named(best["encoding"] or "") or "utf-8"
    text = data.decode(name, "replace")
    rivals = (it["encoding"] or name for it in others if it["confidence"] >= _RIVAL_SHARE * best["confidence"])
    return Encoding(name, "\ufffd" in text or any(data.decode(rival, "replace") != text for rival in rivals))
