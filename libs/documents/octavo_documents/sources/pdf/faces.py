"""The colour of a piece of text, and what kind of type its font is."""

import ctypes
import re

import pypdfium2.raw as raw

_FAMILIES = {
    "mono": r"mono(?!type)|courier|consol|menlo|typewriter|nimbusmon|(?:cm|sf|ec)\w?tt\d|txtt|inconsolata|sourcecode",
    "sans": r"sans|arial|helvet|calibri|carlito|verdana|tahoma|segoe|myriad|frutiger|univers|futura|gothic|grotes|hei\b"
    r"|hei[st]|meiryo|malgun|(?:cm|sf|ec)s[six]|optima|biolinum",
    "serif": r"serif|times|roman|georgia|garamond|minion|cambria|palatino|baskerville|caslon|^(?:cm|sf|ec)\w+\d|mincho",
}
# The corners of these letters in a face without serifs.
_CORNERS = {"l": 4, "I": 4, "L": 6, "T": 8, "F": 10, "E": 12, "H": 12, "k": 13, "v": 9, "x": 12, "N": 14, "z": 10}


def family(name: str, font: ctypes.c_void_p) -> str:
    """Serif, sans or mono. A PDF's own flags for these are often wrong, and publishers scramble their fonts' names."""
    name = name.rpartition("+")[2]
    if named := next((family for family, pattern in _FAMILIES.items() if re.search(pattern, name, re.I)), None):
        return named
    missing = _segments(font, "\uffff")
    counts = [(_segments(font, letter), corners) for letter, corners in _CORNERS.items()]
    plain = [found <= 1.5 * corners + 2 for found, corners in counts if found > 0 and found != missing]
    return "sans" if sum(plain) > len(plain) / 2 else "serif"


def _segments(font: ctypes.c_void_p, letter: str) -> int:
    return int(raw.FPDFGlyphPath_CountGlyphSegments(raw.FPDFFont_GetGlyphPath(font, ord(letter), 1)))


def colour(drawn: ctypes.c_void_p) -> str:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    raw.FPDFPageObj_GetFillColor(drawn, red, green, blue, alpha)
    return f"#{red.value:02x}{green.value:02x}{blue.value:02x}"
