"""Tables, charts and display type in a PDF's own pages, drawn as publishers' programs draw them."""

import io
import json
import re

import pikepdf
import pypdfium2
import pytest

from octavo_documents.sources.pdf import ocr
from tests.support.books import rot13
from tests.unit.documents.desk import pdf_text
from tests.unit.documents.samples import drawn
from tests.unit.documents.test_layout import check_clean, laid_out, place

CROPS = ["Barley", "Winter wheat", "Oats and rye from the farms on the hills", "Turnips", "Flax", "Hops"]


def shown(text, x, y, size=8, turned=False):
    return f"BT /F {size} Tf {'0 1 -1 0' if turned else '1 0 0 1'} {x} {y} Tm ({text}) Tj ET "


def twice(segment):
    return re.sub("[A-Za-z][A-Za-z ]*[a-z]", lambda it: f"{rot13(it[0])} {rot13(it[0])}", segment)


def harvests(figures_at):
    """Leaders lead to close figures, and the third entry has room for only three dots."""
    dots = [32, 26, 3, 31, 34, 33]
    return "".join(
        shown(crop + " ." * count, 30, 340 - 9 * row)
        + "".join(shown(f"{row + 1}{at},50{row}.5", figures_at + 42 * at, 340 - 9 * row) for at in range(4))
        for row, (crop, count) in enumerate(zip(CROPS, dots, strict=True))
    )


def test_the_figures_of_a_table_stay_in_their_columns_and_beside_their_entries(desk):
    source = drawn(harvests(205))
    assert [segment.rstrip(" .") for segment in desk.read(source, "en")] == CROPS
    (result,), (before,) = laid_out(desk)[0], pypdfium2.PdfDocument(source)

    for row, crop in enumerate(CROPS):
        assert place(result, f"{row + 1}3,50{row}.5") == place(before, f"{row + 1}3,50{row}.5")
        assert place(result, rot13(crop))[0][3] == pytest.approx(place(before, crop)[0][3], abs=3)


def test_an_entry_with_a_leader_is_not_pushed_off_its_line(desk):
    prose = shown("The harvests of the parish are set out below, just as", 30, 361)
    prose += shown("the clerk gave them to the keeper of the light.", 30, 352)
    desk.read(source := drawn(prose + shown("Barley" + " ." * 34, 30, 330)), "en")
    (result,), _ = laid_out(desk, lambda it: rot13(it) + " Naq zber bs vg." * 9 * ("parish" in it))

    before = pypdfium2.PdfDocument(source)[0]
    assert place(result, rot13("Barley"))[0][3] == pytest.approx(place(before, "Barley")[0][3], abs=2)


def test_entries_of_a_list_of_contents_stay_apart_however_few_their_dots(desk):
    lines = [("The lamp" + " ." * 34, ""), ("How the keeper came to the cliff, and stayed . . .", "")]
    lines += [
        ("Winter" + " ." * 36, ""),
        ("Part the second, in which the keeper is ill", "9"),
        ("Spring" + " ." * 36, ""),
    ]
    rows = (shown(text, 30, 340 - 9 * at) + shown(page, 205, 340 - 9 * at) for at, (text, page) in enumerate(lines))
    assert len(desk.read(drawn("".join(rows)), "en")) == len(lines)


def test_a_rule_in_a_narrow_gap_parts_two_cells(desk):
    cells = "".join(shown("12.50", 60, y) + shown(crop, 82.5, y) for y, crop in zip((320, 300), CROPS, strict=False))
    rules = "".join(f"{x} 295 m {x} 335 l S " for x in (40, 81.2, 160))
    rules += "".join(f"40 {y} m 160 {y} l S " for y in (295, 315, 335))
    assert desk.read(drawn(f"0.3 w {rules}{cells}"), "en") == CROPS[:2]


def test_letters_that_their_spacing_carries_to_the_next_column_are_erased(desk):
    source = drawn("BT /F 10 Tf 40 300 Td 150 Tc [(1O) 15000 (a) 15000 (t) 15000 (s)] TJ ET")
    assert desk.read(source, "en")[0].endswith("Oats")
    check_clean(desk, laid_out(desk)[0], rot13)
    assert pdf_text(desk.out).split() == ["1", "Bngf"]


def test_text_in_a_chinese_font_that_is_not_embedded_is_erased_letter_by_letter(desk):
    content = f"BT /C 12 Tf 40 300 Td <{'    灯塔的守护人        1887'.encode('utf-16-be').hex()}> Tj ET"
    with pikepdf.open(io.BytesIO(drawn(content))) as pdf:
        font = b"""<</Type/Font/Subtype/Type0/BaseFont/SimSun/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font
            /Subtype/CIDFontType0/BaseFont/SimSun/W[1 95 500]/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"""
        pdf.pages[0].Resources.Font.C = pdf.make_indirect(pikepdf.Object.parse(font))
        pdf.save(source := io.BytesIO())
    desk.read(source.getvalue(), "zh")
    laid_out(desk, lambda it: it.replace("灯塔的守护人", "Keeper"))
    assert sorted(pdf_text(desk.out).split()) == ["1887", "Keeper"]


def test_each_turned_title_of_a_chart_is_translated_by_itself_and_its_figures_stay(desk):
    titles = shown("Tons of barley", 40, 100, turned=True) + shown("Days of rain", 220, 100, turned=True)
    ticks = "".join(shown(year, 60 + 20 * at, 60, turned=True) for at, year in enumerate((1887, 1888)))
    text = shown("The charts show how the harvest and the weather went in two years at the farm.", 30, 300)
    assert desk.read(source := drawn(text + titles + ticks), "en")[1:] == ["Tons of barley", "Days of rain"]
    assert place(laid_out(desk)[0][0], "1888") == place(pypdfium2.PdfDocument(source)[0], "1888")


@pytest.mark.parametrize(
    ("read", "kept"),
    [
        ("ay/Lo 9/wi ko]/BY ag Coes/fe/Tons of barley", "Tons of barley"),
        ("We go/to sea/at six/and so/do you", "We go to sea at six and so do you"),
        ("灯/塔/的/人/家", "灯塔的人家"),
    ],
)
def test_scraps_that_ocr_reads_in_a_plot_are_not_text(desk, monkeypatch, read, kept):
    lines = [[(it, 100 + 40 * at, 130 + 40 * at) for at, it in enumerate(line.split())] for line in read.split("/")]
    scan = {"lines": [(400 + 25 * at, 20, line) for at, line in enumerate(lines)]}
    scan |= {"photos": [], "height": 1000, "turn": 0, "confidence": 85}
    monkeypatch.setattr(ocr, "read_page", lambda *_: scan)
    strokes = "".join(f"{x} {y} 2 6 re f " for x in range(30, 370, 15) for y in range(100, 260, 20))
    found = desk.read(drawn(shown("The plot shows the harvests of every farm.", 30, 360) + strokes), "en")
    assert re.sub(r"<m\d+/>| ", "", "".join(found[1:])) == kept.replace(" ", "")


def test_a_cell_grows_to_the_side_that_has_room(desk):
    rows = [("Crop", "Total", "Sold"), ("Barley", "11,062.6", "1,540"), ("Oats", "467", "69"), ("Flax", "10", "9")]
    places = [(30, 121, 147), (30, 110, 147), (30, 126, 156), (30, 131, 160)]
    page = "".join(shown(rows[row][at], places[row][at], 300 - 9 * row) for row in range(4) for at in range(3))
    desk.read(drawn(page), "en")
    result, fit = laid_out(desk, lambda it: it.replace("Total", "Insgesamt"))
    assert not fit["continued_pages"] and place(result[0], "Insgesamt")[1] == 8


def test_a_paragraph_is_not_set_over_its_own_earlier_words(desk):
    """A caption under a picture is read as part of the text that runs round it."""
    page = shown("the keeper lit the lamp and", 200, 309) + shown("1", 80, 300) + shown("the old lamp", 130, 300)
    page += shown("then he wrote a long letter to", 200, 300)
    page += shown("his friend about all of the ships that had passed by the cliff in that year", 54, 291)
    page += shown("of storms, and how he had kept the lamp alight through all of them, and", 54, 282)
    page += shown("was tired.", 54, 273)
    assert len(desk.read(drawn(page), "en")) == 1
    check_clean(desk, laid_out(desk)[0], rot13)


def test_a_large_title_is_apart_from_the_small_print_around_it(desk):
    page = shown("A tale of the coast", 40, 330, 10) + shown("KEEPER", 40, 295, 70)
    page += shown("Volume", 20, 200, 7) + shown("Winter", 70, 200, 50)
    assert sorted(desk.read(drawn(page), "en")) == ["A tale of the coast", "KEEPER", "Volume", "Winter"]


def test_a_large_title_shrinks_past_the_floor_rather_than_be_continued(desk):
    desk.read(drawn(f"15 240 370 110 re S {shown('KEEPER', 25, 265, 88)}"), "en")
    result, fit = laid_out(desk, lambda _: "LEUCHTTURMWÄRTER UND SOHN")
    assert not fit["continued_pages"] and 14 <= place(result[0], "SOHN")[1] < 0.7 * 88


def test_a_book_of_an_earlier_reader_keeps_its_segments(desk, monkeypatch):
    source = drawn(harvests(205))
    newest = desk.read(source, "en")
    with monkeypatch.context() as earlier:
        earlier.setattr("octavo_documents.jobs.NEWEST", 3)
        assert desk.read(source, "en") != newest
    assert json.loads(desk.notes.read_text())["-1"]["version"] == 3
    check_clean(desk, laid_out(desk)[0], rot13)
