"""How far each glyph of a PDF's font moves the pen."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import count
from struct import unpack_from

import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw

_LAST_CODE = 0xFFFF
_UNICODE = re.compile(r"/Uni\w+-(?:UCS2|UTF16)(?:-HW)?-H")
_BLANK = re.compile(rb"(?:^|(?<=char)|(?<=range))\s*<([\da-f]+)>\s*(?:<[\da-f]+>\s*)?<00(?:20|a0|09)>", re.I | re.M)


class Widths:
    def __init__(self, font: pikepdf.Object, copy: bytes) -> None:
        self.font, self.copy = font, copy
        """In the source, and in the output."""
        self.code_bytes = 2 if font.get("/Subtype") == "/Type0" else 1
        self.known = True
        """False for the few encodings that are not decoded here. Their strings are kept or erased whole."""
        self.ems: dict[int, float] = defaultdict(lambda: 0.5)
        self.blanks = {32} if self.code_bytes == 1 else set()
        """The codes of its spaces."""
        try:
            if isinstance(characters := font.get("/ToUnicode"), pikepdf.Stream):
                self.blanks = {int(code, 16) for code in _BLANK.findall(characters.read_bytes())}
            self.ems = self._composite() if self.code_bytes == 2 else self._simple()
        except (AttributeError, KeyError, IndexError, TypeError, ValueError, StopIteration, pikepdf.PdfError):
            self.known = False

    def codes(self, string: bytes) -> Sequence[int]:
        return string if self.code_bytes == 1 else unpack_from(f">{len(string) // 2}H", string)

    def is_blank(self, string: bytes) -> bool:
        return self.blanks.issuperset(self.codes(string))

    def _simple(self) -> dict[int, float]:
        font = self.font
        if "/Widths" not in font:
            return _standard(str(font.get("/BaseFont", "")))
        unit = float(font.FontMatrix[0]) if font.get("/Subtype") == "/Type3" else 0.001
        missing = float(font.FontDescriptor.get("/MissingWidth", 0)) * unit if "/FontDescriptor" in font else 0
        listed = (float(width) * unit for width in font.Widths.as_list())
        return defaultdict(lambda: missing, zip(count(int(font.get("/FirstChar", 0))), listed))

    def _composite(self) -> dict[int, float]:
        glyphs = self.font.DescendantFonts[0]
        usual = float(glyphs.get("/DW", 1000)) / 1000
        ems: dict[int, float] = defaultdict(lambda: usual)
        if _UNICODE.fullmatch(str(self.font.get("/Encoding"))):  # its widths are by glyph, and these codes are not
            return defaultdict(lambda: usual, dict.fromkeys(range(0x7F), 0.5))
        self.known = self.font.get("/Encoding") == "/Identity-H"
        entries = iter(glyphs.W.as_list() if self.known and "/W" in glyphs else ())
        for first in entries:
            if isinstance(second := next(entries), pikepdf.Array):
                ems.update(zip(count(int(first)), (float(width) / 1000 for width in second.as_list())))
            else:
                codes = range(max(0, int(first)), min(int(second), _LAST_CODE) + 1)
                ems.update(dict.fromkeys(codes, float(next(entries)) / 1000))
        return ems


@cache
def _standard(name: str) -> dict[int, float]:
    """A PDF need not state the widths of the fonts that every viewer has."""
    family = "Times" if "Times" in name else "Courier" if "Courier" in name else "Helvetica"
    slant = ("Italic" if family == "Times" else "Oblique") * bool(re.search("Italic|Oblique", name))
    style = "Bold" * ("Bold" in name) + slant or "Roman" * (family == "Times")
    document, width, ems = pdfium.PdfDocument.new(), ctypes.c_float(), {}
    font = raw.FPDFText_LoadStandardFont(document.raw, f"{family}-{style}".rstrip("-").encode())
    for code in range(256):
        raw.FPDFFont_GetGlyphWidth(font, ord(bytes([code]).decode("cp1252", "replace")), 1, width)
        ems[code] = width.value
    raw.FPDFFont_Close(font)
    return ems
