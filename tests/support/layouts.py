"""Judges a PDF in its original layout from outside, by what PDFium finds and draws."""

import io
import random
import re
import unicodedata
from collections import Counter, defaultdict

import pikepdf
import pypdfium2
from PIL import ImageChops

from octavo_segments import plain

_WORDS = {
    "de": "am zu im der die und das ein nach über eine Haus nicht wurde Leute Wasser Stunde Fenster zwischen vielleicht "
    "Geschichte Leuchtturm gegenüber Untersuchung Krankenhaus verantwortlich",
    "ar": "في من إلى كان على الذي صفحة البحر جميلة الكتاب مستشفى المدينة الترجمة الباحثون",
    "ja": "の で 本 翻訳 研究 病院 された ページ について 行われ ました。 灯台は、",
}
_PHRASE = re.compile(r"</?m\d+/?>|&\w+;|([^\W\d]{2,}(?: [^\W\d]+)*)")


def stand_in(language, factor):
    """A translator that gives words of the language, `factor` times as long, and keeps tags, numbers and signs."""
    words, space = _WORDS[language].split(), "" if language == "ja" else " "

    def translate(segment):
        choose, owed = random.Random(segment), 0

        def phrase(found):
            nonlocal owed
            if not found[1]:
                return found[0]
            owed, chosen = owed + len(found[1]) * factor + len(space), []
            while owed > 2 or not chosen:
                chosen.append(choose.choice([w for w in words if len(w) < max(3, owed + 1)]))
                owed -= len(chosen[-1] + space)
            return space.join(chosen)

        return _PHRASE.sub(phrase, segment)

    return translate


def glyphs(page):
    """Each visible letter or digit, with the box of its ink and its size."""
    text = page.get_textpage()
    for index in range(text.count_chars()):
        letter = chr(pypdfium2.raw.FPDFText_GetUnicode(text, index))
        if letter.isalnum():
            matrix = pypdfium2.raw.FS_MATRIX()
            pypdfium2.raw.FPDFText_GetMatrix(text, index, matrix)
            scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
            yield letter, text.get_charbox(index), pypdfium2.raw.FPDFText_GetFontSize(text, index) * scale


def overprinted(page):
    """Letters whose ink shares much of its box with that of a letter which is not its neighbour in the text."""
    cells, found = defaultdict(list), []
    for index, (letter, (x0, y0, x1, y1), _) in enumerate(glyphs(page)):
        places = {(int(x // 12), int(y // 12)) for x in (x0, x1) for y in (y0, y1)}
        for other, (a0, b0, a1, b1) in {it for place in places for it in cells[place]}:
            across, down = min(x1, a1) - max(x0, a0), min(y1, b1) - max(y0, b0)
            smaller = min((x1 - x0) * (y1 - y0), (a1 - a0) * (b1 - b0))
            if index - other > 4 and min(across, down) > 0 and across * down > 0.15 * smaller:
                found.append((letter, round(x0), round(y0)))
        for place in places:
            cells[place].append((index, (x0, y0, x1, y1)))
    return found


def cut_off(page):
    left, bottom, right, top = page.get_bbox()
    return [
        letter for letter, (x0, y0, x1, y1), _ in glyphs(page) if x0 < left or x1 > right or y0 < bottom or y1 > top
    ]


def _text(document):
    pages = (page.get_textpage().get_text_range() for page in document)
    return " ".join([*pages, *(mark.get_title() for mark in document.get_toc())])


def missing_letters(document, translations):
    """Counted by letter, since words are cut by hyphens and run either way."""

    def letters(text):
        return Counter(filter(str.isalpha, unicodedata.normalize("NFKC", text)))

    return letters("".join(map(plain, translations))) - letters(_text(document))


def missing_words(document, translations):
    shown = re.sub("[\x02\ufffe\u00ad]\\s*", "", _text(document))
    return Counter(re.findall(r"[^\W\d]{2,}", " ".join(map(plain, translations)))) - Counter(
        re.findall(r"[^\W\d]{2,}", shown)
    )


def _without_text(data):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        forms = [it for it in pdf.objects if isinstance(it, pikepdf.Stream) and it.get("/Subtype") == "/Form"]
        for holder in [*pdf.pages, *forms]:
            kept = [it for it in pikepdf.parse_content_stream(holder) if str(it.operator) not in ("Tj", "TJ", "'", '"')]
            if isinstance(holder, pikepdf.Page):
                holder.Contents = pdf.make_stream(pikepdf.unparse_content_stream(kept))
            else:
                holder.write(pikepdf.unparse_content_stream(kept))
        pdf.save(out := io.BytesIO())
    return pypdfium2.PdfDocument(out.getvalue())


def changed_artwork(source, result):
    """The pages, from 1, of which any pixel differs once all text is taken out of both."""
    pairs = zip(_without_text(source), _without_text(result), strict=False)
    pictures = ([page.render(draw_annots=False).to_pil().convert("RGB") for page in pair] for pair in pairs)
    return [number for number, pair in enumerate(pictures, 1) if ImageChops.difference(*pair).getbbox()]
