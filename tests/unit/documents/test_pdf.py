import random
import re

import pypdfium2
import pytest

from octavo_documents.sources.pdf import ocr
from octavo_segments import plain
from tests.support import books
from tests.unit.documents.desk import pdf_text
from tests.unit.documents.samples import drawn

WORDS = (
    "the keeper understood that remarkable circumstances surrounded every lighthouse and his responsibility continued"
)


def prose(count, seed=1, most=90):
    choose = random.Random(seed)
    return [
        f"{' '.join(choose.choices(WORDS.split(), k=choose.randint(25, most))).capitalize()}." for _ in range(count)
    ]


@pytest.mark.parametrize(
    "layout",
    [
        '#set page("a5")\n#set par(justify: true, first-line-indent: 1.5em, spacing: 0.65em)',
        '#set page("a5")',
        '#set page("a5")\n#set par(leading: 1.6em, spacing: 1.6em, first-line-indent: 2em)',
        "#set page(height: 12cm, columns: 2)\n#set par(justify: true, first-line-indent: 1em, spacing: 0.65em)",
        "#set page(height: 10cm, columns: 3)\n#set text(9pt)\n#set par(justify: true, first-line-indent: 1em)",
    ],
    ids=["novel", "ragged", "double-spaced", "two columns", "three columns"],
)
def test_paragraphs_are_whole_across_lines_columns_and_pages_without_heads_or_numbers(desk, layout):
    paragraphs = prose(24)
    source = f'{layout}\n#set page(header: [The Lamp #h(1fr) A Story], numbering: "1")\n' + "\n\n".join(paragraphs)
    found, heads = desk.read(books.pdf(source), "en"), ["The Lamp", "A Story"]
    assert [segment for segment in found if segment not in heads] == paragraphs
    assert desk.pages[0][-2:] == heads and len(found) == len(paragraphs) + 2, "a running head is translated once"
    assert 3 < len(desk.pages) <= len(pypdfium2.PdfDocument(desk.path))


def test_a_paragraph_goes_on_past_its_footnote_which_stays_linked(desk):
    first, second = prose(2, most=26)[0], " ".join(prose(7, seed=2)).replace(".", ",") + " until the end."
    source = (
        f'#set page("a6")\n#set par(justify: true)\n{first}#footnote[Or so he said.] Then more.\n\n{second[:1500]} end.'
    )
    found = desk.read(books.pdf(source), "en")
    assert found == [f"{first}<m1/> Then more.", f"{second[:1500].strip()} end.", "Or so he said."]
    html = desk.write(format="html").decode()
    assert '<a href="#a1" role="doc-noteref"><sup>1</sup></a>' in html
    assert re.search('<aside id="a1" role="doc-footnote"><p class="note"><sup>1</sup> ?Be fb', html)


def test_headings_emphasis_lists_verse_tables_links_and_figures_are_kept(desk):
    one, two, three = prose(3)
    source = f"""= The Lamp
{one} She was _very tired_ and *cross* at #link("https://example.org/")[the harbour] today.

- oil for the lamp
- wicks

The sea is calm tonight, \\ The tide is full

{two}
#figure(polygon(fill: red, (0pt, 60pt), (40pt, 0pt), (80pt, 60pt), (90pt, 70pt), (9pt, 70pt)), caption: [A rock])
== Tides
#table(columns: 3, inset: 6pt)[Day][High][Low][Monday][12][3][Tuesday][11][4]
{three}"""
    html = desk.translate(books.pdf(source), lambda segment: segment, format="html").decode()
    html = re.sub(r'<span id="\w+"></span>|\n', "", html)
    assert "<h1>The Lamp</h1>" in html and "<h2>Tides</h2>" in html and desk.book["title"] == "The Lamp"
    assert '<i>very tired</i> and <b>cross</b> at <a href="https://example.org/">the harbour</a>' in html
    assert "<li>• oil for the lamp</li><li>• wicks</li>" in html and "tonight,<br/>The tide" in html
    assert "<tr><td><p>Monday</p></td><td><p>12</p></td><td><p>3</p></td></tr>" in html
    assert re.search("<img [^>]*></p><p[^>]*>Figure.1: A rock", html)


def test_a_drop_cap_joins_its_word(desk):
    lines = (
        "/F 40 Tf 40 300 Td (T) Tj /F 10 Tf 26 22 Td (he keeper climbed the stairs and lit) Tj 0 -12 Td (the lamp.) Tj"
    )
    assert desk.read(drawn(f"BT {lines} ET")) == ["The keeper climbed the stairs and lit the lamp."]


def test_right_to_left_and_turned_pages_are_read_in_order(desk):
    hebrew = " ".join(["השומר עלה במדרגות והדליק את המנורה בלילה"] * 6) + "."
    assert desk.read(books.pdf(f'#set page("a6")\n#set text(lang: "he")\n{hebrew}'), "he") == [hebrew]
    (text,) = prose(1)
    assert desk.read(books.pdf(f"#rotate(-90deg, reflow: true, box(width: 9cm)[{text}])"), "en") == [text]


def test_a_hidden_text_layer_is_used_once_and_its_picture_dropped(desk, monkeypatch):
    monkeypatch.delattr(ocr, "read_page")
    line = "The keeper climbed the stairs and lit the lamp and"
    page = drawn(f"q 400 0 0 400 0 0 cm /I Do Q BT 3 Tr /F 12 Tf 40 300 Td ({line}) Tj 0 -14 Td ({line.lower()}) Tj ET")
    assert desk.read(page) == [f"{line} {line.lower()}"]
    assert b"<img" not in desk.write(format="html")


GERMAN = (
    "Der Wärter stieg die Treppe hinauf und zündete die Lampe an, während draußen die großen Schiffe vorüberzogen. "
    "Später saß er am Fenster und hörte, wie der Wind über die Dächer der kleinen Stadt fuhr."
)


@pytest.mark.parametrize(("turn", "language"), [(0, None), (90, "de"), (270, "de")])
def test_a_scan_is_read_by_ocr_in_its_own_language_and_never_again(desk, monkeypatch, turn, language):
    source = books.scan(books.pdf(f"#set page(width: 11cm, height: 9cm)\n{GERMAN}\n\n{GERMAN}"), turn)
    assert list(map(plain, desk.read(source, language))) == [GERMAN] * 2
    assert desk.book["language"] == "de"
    monkeypatch.delattr(ocr, "read_page")
    assert "Qre Jäegre" in pdf_text(desk.write(to="fr"))


def test_a_heading_with_its_letters_spread_out_is_read_as_words(desk):
    line = " ".join(f"({letter}) {-700 if letter == 'E' else -300}" for letter in "THELAMP")
    assert desk.read(drawn(f"BT /F 12 Tf 40 300 Td [{line}] TJ ET")) == ["THE LAMP"]


def test_a_ragged_line_that_stops_early_before_a_capital_does_not_end_its_paragraph(desk):
    lines = [
        "The keeper climbed the stairs and lit the lamp, and then he",
        "wrote a long letter about the ships to his friend",
    ]
    lines += ["Mr. Gull, who never read it, being far away at sea that year."]
    shown = "".join(f"({line}) Tj 0 -12 Td " for line in lines)
    assert desk.read(drawn(f"BT /F 10 Tf 40 300 Td {shown} ET")) == [" ".join(lines)]


def test_a_ruled_table_keeps_each_cell_whole(desk):
    cells = [
        "Day",
        "Remarks",
        "Monday The First",
        "Fog. The boat came late and left before the tide",
        "Tuesday",
        "Fair",
    ]
    source = "#table(columns: (2.2cm, 4cm), align: horizon)" + "".join(f"[{cell}]" for cell in cells)
    assert desk.read(books.pdf(source), "en") == cells


def test_facing_pages_that_slant_their_own_ways_are_read_in_order(desk):
    left, right = prose(2, most=60)
    pages = f"grid(columns: 2, gutter: 2cm, rotate(-2deg)[{left}], rotate(1.5deg)[{right}])"
    found = desk.read(books.scan(books.pdf(f"#set page(width: 21cm, height: 8cm, margin: 1cm)\n#{pages}")), "en")
    assert " ".join(found) == f"{left} {right}"
