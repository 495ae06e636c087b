"""A PDF in its own pages, judged by what PDFium finds and draws in the result."""

import io
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pikepdf
import pypdfium2
import pytest
from PIL import Image, ImageChops

from octavo_documents import Unreadable, jobs
from octavo_documents.layout import parts
from octavo_documents.limits import Limits
from octavo_documents.reading import Reading
from octavo_documents.sources.recognise import open_book
from tests.support import books, layouts
from tests.support.books import rot13
from tests.unit.documents.desk import pdf_text
from tests.unit.documents.samples import drawn
from tests.unit.documents.test_pdf import prose

LONGER = layouts.stand_in("de", 1.25)
PAGE = '#set page(width: 330pt, height: 400pt, margin: 40pt, numbering: "1")\n#set par(justify: true)\n'
PAPER = (
    PAGE
    + """#set page(columns: 2, header: [The Lamp #h(1fr) A Story])
#set text(8pt)
= Keeping the light
{}
#polygon(fill: red, (0pt, 50pt), (40pt, 0pt), (80pt, 50pt), (90pt, 60pt), (9pt, 60pt))
{}
#table(columns: (1fr, 1fr))[Morning][Evening][Cleaning][Lighting]
{}""".format(*("\n\n".join(prose(3, seed, most=50)) for seed in (1, 2, 3)))
)


def given(desk, translate=rot13, to="de", skip=()):
    pages = [(page, None if n in skip else list(map(translate, page))) for n, page in enumerate(desk.pages, 1)]
    files = {"path": desk.path, "out": desk.out, "notes": desk.notes}
    return files | {"source_language": desk.book["language"], "target_language": to, "pages": pages}


def laid_out(desk, *arguments, bilingual=False, format=None, **options):
    how = {"name": "book", "format": format, "bilingual": bilingual, "layout": "original"}
    written = jobs.write(Limits(**desk.limits), **how, **given(desk, *arguments, **options))
    return pypdfium2.PdfDocument(desk.out.read_bytes()), written["fit"]


def check_clean(desk, result, translate):
    assert [(layouts.overprinted(page), layouts.cut_off(page)) for page in result] == [([], [])] * len(result)
    assert not layouts.missing_letters(result, [translate(segment) for page in desk.pages for segment in page])


def place(page, words):
    """The box of these words, and the size and colour of their first letter."""
    text = page.get_textpage()
    start, count = text.search(words, match_case=True).get_next()
    lefts, bottoms, rights, tops = zip(*(text.get_charbox(index) for index in (start, start + count - 1)), strict=True)
    colour = [pypdfium2.raw.c_uint() for _ in range(4)]
    pypdfium2.raw.FPDFText_GetFillColor(text, start, *colour)
    size = pypdfium2.raw.FPDFText_GetFontSize(text, start)
    return (min(lefts), min(bottoms), max(rights), max(tops)), round(size, 1), tuple(it.value for it in colour[:3])


def test_a_longer_translation_keeps_the_pages_and_the_artwork_and_none_of_the_source(desk, monkeypatch):
    monkeypatch.setattr(parts, "PART_PAGES", 1)  # so that paragraphs run on from one part into the next
    desk.read(source := books.pdf(PAPER), "en")
    result, fit = laid_out(desk, LONGER)

    check_clean(desk, result, LONGER)
    assert len(result) == len(pypdfium2.PdfDocument(source)) > 1
    assert fit["continued_pages"] == [] and fit["full_size_share"] >= 0.95
    assert not layouts.missing_words(result, [LONGER(segment) for page in desk.pages for segment in page])
    assert not re.search("keeper|Lamp|Morning|light", pdf_text(desk.out))
    assert layouts.changed_artwork(source, desk.out.read_bytes()) == []
    for number, (page, before) in enumerate(zip(result, pypdfium2.PdfDocument(source), strict=True), 1):
        assert place(page, str(number)) == place(before, str(number)) and place(page, LONGER("The Lamp"))
    assert [mark.get_title() for mark in result.get_toc()] == [LONGER("Keeping the light")]


def pictures_of(pdf):
    return [page.render(scale=0.5).to_pil().tobytes() for page in pdf]


def test_a_part_is_read_as_the_whole_book_was_without_reading_the_whole(desk, monkeypatch):
    """On its own, a page would take its running head for text, and a title for the body."""
    small = "#text(6pt)[\n\n{}]".format("\n\n".join(prose(9, seed=5)))
    title = "#pagebreak()\n#text(20pt)[The second part of the story of the lamp]"
    endless = " ".join(prose(24, seed=4)).lower().replace(".", ",")
    desk.read(books.pdf(f"{PAPER}\n#set page(columns: 1)\n{endless}\n#pagebreak()\n{small}\n{title}"), "en")
    survey = Reading.load(desk.notes).survey
    assert max(last - first for first, last in survey["runs on"]) >= 2
    monkeypatch.setattr(parts, "PART_PAGES", 1)
    monkeypatch.setattr(parts, "_MARGINS", (0,))
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "_reopen", None)
        result = laid_out(desk, LONGER)[0]
    check_clean(desk, result, LONGER)

    reading = Reading.load(desk.notes)
    last = replace(reading, only=range(len(result) - 1, len(result)))
    assert [text.kind for text in open_book(desk.path, Limits(**desk.limits), "en", last).texts] == ["heading"]
    reading.survey["runs on"] = []  # as if a new PDFium read it otherwise: then the whole book is read
    reading.save(desk.notes)
    assert pictures_of(laid_out(desk, LONGER)[0]) == pictures_of(result)


def test_a_translation_that_has_no_place_refuses_the_download_but_not_a_picture(desk):
    desk.read(books.pdf(PAPER), "en")
    desk.pages[-1].append("Words that the file does not have.")
    with pytest.raises(Unreadable, match="cannot be put back"):
        laid_out(desk)
    assert jobs.picture(Limits(**desk.limits), number=len(desk.pages), translated=True, **given(desk))["page"] > 1


def test_size_colour_weight_slant_and_alignment_are_kept(desk):
    source = f"""{PAGE}#align(center, text(20pt, blue)[The lamp]) #v(1em)
#align(right)[_For the keeper_] #v(1em)
{prose(1, most=30)[0]} It was #text(red)[quite late] and *very dark* there."""
    desk.read(books.pdf(source), "en")
    page = laid_out(desk)[0][0]

    (left, _, right, _), size, colour = place(page, rot13("The lamp"))
    assert (size, colour) == (20, (0, 116, 217)) and abs(left + right - 330) < 4
    assert abs(place(page, rot13("For the keeper"))[0][2] - 290) < 3
    assert place(page, rot13("quite"))[1:] == (11, (255, 65, 54))
    with pikepdf.open(desk.out) as pdf:
        fonts = " ".join(str(font.BaseFont) for font in pdf.pages[0].Resources.Font.values())
    assert fonts.count("Italic") == fonts.count("Bold") == 2, "the source's, and the translation's"


def test_a_justified_paragraph_stays_so_though_it_has_a_line_break(desk):
    desk.read(books.pdf(f"{PAGE}#set text(hyphenate: false)\nThe lamp\\ {' '.join(prose(3, most=30))}"), "en")
    text = laid_out(desk)[0][0].get_textpage()
    ends = [text.get_charbox(it.start())[2] for it in re.finditer("\ufffe|.(?= ?\r)", text.get_text_range())]
    lines = [end for end in ends if end > 220]

    assert "<m1/>" in desk.pages[0][0] and len(lines) > 8 and min(lines[:-1]) > 287


@pytest.mark.parametrize(("factor", "size", "tighter"), [(1.1, 11, False), (1.55, 11, True), (1.9, None, True)])
def test_longer_text_takes_free_space_then_leading_then_size(desk, factor, size, tighter):
    desk.read(books.pdf(f"{PAGE}#set par(leading: 0.9em)\n{'The lamp is lit. ' * 36}"), "en")
    page = laid_out(desk, lambda _: "Nun nennen manche Namen. " * int(30 * factor))[0][0]

    letters = [(round(box[1]), its) for letter, box, its in layouts.glyphs(page) if letter == "n"]
    (found,), rows = {round(its, 1) for _, its in letters}, sorted({bottom for bottom, _ in letters})
    assert found == size if size else 7.7 <= found < 11
    assert ((rows[-1] - rows[0]) / (len(rows) - 1) < 17) == tighter and rows[0] > 30


def test_what_does_not_fit_goes_on_in_a_linked_page_at_the_end(desk):
    desk.read(
        books.pdf(f"{PAGE}One page.\n#pagebreak()\n#rect(width: 150pt)[Mind the stairs.]\n#pagebreak()\nThe end.")
    )
    words = [f"Stufe{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in range(60)]

    def translate(segment):
        return " ".join(words) if "stairs" in segment else rot13(segment)

    result, fit = laid_out(desk, translate)

    check_clean(desk, result, translate)
    assert (len(result), fit["continued_pages"], fit["added_pages"], fit["smallest_scale"]) == (4, [2], 1, 0.7)
    assert not layouts.missing_words(result, words) and place(result[1], "→A1")[0][2] < 190
    with pikepdf.open(desk.out) as pdf:
        assert [pdf.pages.index(pikepdf.Page(pdf.pages[n].Annots[0].Dest[0])) for n in (1, 3)] == [3, 1]


def test_the_far_end_of_an_entry_takes_free_space_and_a_drawn_underscore_goes_with_its_words(desk):
    underscore = "#box(width: 4pt, height: 0.4pt, fill: black)"
    desk.read(books.pdf(f"{PAGE}Lighting{underscore}lamps #h(1fr) Evenings\n\n{prose(1)[0]}"), "en")
    result, fit = laid_out(desk, lambda it: re.sub("Lighting.*", "Lampen anzünden Sommerabends", it))

    assert fit["continued_pages"] == [] and fit["smallest_scale"] == 1
    assert not list(result[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH]))


def test_a_line_in_a_box_over_two_columns_may_take_the_boxs_width(desk):
    columns = "#set text(8pt)\n#columns(2)[{}\n#colbreak()\n{}]".format(*prose(2, most=40))
    desk.read(books.pdf(f"{PAGE}#block(width: 100%, inset: 6pt, fill: silver)[Mind the stairs.]\n{columns}"), "en")
    warning = "Achten Sie immer auf die steile Treppe"
    page = laid_out(desk, lambda it: warning if "stairs" in it else rot13(it))[0][0]

    (_, bottom, right, top), size, _ = place(page, warning)
    assert size == 11 and top - bottom < 13 and right > 200


def test_a_word_wider_than_its_cell_is_broken_inside_it(desk):
    desk.read(books.pdf(f"{PAGE}#table(columns: (70pt, 70pt), rows: 60pt)[One][Two][Three][Four]"), "en")

    def translate(segment):
        return f"{rot13(segment)}_0123456789abcdefghij"

    result, fit = laid_out(desk, translate)
    check_clean(desk, result, translate)
    assert fit["continued_pages"] == [] and max(box[2] for _, box, _ in layouts.glyphs(result[0])) < 180


def test_formulas_are_not_sent_and_are_drawn_in_their_own_glyphs(desk):
    one, two = prose(2, most=26)
    source = books.pdf(f"{PAGE}{one} Let $x_i^2 < alpha/2$ hold, and then\n$ integral_0^1 f(t) dif t = 1 $\n{two}")
    assert desk.read(source, "en") == [f"{one} Let <m1/> hold, and then", two] and len(desk.left_out["formula"]) == 2
    result, _ = laid_out(desk, LONGER)

    def mathematics(page):
        text = page.get_textpage()
        codes = (pypdfium2.raw.FPDFText_GetUnicode(text, index) for index in range(text.count_chars()))
        return sorted((code, text.get_charbox(index)) for index, code in enumerate(codes) if code >= 0xDC00)

    before, after = mathematics(pypdfium2.PdfDocument(source)[0]), mathematics(result[0])
    check_clean(desk, result, LONGER)
    assert [letter for letter, _ in after] == [letter for letter, _ in before] != []
    assert [a == b for a, b in zip(before, after, strict=True)].count(True) == 3, "only the displayed one stays put"
    assert "𝛼" in desk.write(format="txt").decode()


def test_a_formula_may_move_back_to_a_page_of_the_part_before(desk, monkeypatch):
    monkeypatch.setattr(parts, "PART_PAGES", 1)
    endless = " ".join(prose(12, seed=4)).lower().replace(".", ",").split()[:330]
    desk.read(books.pdf(f"{PAGE}{' '.join(endless)} and so $x_i^2 < alpha/2$ holds."), "en")
    assert Reading.load(desk.notes).survey["runs on"] == [[0, 2]]
    result, _ = laid_out(desk, lambda it: f"<m1/> {'gilt ' * 99}" if "<m1/>" in it else "Ja,")

    assert [page.get_textpage().get_text_range().count("𝛼") for page in result] == [1, 0, 0]


def test_links_follow_their_words(desk):
    source = (
        f'{PAGE}{prose(1)[0]} See #link("https://example.org/")[the harbour] in #link(<end>)[1887].\n\nIt ends. <end>'
    )
    desk.read(books.pdf(source), "en")
    page = laid_out(desk, lambda segment: f"{LONGER('Some more words come first here')} {rot13(segment)}")[0][0]

    with pikepdf.open(desk.out) as pdf:
        links = {str(it.A.URI) if "/URI" in it.get("/A", {}) else "inwards": it.Rect for it in pdf.pages[0].Annots}
        under = {to: page.get_textpage().get_text_bounded(*map(float, area)) for to, area in links.items()}
    assert rot13("harbour")[-3:] in under["https://example.org/"] and "1887" in under["inwards"]


@pytest.mark.parametrize(
    ("matrix", "rotate", "crop"),
    [
        ("1 0 0 1 100 60", 0, [100, 60, 430, 460]),
        ("0 1 -1 0 460 100", 90, [60, 100, 460, 430]),
        ("-1 0 0 -1 430 460", 180, [100, 60, 430, 460]),
        ("0 -1 1 0 60 430", 270, [60, 100, 460, 430]),
    ],
)
def test_a_turned_and_cropped_page_with_its_text_in_a_form_looks_like_a_plain_one(desk, matrix, rotate, crop):
    plain = books.pdf(f"{PAGE}#set text(hyphenate: false)\n= The Lamp\n{prose(1)[0]}")
    with pikepdf.open(io.BytesIO(plain)) as upright, pikepdf.new() as turned:
        page, form = turned.add_blank_page(page_size=(600, 600)), upright.pages[0].as_form_xobject()
        page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(X=turned.copy_foreign(form)))
        page.Contents, page.Rotate, page.CropBox = turned.make_stream(f"{matrix} cm /X Do".encode()), rotate, crop
        turned.save(source := io.BytesIO())

    def picture(data, **options):
        desk.read(data, "en")
        return laid_out(desk, LONGER, **options)[0][0].render().to_pil().convert("L")

    def same(a, b):
        return a.size == b.size and ImageChops.difference(a.reduce(5), b.reduce(5)).getextrema()[1] < 40

    expected = picture(plain)
    assert same(picture(source.getvalue()), expected) and "keeper" not in pdf_text(desk.out)
    spread = picture(source.getvalue(), bilingual=True)
    assert same(spread.crop((330, 0, 660, 400)), expected)
    assert same(spread.crop((0, 0, 330, 400)), pypdfium2.PdfDocument(plain)[0].render().to_pil().convert("L"))


def test_a_ligature_that_is_spelled_out_in_a_form_stays_with_its_word(desk):
    """As a browser prints what is half transparent."""
    fi, ff = (f"/Span <</ActualText ({it})>> BDC ({it}) Tj EMC" for it in ("fi", "ff"))
    words = f"BT /F 40 Tf 1 0 0 -1 0 900 Tm (Light the lamp ) Tj {fi} (rst, on the cli) Tj {ff} ET"
    with pikepdf.open(io.BytesIO(drawn("0.3 0 0 -0.3 50 390 cm /X Do"))) as pdf:
        form = pdf.make_stream(words.encode(), Subtype=pikepdf.Name.Form, BBox=[0, 0, 1000, 1000])
        form.Resources = pikepdf.Dictionary(Font=pdf.pages[0].Resources.Font)
        pdf.pages[0].Resources.XObject.X = form
        pdf.save(source := io.BytesIO())

    assert desk.read(source.getvalue(), "en") == ["Light the lamp first, on the cliff"]
    check_clean(desk, laid_out(desk)[0], rot13)
    assert pdf_text(desk.out).strip() == rot13("Light the lamp first, on the cliff")


def test_only_the_translated_part_of_an_operator_is_erased(desk):
    text = "[(The lamp is lit.) -9000 (1887)] TJ 0 -40 Td 14 TL (1888) Tj 2 1 (The keeper sleeps.) \" ( 1889) ' "
    source = drawn(f"/Span <</ActualText (The lamp is lit.)>> BDC EMC q BT /F 12 Tf 50 300 Td {text} ET Q Q 1 0 0 rg")
    desk.read(source, "en")
    result, before = laid_out(desk, lambda it: re.sub("[A-Za-z]+", "Ja", it))[0], pypdfium2.PdfDocument(source)

    assert not re.search("lamp|keeper", pdf_text(desk.out)) and not layouts.overprinted(result[0])
    assert all(year in pdf_text(desk.out) for year in ("1887", "1888", "1889")) and "Ja Ja" in pdf_text(desk.out)
    assert abs(place(result[0], "1887")[0][0] - place(before[0], "1887")[0][0]) < 2


def test_a_scan_is_covered_in_its_papers_colour_and_loses_its_hidden_text(desk):
    lines = " ".join(["(The keeper lit the lamp at dusk and slept until the morning came) '"] * 14)
    desk.read(drawn(f"q 400 0 0 400 0 0 cm /I Do Q BT 3 Tr /F 10 Tf 13 TL 50 350 Td {lines} ET"), "en")
    page = laid_out(desk, lambda _: "Kurz.")[0][0]

    assert pdf_text(desk.out).strip() == "Kurz."
    with pikepdf.open(desk.out) as pdf:
        assert pdf.pages[0].Contents.read_bytes().count(b" re f") == 14
    assert page.render().to_pil().convert("L").crop((0, 80, 400, 400)).getextrema() == (ord("z"), ord("z"))


def test_old_words_are_covered_though_a_scanners_own_text_is_a_little_off(desk):
    ink = " ".join(f"46 {335 - 20 * row} 200 7 re" for row in range(14))
    lines = " ".join(["(The keeper lit the lamp at dusk and slept until the morning came) '"] * 14)
    scan = f"q 400 0 0 400 0 0 cm /I Do Q {ink} f 30 50 2 320 re f"
    desk.read(drawn(f"{scan} BT 3 Tr /F 10 Tf 20 TL 50 356 Td {lines} ET"), "en")
    page = laid_out(desk, lambda _: "Kurz.")[0][0].render(scale=2).to_pil().convert("L")

    assert page.crop((70, 170, 800, 800)).getextrema() == (ord("z"), ord("z")) and page.getpixel((62, 400)) == 0


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [2, 90, -90])
def test_a_slanting_or_turned_scan_shows_none_of_its_old_words(desk, degrees):
    image = pypdfium2.PdfDocument(books.pdf(f"#set page(fill: yellow)\n{PAGE}{prose(1, seed=3)[0] * 2}"))[0].render(
        scale=3
    )
    image = image.to_pil().convert("RGB").rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=(255, 220, 0))
    image.save(scan := io.BytesIO(), "PDF", resolution=216)
    desk.read(scan.getvalue(), "en")

    def ink(page):
        return sum(page.render(scale=2).to_pil().convert("L").histogram()[:150])

    assert ink(laid_out(desk, lambda _: "i")[0][0]) < ink(pypdfium2.PdfDocument(scan.getvalue())[0]) / 100


@pytest.mark.parametrize(("language", "factor"), [("ar", 1.25), pytest.param("ja", 0.55, marks=pytest.mark.slow)])
def test_other_scripts_fit_and_arabic_starts_from_the_right(desk, language, factor):
    desk.read(books.pdf(f"{PAGE}= The Lamp\n{prose(1)[0]}"), "en")
    result, fit = laid_out(desk, translate := layouts.stand_in(language, factor), to=language)

    check_clean(desk, result, translate)
    heading = [box for _, box, size in layouts.glyphs(result[0]) if size > 13]
    assert fit["full_size_share"] == 1 and (min(box[0] for box in heading) > 165) == (language == "ar")


def test_a_book_of_the_first_release_and_pages_that_are_not_translated(desk):
    desk.read(books.pdf(PAPER), "en")
    desk.notes.write_text(json.dumps({}))
    stored = open_book(desk.path, Limits(**desk.limits), "en", Reading.load(desk.notes))
    desk.pages = [page.segments for page in jobs.paginate(stored.passages, "")[1]]
    result, _ = laid_out(desk, skip=[2])

    first, second = (page.get_textpage().get_text_range() for page in (result[0], result[1]))
    assert rot13("keeper") in first and "keeper" not in first and "keeper" in second and "The Lamp" in first
    assert not layouts.overprinted(result[1])
    assert jobs.picture(Limits(**desk.limits), number=2, translated=True, **given(desk)) == {"page": 2}


def test_a_preview_is_the_page_of_the_download_and_reads_only_its_neighbours(desk, monkeypatch):
    pages = "#pagebreak()\n".join(f"{text}\n" for text in prose(14, most=30))
    desk.read(books.pdf(f"{PAGE}#page[]\n{pages}"), "en")
    downloaded = laid_out(desk, LONGER)[0][9].render(scale=4).to_pil()
    monkeypatch.setattr(jobs, "_reopen", None)

    assert jobs.picture(Limits(**desk.limits), number=9, translated=True, **given(desk, LONGER)) == {"page": 10}
    assert ImageChops.difference(Image.open(desk.out).convert("RGB"), downloaded.convert("RGB")).getbbox() is None


@pytest.mark.parametrize(("source", "format"), [("The lamp is lit.", None), (books.pdf(), "epub")], ids=["txt", "epub"])
def test_only_a_pdf_as_a_pdf_has_an_original_layout(desk, source, format):
    desk.read(source, "en")
    with pytest.raises(Unreadable, match="came as a PDF"):
        laid_out(desk, format=format)


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("OCTAVO_CORPUS"), reason="OCTAVO_CORPUS is not set")
def test_real_pdfs_take_a_quarter_more_text(desk):
    for path in Path(os.environ["OCTAVO_CORPUS"]).glob("*.pdf"):
        desk.read(path.read_bytes())
        result, fit = laid_out(desk, LONGER)
        check_clean(desk, result, LONGER)
        assert fit["added_pages"] == 0 and fit["full_size_share"] >= 0.95, path.name
