"""The colour of a piece of text, and what kind of type its font is."""

import ctypes
import re

import pypdfium2.raw as raw

_FAMILIES = {
    "math": r"^(?:cm|lm|r?tx|r?px|mt|ntx|newtx|newpx)b?(?:mi|sy|ex)(?!l)|^ms[ab]m|^eu[fsre][mbx]|^rsfs|math|mt-?extra"
    r"|^symbol(?:mt)?$|stmary|wasy|esint",
    "mono": r"mono(?!type)|courier|consol|menlo|typewriter|nimbusmon|(?:cm|sf|ec)\w?tt\d|txtt|inconsolata|sourcecode",
    "sans": r"sans|arial|helvet|calibri|carlito|verdana|tahoma|segoe|myriad|frutiger|univers|futura|gothic|grotes|hei\b"
    r"|hei[st]|meiryo|malgun|(?:cm|sf|ec)s[six]|optima|biolinum",
    "serif": r"serif|times|roman|georgia|garamond|minion|cambria|palatino|baskerville|caslon|^(?:cm|sf|ec)\w+\d|mincho",
}
_STEM_HEIGHT, _BOLD_STEM = 0.22, 0.108
"""In ems."""
# The corners of these letters in a face without serifs.
_CORNERS = {"l": 4, "I": 4, "L": 6, "T": 8, "F": 10, "E": 12, "H": 12, "k": 13, "v": 9, "x": 12, "N": 14, "z": 10}


def family(name: str, font: ctypes.c_void_p) -> str:
    """Serif, sans, mono or math. A PDF's own flags for these are often wrong, and publishers scramble their fonts' names."""
    name = name.rpartition("+")[2]
    if named := next((family for family, pattern in _FAMILIES.items() if re.search(pattern, name, re.I)), None):
        return named
    missing = _segments(font, "\uffff")
    counts = [(_segments(font, letter), corners) for letter, corners in _CORNERS.items()]
    plain = [found <= 1.5 * corners + 2 for found, corners in counts if found > 0 and found != missing]
    return "sans" if sum(plain) > len(plain) / 2 else "serif"


def _segments(font: ctypes.c_void_p, letter: str) -> int:
    return int(raw.FPDFGlyphPath_CountGlyphSegments(raw.FPDFFont_GetGlyphPath(font, ord(letter), 1)))


def is_heavy(font: ctypes.c_void_p) -> bool:
    """By the stems of its letters, for a font whose name does not say that it is bold."""
    missing = _segments(font, "\uffff")
    for letter in (letter for letter in "nilrhmIEHTLPR" if _segments(font, letter) not in (missing, 0, -1)):
        outline, x, y = raw.FPDFFont_GetGlyphPath(font, ord(letter), 1), ctypes.c_float(), ctypes.c_float()
        crossings, last = [], (0.0, 0.0)
        for index in range(raw.FPDFGlyphPath_CountGlyphSegments(outline)):
            raw.FPDFPathSegment_GetPoint(segment := raw.FPDFGlyphPath_GetGlyphPathSegment(outline, index), x, y)
            drawn = raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_MOVETO
            if drawn and (last[1] < _STEM_HEIGHT) != (y.value < _STEM_HEIGHT):
                crossings.append(last[0] + (x.value - last[0]) * (_STEM_HEIGHT - last[1]) / (y.value - last[1]))
            last = x.value, y.value
        if len(crossings) > 1:
            left, right, *_ = sorted(crossings)
            return right - left > _BOLD_STEM * (1.12 if letter.isupper() else 1)
    return False


def colour(drawn: ctypes.c_void_p) -> str:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    raw.FPDFPageObj_GetFillColor(drawn, red, green, blue, alpha)
    return f"#{red.value:02x}{green.value:02x}{blue.value:02x}"
