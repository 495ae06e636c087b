"""The words of a page's text layer, with their places and styles."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from octavo_documents.sources.pdf import faces
from octavo_documents.sources.pdf.page import Box, Face, Word

_LINE_END_HYPHEN = "\x02\ufffe"
_TOKEN = re.compile(f"[^\\s{_LINE_END_HYPHEN}]+[{_LINE_END_HYPHEN}]?|[{_LINE_END_HYPHEN}]")
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\uffff]")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˚¸", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([aeiouyıcnszrgAEIOUCNSZ])")
_ITALIC = re.compile(
    r"ital|obli|slant|kursiv|[-.](?:bold|b|semibold)?it?(?:\b|\+)|(?:cm|sf|ec)(?:bx)?(?:ti|sl|bi)\d", re.I
)
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|[-.]bi?(?:\b|\+)|(?:cm|sf|ec)(?:ss)?b[xi]?\w*\d", re.I)
_PLAUSIBLE = re.compile(r"(?<!\S)[A-Za-z]?[a-z]*[aeiouy][a-z]*[,.]?(?!\S)")
_ITALIC_FLAG = 1 << 6
VERTICAL = 4
"""A way for text to run, beside the four quarter turns: upright letters from top to bottom."""


def turned(box: Box, way: int, width: float, height: float) -> Box:
    """From PDF's own measures (left, bottom, right, top, upwards) to those of a reader of text that runs this way."""
    x0, y0, x1, y1 = box
    match way:
        case 0:
            return x0, height - y1, x1, height - y0
        case 1:
            return y0, x0, y1, x1
        case 2:
            return width - x1, y0, width - x0, y1
    return height - y1, width - x1, height - y0, width - x0


@dataclass(frozen=True, slots=True)
class _Look:
    size: float
    styles: frozenset[str]
    way: int | None
    """None for a slanting watermark."""
    hidden: bool
    math: bool
    face: Face = field(compare=False)


class TextLayer:
    def __init__(self, page: pdfium.PdfPage, *, formulas: bool = False, through_forms: bool = False) -> None:
        """`formulas` keeps formulas apart, and finds the raised and lowered figures inside words and numbers.

        `through_forms` mends the place of spelled-out glyphs, such as ligatures, which PDFium gives as within their form.
        """
        self._formulas, self._through_forms = formulas, through_forms
        self._to_page: dict[bytes, pdfium.PdfMatrix] = {}
        """For the text objects of those."""
        self.boxes: list[Box] = []
        """Of the words that were read, in PDF's own measures."""
        self.left_out: dict[str, list[str]] = defaultdict(list)
        """The other words, by the kind of omission."""
        self._page, self._text_page = page, page.get_textpage()
        self._handle = handle = self._text_page.raw
        self._corner = page.get_bbox()[:2]
        self.width, self.height = (end - start for start, end in zip(self._corner, page.get_bbox()[2:], strict=True))
        self._looks: dict[bytes, _Look] = {}
        self._fonts: dict[bytes, tuple[frozenset[str], str, bool]] = {}
        self._rect, self._x, self._y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        unicode = raw.FPDFText_GetUnicode
        self._text = "".join([chr(min(unicode(handle, i), 0x10FFFF)) for i in range(self._text_page.count_chars())])
        self._sample = [token.start() for token in _TOKEN.finditer(self._text)][::8]
        self.characters = len("".join(self._text.split()))
        self.hidden = sum(self._look(index).hidden for index in self._sample) > len(self._sample) / 2
        self._vertical = self._runs_downwards()
        figures = re.finditer("[0-9]" if formulas else "[0-9]+", self._text)
        self._shifts = {i: shift for it in figures if (shift := self._shift(it.start())) for i in range(*it.span())}

    @property
    def legible(self) -> bool:
        """A font without a map to Unicode yields its own codes, which mean nothing."""
        guessed = sum(raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1 for index in self._sample)
        plausible = len(_PLAUSIBLE.findall(self._text)) > 4 * len(self._sample)
        return len(_UNMAPPED.findall(self._text)) < 0.2 * self.characters and (
            guessed <= len(self._sample) / 2 or plausible
        )

    def illegible_passages(self) -> set[int]:
        """The places of the characters that such a font yields, if more than a few signs stand together."""

        def unmapped(index: int) -> bool:
            return raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1 or bool(_UNMAPPED.match(self._text[index]))

        if not any(map(unmapped, range(0, len(self._text), 7))):
            return set()
        flags = "".join(" " if sign.isspace() else "01"[unmapped(index)] for index, sign in enumerate(self._text))
        runs = ((run.span(), self._text[slice(*run.span())]) for run in re.finditer("1(?: *1){19,}", flags))
        return {
            i for span, text in runs if len(_PLAUSIBLE.findall(text)) <= len(text.split()) / 2 for i in range(*span)
        }

    def _shows(self, index: int, box: Box, clips: dict[bytes, list[Box]]) -> bool:
        within = clips.get(bytes(raw.FPDFText_GetTextObject(self._handle, index)), ()) if clips else ()
        return all(x0 < box[2] and box[0] < x1 and y0 < box[3] and box[1] < y1 for x0, y0, x1, y1 in within)

    def _origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        x, y = self._x.value, self._y.value
        if self._to_page and (matrix := self._matrix_for(index)):
            x, y = matrix.on_point(x, y)
        return x - self._corner[0], y - self._corner[1]

    def _box(self, index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(self._handle, index, rect := self._rect)
        box = rect.left, rect.bottom, rect.right, rect.top
        return matrix.on_rect(*box) if self._to_page and (matrix := self._matrix_for(index)) else box

    def _matrix_for(self, index: int) -> pdfium.PdfMatrix | None:
        return self._to_page.get(bytes(raw.FPDFText_GetTextObject(self._handle, index)))

    def _note_if_in_form(self, index: int, drawn: ctypes.c_void_p, on_page: raw.FS_MATRIX) -> None:
        """Each letter of a spelled-out glyph has its object's origin, and should have that as seen from the page."""
        raw.FPDFPageObj_GetMatrix(drawn, own := raw.FS_MATRIX())
        if bytes(own) != bytes(on_page) and (area := own.a * own.d - own.b * own.c):
            raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
            if (self._x.value, self._y.value) == (own.e, own.f) != (on_page.e, on_page.f):
                back = pdfium.PdfMatrix(own.d / area, -own.b / area, -own.c / area, own.a / area)
                undone = pdfium.PdfMatrix().translate(-own.e, -own.f).multiply(back)
                self._to_page[bytes(drawn)] = undone.multiply(pdfium.PdfMatrix.from_raw(on_page))

    def _runs_downwards(self) -> bool:
        pairs = list(re.finditer("([\u3041-\u9fff])\\s*([\u3041-\u9fff])", self._text))[:30]
        steps = [(self._origin(pair.start(1)), self._origin(pair.start(2))) for pair in pairs]
        return sum(a[1] - b[1] > abs(a[0] - b[0]) for a, b in steps) > len(steps) / 2

    def _shift(self, index: int) -> str | None:
        """A font's own superior and inferior figures have the size and baseline of the text; only their ink is moved."""
        look, (left, right, bottom, top) = self._look(index), (ctypes.c_double() for _ in range(4))
        if look.way != 0 or look.hidden or self._vertical or (self._to_page and self._matrix_for(index)):
            return None
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        low, high = (edge.value - self._corner[1] - self._origin(index)[1] for edge in (bottom, top))
        if 0.2 * look.size < low < 0.6 * look.size:
            return "sup"
        # An old-style figure also hangs below the line, but is as tall as a small letter.
        return "sub" if self._formulas and low < -0.05 * look.size and 0 < high < 0.35 * look.size else None

    def _shown(self, index: int) -> _Look:
        look = self._look(index)
        return replace(look, styles=look.styles | {self._shifts[index]}) if index in self._shifts else look

    def _look(self, index: int) -> _Look:
        drawn = raw.FPDFText_GetTextObject(self._handle, index)
        if (look := self._looks.get(key := bytes(drawn))) is None:
            matrix = raw.FS_MATRIX()
            raw.FPDFText_GetMatrix(self._handle, index, matrix)
            if self._through_forms and raw.FPDFPageObj_CountMarks(drawn) > 0:
                self._note_if_in_form(index, drawn, matrix)
            scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
            size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * scale
            if size < 2:  # bitmap fonts state no size
                raw.FPDFText_GetLooseCharBox(self._handle, index, self._rect)
                size = 10 if self._rect.top - self._rect.bottom < 12 else self._rect.top - self._rect.bottom
            turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
            way = round(turns) % 4 if abs(turns - round(turns)) < 0.2 else None
            mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
            styles, family, bold = self._font(raw.FPDFTextObj_GetFont(drawn))
            styles |= {"italic"} if way == 0 and matrix.c > 0.15 * matrix.d > 0 and abs(matrix.b) < 0.01 else set()
            styles |= {"bold"} if mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE else set()
            hidden = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            face = Face(
                way or 0,
                faces.colour(drawn),
                "serif" if hidden else family,
                not hidden and (bold or "bold" in styles),
                hidden,
            )
            look = self._looks[key] = _Look(
                round(size, 1), styles, way, hidden, self._formulas and face.family == "math", face
            )
        return look

    def _font(self, font: ctypes.c_void_p) -> tuple[frozenset[str], str, bool]:
        """Its styles, its family, and whether it looks bold."""
        if (key := bytes(font)) not in self._fonts:
            buffer = ctypes.create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
            name = buffer.value.decode("latin-1")
            italic = _ITALIC.search(name) or max(0, raw.FPDFFont_GetFlags(font)) & _ITALIC_FLAG
            styles = frozenset(["italic"] * bool(italic) + ["bold"] * bool(_BOLD.search(name)))
            self._fonts[key] = styles, faces.family(name, font), faces.is_heavy(font)
        return self._fonts[key]

    def _pieces(self) -> Iterator[tuple[int, int, _Look]]:
        """Words, cut again where their look changes, as it does before a note's number."""
        for token in _TOKEN.finditer(self._text):
            start, end = token.span()
            look = self._shown(start)
            plain = token[0].isalpha() if self._formulas else token[0].isalnum()
            if self._shown(end - 1) != look or (end - start > 2 and not plain) or end - start > 24:
                for index in range(start + 1, end):
                    if (other := self._shown(index)) != look:
                        yield start, index, look
                        start, look = index, other
            yield start, end, look

    def _is_nameless_sign(self, index: int, text: str) -> bool:
        """Large operators and brackets often have no character, and are not the bullets that `_clean` takes them for."""
        return not text or (text == "•" and self._text[index] not in "•\uf0b7\uf0a7\x0f")

    def _links(self) -> list[tuple[raw.FS_RECTF, str]]:
        position, link = ctypes.c_int(), raw.FPDF_LINK()
        found: list[tuple[raw.FS_RECTF, str]] = []
        while raw.FPDFLink_Enumerate(self._page.raw, position, ctypes.byref(link)) and len(found) < 500:
            buffer, area = ctypes.create_string_buffer(2048), raw.FS_RECTF()
            if action := raw.FPDFLink_GetAction(link):
                raw.FPDFAction_GetURIPath(self._page.pdf.raw, action, buffer, len(buffer))
            if buffer.value and raw.FPDFLink_GetAnnotRect(link, area):
                found.append((area, buffer.value.decode("utf-8", "replace")))
        return found

    def words(self, illegible: set[int], clips: dict[bytes, list[Box]], *, unseen: bool) -> dict[int, list[Word]]:
        """By the way that they run. `unseen` takes in the words that are drawn with no ink."""
        found: dict[int, list[Word]] = defaultdict(list)
        links, (dx, dy) = self._links(), self._corner
        for start, end, look in self._pieces():
            text = _clean(self._text[start:end])
            if look.math and self._is_nameless_sign(start, text):
                text = "□"
            elif not text and start not in illegible:
                continue
            if look.way is None or start in illegible:
                self.left_out["unreadable_page" if start in illegible else "watermark"].append(text)
                continue
            (x0, y0, x1, y1), last = self._box(start), self._box(end - 1)
            x0, y0, x1, y1 = min(x0, last[0]), min(y0, last[1]), max(x1, last[2]), max(y1, last[3])
            off_the_page = x1 < dx or y1 < dy or x0 > dx + self.width or y0 > dy + self.height
            if off_the_page or (look.hidden and not unseen) or not self._shows(start, (x0, y0, x1, y1), clips):
                self.left_out["hidden"].append(text)
                continue
            self.boxes.append((x0 - dx, y0 - dy, x1 - dx, y1 - dy))
            way = VERTICAL if self._vertical else look.way
            left, top, right, bottom = turned((x0 - dx, y0 - dy, x1 - dx, y1 - dy), way, self.width, self.height)
            baseline = (
                (top + bottom) / 2
                if self._vertical
                else turned(self._origin(start) * 2, way, self.width, self.height)[1]
            )
            x, y = (x0 + x1) / 2, (y0 + y1) / 2
            link = next((to for a, to in links if a.left <= x <= a.right and (a.top - y) * (a.bottom - y) <= 0), None)
            spaced = self._text[start - 1] == " " or (
                self._text[start - 1].isspace() and _apart(found[way], left, look.size)
            )
            face = look.face._replace(way=way) if self._vertical else look.face
            found[way].append(Word(text, left, right, baseline, look.size, spaced, look.styles, link, face))
        return found


def _apart(earlier: list[Word], left: float, size: float) -> bool:
    return not earlier or abs(left - earlier[-1].right) > 0.15 * size


def _clean(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    if len(text) == 1 and _UNMAPPED.match(text):
        return "•"  # a lone sign from a symbol font
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _UNMAPPED.sub("", re.sub(f"[{_LINE_END_HYPHEN}]", "-", text))
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text))
