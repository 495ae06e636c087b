"""The PDF for print, measured as a printer would."""

import io

import pikepdf
import pypdfium2
import pytest

from octavo_documents.editions import paperback, typesetting
from octavo_documents.publication import TRIMS
from tests.support import books
from tests.support.books import SENTENCE
from tests.unit.documents.test_publishing import own, picture

KDP_GUTTERS = {24: 0.375, 150: 0.375, 151: 0.5, 300: 0.5, 301: 0.625, 500: 0.625, 501: 0.75, 701: 0.875, 828: 0.875}
PROSE = "".join(f"<p>Begin{n}. {SENTENCE * (2 + n % 5)}End{n}.</p>" for n in range(22))
TABLE = (
    "<table><thead><tr><td>Port</td><td>Depth</td></tr></thead>" + "<tr><td>Dover</td><td>9</td></tr>" * 50 + "</table>"
)
NOTED = '<p>Noted<a epub:type="noteref" href="#n">1</a>.</p><aside epub:type="footnote" id="n"><p>Afoot.</p></aside>'
NOVEL = books.epub(
    '<section epub:type="titlepage"><h1>The Lamp</h1><p>Old title page</p></section>',
    '<section epub:type="dedication"><p>For the keepers</p></section>',
    f'<section epub:type="preface"><h2>Preface</h2><p>{SENTENCE * 5}</p></section>',
    f"<h2>Dusk</h2>{NOTED}{PROSE}",
    f'<h2>Night</h2><p><img src="cover.png" alt=""/></p>{TABLE}{PROSE}',
    f"<h2>Dawn</h2>{PROSE}",
    files={"book/cover.png": picture("PNG", "RGBA")},
)


def lines_of(data):
    return [page.get_textpage().get_text_range().splitlines() for page in pypdfium2.PdfDocument(data)]


def ink(page):
    """The inches from each edge to the nearest text or picture: left, bottom, right, top."""
    boxes = [it.get_bounds() for it in page.get_objects()]
    left, bottom, right, top = (edge(box[side] for box in boxes) for side, edge in enumerate((min, min, max, max)))
    return [points / 72 for points in (left, bottom, page.get_width() - right, page.get_height() - top)]


@pytest.mark.parametrize(("part_characters", "right_hand"), [(150_000, True), (4000, True), (4000, False)])
def test_a_paperback_is_laid_out_as_a_book(desk, monkeypatch, part_characters, right_hand):
    monkeypatch.setattr(typesetting, "PART_CHARACTERS", part_characters)
    chosen = own(author="Anne", imprint=True, print_isbn="9780306406157", right_hand_chapters=right_hand)
    data = desk.translate(NOVEL, lambda it: it, publication=chosen, trim="5x8")
    pages, document = lines_of(data), pypdfium2.PdfDocument(data)
    labels = [document.get_page_label(index) for index in range(len(pages))]
    starts = {
        title: next(n for n, page in enumerate(pages) if page[:1] == [title] and n > 7)
        for title in ("Preface", "Dusk", "Night", "Dawn")
    }

    assert [page[:1] for page in pages[:8]] == [
        ["The Lamp"],
        [],
        ["Anne"],
        ["Originaltitel: The Lamp"],
        ["For the keepers"],
        [],
        ["Inhalt"],
        [],
    ]
    assert "ISBN 9780306406157" in pages[3] and "Old title page" not in str(pages)
    assert (labels[starts["Preface"]], labels[starts["Dusk"]]) == ("ix", "1") and starts["Dusk"] % 2 == 0
    assert [(line.split()[0], line.split()[-1]) for line in pages[6][1:]] == [
        (it, labels[n]) for it, n in starts.items()
    ]
    assert all(n % 2 == 0 for n in starts.values()) if right_hand else all(pages[starts["Dusk"] : starts["Dawn"]])
    assert len(pages) % 2 == 0 and pages[-1] == [] and desk.written["printed"]["pages"] == len(pages)
    assert pages[starts["Dusk"]][-2].endswith("Afoot.") and sum("Port Depth" in page for page in pages) > 1
    assert desk.written["printed"]["coarse_pictures"] == [(starts["Night"] + 1, 96)]
    for number, page in enumerate(pages):
        if page:
            left, bottom, right, top = ink(document[number])
            assert (left, right)[number % 2] >= 0.6 and min(left, bottom, right, top) >= 0.5, number
        if page and number >= starts["Preface"]:
            assert page[-1] == labels[number]
        if page and number > starts["Dusk"] and number not in starts.values():
            chapter = max((start, title) for title, start in starts.items() if start < number)[1]
            assert page[0] == ("The Lamp" if number % 2 else chapter)
            assert "End" not in page[1] and not page[-2].startswith("Begin"), "a widow or an orphan"
    with pikepdf.open(io.BytesIO(data)) as pdf:
        fonts = [
            it for it in pdf.objects if isinstance(it, pikepdf.Dictionary) and it.get("/Type") == "/FontDescriptor"
        ]
        assert fonts and all("/FontFile2" in font or "/FontFile3" in font for font in fonts)
        assert not any("/Annots" in page for page in pdf.pages) and "/Outlines" not in pdf.Root
        assert not any(isinstance(it, pikepdf.Stream) and "/SMask" in it for it in pdf.objects)


def test_a_right_to_left_book_is_bound_on_the_right(desk):
    data = desk.translate(books.epub(f"<h1>Dusk</h1>{PROSE}"), to="he", publication=own(contents_title="-"), trim="5x8")
    document = pypdfium2.PdfDocument(data)
    first = next(n for n in range(len(document)) if document.get_page_label(n) == "1")
    (left, _, right, _), (next_left, _, next_right, _) = ink(document[first]), ink(document[first + 1])
    assert first % 2 == 0 and right > left and next_left > next_right


def test_a_book_that_outgrows_its_estimate_gets_the_wider_gutter(desk):
    short_chapters = books.epub(*(f"<h1>Chapter {n}</h1><p>Short.</p>" for n in range(80)))
    document = pypdfium2.PdfDocument(desk.translate(short_chapters, publication=own(), trim="6x9"))
    assert len(document) > 150 and desk.written["printed"]["gutter_inches"] == 0.75
    assert ink(document[len(document) - 2])[0] == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("trim", TRIMS)
def test_every_size_keeps_the_margins_of_kdp_and_ingramspark(trim):
    for pages, least in KDP_GUTTERS.items():
        format = paperback.Format.of(trim, paperback.gutter_inches(pages))
        assert format.gutter >= max(least, 0.5) and format.outside >= 0.5
        assert min(format.top, format.bottom) - 0.19 - format.type_points / 72 >= 0.5
    assert paperback.spine_inches(200) == {"white": 0.45, "cream": 0.5}
