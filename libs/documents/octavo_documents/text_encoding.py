"""Bytes to text, in whichever encoding they were saved."""

import codecs
import re
import unicodedata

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


def decode(data: bytes, declared: str | None = None) -> str:
    """Never fails: bytes that fit no encoding become U+FFFD. `declared` is what the file says of itself."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace").lstrip("\ufeff")
    if wide := _unmarked_utf16(data[:_SAMPLE_BYTES]):
        return data.decode(wide, "replace")
    if b"\x1b$B" in data and data.isascii():
        return data.decode("iso2022_jp", "replace")
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    if not broken:
        return text
    if len(text) - len(text.encode("ascii", "ignore")) > 5 * broken:
        return text  # UTF-8 with a few stray bytes
    try:
        name = codecs.lookup(declared or "utf-8").name
        if not name.startswith("utf"):
            return data.decode(_SUPERSETS.get(name, name))
    except (LookupError, ValueError):
        pass
    return data.decode(_guess(data), "replace")


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 40 and min(even, odd) < max(even, odd) / 4 and len(sample) % 2 == 0:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _guess(data: bytes) -> str:
    """charset-normalizer comes last, since in a short text it mistakes French, Polish and EUC-JP for others."""
    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 100) if first else 0
    sample = data[start : start + _SAMPLE_BYTES]
    for encoding in ("gb18030", "cp932"):
        if _WESTERN.fullmatch(
            codecs.getincrementaldecoder(encoding)("replace").decode(sample, len(sample) < _SAMPLE_BYTES)
        ):
            return encoding
    high = sum(byte > 127 for byte in sample) or 1
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\xfc]){3,}", sample))) / high
    if in_runs > 0.3:
        scores = {}
        for encoding, common in _COMMON.items():
            text = sample.decode(encoding, "replace")
            if text.count("\ufffd") <= 1 + high / 200:
                scores[encoding] = 3 * len(re.findall(common, text)) / (high / 2)
        for encoding, letters in _SINGLE_BYTE.items():
            scores[encoding] = sum(map(sample.decode(encoding, "replace").count, letters)) / high
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] > 0.3 else _ask_library(sample)
    return max(_ALPHABETS, key=lambda encoding: _fit(sample.decode(encoding, "replace"), _ALPHABETS[encoding]))


def _fit(text: str, alphabets: tuple[str, ...]) -> int:
    beyond = [character for character in text.lower() if character > "\x7f"]
    punctuation = sum(unicodedata.category(character) in ("Pi", "Pf", "Pd", "Sc", "Zs") for character in beyond)
    punctuation += sum(map(text.count, "…„°©§½•"))
    return punctuation + max(sum(character in alphabet for character in beyond) for alphabet in alphabets)


def _ask_library(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(sample.rpartition(b"\n")[0] or sample).best()
    return best.encoding if best else "cp1252"
