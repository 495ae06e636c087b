"""Bytes to text, in whichever encoding they were saved."""

import codecs
import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_SAMPLE_BYTES = 2**16
# What files say they are in, and the superset that the programs which say so really write.
_SUPERSETS = {"ascii": "cp1252", "iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030"}
# Text in the right encoding is full of its language's commonest characters, and in a wrong one it is not.
_COMMON = {
    "cp932": "[\u3041-\u30ff、。]",
    "euc_jp": "[\u3041-\u30ff、。]",
    "gb18030": "[的一是不了在人有我他这這个個们們中来來上大为為和国國地到以说說时時要就出也你她子之，。]",
    "cp950": "[的一是不了在人有我他這個們中來上大為和國地到以說時要就出也你她子之，。]",
    "cp949": "[이다는의에을를가하고지한로은서기사도그리나있었]",
}
# Western text that was saved in an Eastern encoding. In any other, its bytes would read as stray ideographs.
_WESTERN = re.compile("[\x00-\x7f\xa0-\u017f\u2010-\u2026\u20ac\u2122]*")
_SINGLE_BYTE = {
    "cp1251": "оеаинтсрвл",
    "koi8_r": "оеаинтсрвл",
    "cp866": "оеаинтсрвл",
    "cp1253": "αοιετνσηάίόέυρς",
    "cp1255": "יוהאלמרתבש",
    "cp1256": "اليمونرتبه",
}
# The letters beyond ASCII that go together in one language.
_ALPHABETS = {
    "cp1252": ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü¿¡", "áàâãçéêíóôõú", "àèéìòù", "åäöæøé", "áðéíóúýþæö"),
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "iso8859_2": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž"),
    "cp1254": ("çğıöşüâî",),
    "mac_roman": ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü¿¡"),
}
_MORE_SINGLE_BYTE = {
    "iso8859_5": "оеаинтсрвл",
    "mac_cyrillic": "оеаинтсрвл",
    "koi8_u": "оеаинтсрвлі",
    "iso8859_6": "اليمونرتبه",
    "cp874": "านรอกเงม่้ยัวด",
}
_SIGN_IN_WORD = re.compile("[a-z][½©§°•¢£¥¤][a-z]")
_WESTERN_ALPHABETS, _CENTRAL_ALPHABETS = _ALPHABETS["cp1252"], _ALPHABETS["cp1250"]
_BALTIC_ALPHABETS = ("ąčęėįšųūž", "āčēģīķļņšūž", "äöõüšž")
_MORE_ALPHABETS = {
    "cp1257": _BALTIC_ALPHABETS,
    "iso8859_2": _CENTRAL_ALPHABETS,
    "iso8859_15": _WESTERN_ALPHABETS,
    "iso8859_4": _BALTIC_ALPHABETS,
    "cp1258": ("àáâăđèéêíóôơùúư\u0300\u0301\u0303\u0309\u0323",),
    "cp850": _WESTERN_ALPHABETS,
    "cp852": _CENTRAL_ALPHABETS,
    "mac_latin2": _CENTRAL_ALPHABETS,
    "iso8859_3": ("ĉĝĥĵŝŭ", "ċġħżàèìòù"),
}


class Encoding(NamedTuple):
    name: str
    doubtful: bool = False
    """It is a guess, and either fits badly or has a rival."""


def decode(data: bytes, declared: str | None = None) -> str:
    """Never fails: bytes that fit no encoding become U+FFFD. `declared` is what the file says of itself."""
    return data.decode(detect(data, declared).name, "replace").lstrip("\ufeff")


def named(name: str) -> str | None:
    """Python's name for a character encoding, if this is one."""
    try:
        b"0000".decode(name, "replace")
        found = codecs.lookup(name).name
    except (LookupError, ValueError):
        return None
    return None if "escape" in found or found in ("punycode", "utf-7", "charmap") else found


def detect(data: bytes, declared: str | None = None, *, rare: bool = False) -> Encoding:
    """With `rare`, it also tries the encodings that the first version of the readers did not."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return Encoding(encoding)
    if wide := _unmarked_utf16(data[:_SAMPLE_BYTES]):
        return Encoding(wide)
    if b"\x1b$B" in data and data.isascii():
        return Encoding("iso2022_jp")
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    if not broken or len(text) - len(text.encode("ascii", "ignore")) > 5 * broken:
        return Encoding("utf-8", doubtful=bool(broken))  # perhaps with a few stray bytes
    with suppress(LookupError, ValueError):
        name = codecs.lookup(declared or "utf-8").name
        if not name.startswith("utf"):
            data.decode(name := _SUPERSETS.get(name, name))
            return Encoding(name)
    return _guess(data, rare)


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 40 and min(even, odd) < max(even, odd) / 4 and len(sample) % 2 == 0:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _guess(data: bytes, rare: bool) -> Encoding:
    """charset-normalizer comes last, since in a short text it mistakes French, Polish and EUC-JP for others."""
    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 100) if first else 0
    sample = data[start : start + _SAMPLE_BYTES]
    for encoding in ("gb18030", "cp932"):
        if _WESTERN.fullmatch(
            codecs.getincrementaldecoder(encoding)("replace").decode(sample, len(sample) < _SAMPLE_BYTES)
        ):
            return Encoding(encoding)
    high = sum(byte > 127 for byte in sample) or 1
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\xfc]){3,}", sample))) / high
    if in_runs > 0.3:
        scores = {}
        for encoding, common in _COMMON.items():
            text = sample.decode(encoding, "replace")
            if text.count("\ufffd") <= 1 + high / 200:
                scores[encoding] = 3 * len(re.findall(common, text)) / (high / 2)
        for encoding, letters in (_SINGLE_BYTE | _MORE_SINGLE_BYTE if rare else _SINGLE_BYTE).items():
            scores[encoding] = sum(map(sample.decode(encoding, "replace").count, letters)) / high
        if max(scores.values()) > 0.3:
            return _best(sample, scores, enough=0.45)
        if not rare:
            return Encoding(_ask_library(sample), doubtful=True)
    alphabets = _ALPHABETS | _MORE_ALPHABETS if rare else _ALPHABETS
    fits = {name: _fit(sample.decode(name, "replace"), letters) / high for name, letters in alphabets.items()}
    for name in fits if rare else ():
        fits[name] -= len(_SIGN_IN_WORD.findall(sample.decode(name, "replace"))) / high
    if in_runs > 0.3 and max(fits.values()) < 0.9:
        return Encoding(_ask_library(sample), doubtful=True)
    return _best(sample, fits, enough=0.9)


def _best(sample: bytes, scores: dict[str, float], enough: float) -> Encoding:
    best = max(scores, key=scores.__getitem__)
    texts = {sample.decode(name, "replace") for name, score in scores.items() if score >= 0.98 * scores[best]}
    return Encoding(best, doubtful=scores[best] < enough or len(texts) > 1)


def _fit(text: str, alphabets: tuple[str, ...]) -> int:
    beyond = [character for character in text.lower() if character > "\x7f"]
    punctuation = sum(unicodedata.category(character) in ("Pi", "Pf", "Pd", "Sc", "Zs") for character in beyond)
    punctuation += sum(map(text.count, "…„°©§½•"))
    return punctuation + max(sum(character in alphabet for character in beyond) for alphabet in alphabets)


def _ask_library(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(sample.rpartition(b"\n")[0] or sample).best()
    return best.encoding if best else "cp1252"
