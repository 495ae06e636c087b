import base64
import io
import re

import docx as word
import pypdf
import pypdfium2
import pypdfium2.raw
import pytest
from PIL import Image

from octavo_documents import FORMATS, Unreadable
from octavo_documents.editions import typesetting
from tests.support import books
from tests.unit.documents.desk import epubcheck_errors, pdf_text

RICH = books.epub(
    '<h1>Dusk</h1><p>She was <span class="slant">very</span> tired<a href="2.xhtml#n" id="r"><sup>1</sup></a> of '
    '<a href="https://example.org/a b">it</a>, <a href="javascript:go()">all</a> <a href="gone.xhtml">told</a>.</p>'
    '<figure><img src="pixel.png" alt="A gull"/><figcaption>Seen</figcaption></figure><hr/>'
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="4"/></svg>'
    '<ol start="3"><li>Oil<ul><li>Best</li></ul></li></ol><blockquote><p>One<br/>two</p></blockquote>'
    '<table><tr><td rowspan="2">Tide</td><td colspan="2">High</td></tr><tr><td>Six</td></tr></table><pre>a = {b}</pre>',
    '<h1>Notes</h1><p id="n">A note. <a href="1.xhtml#r">↩</a></p>',
    css=".slant { font-style: italic }",
)
VITHKUQI = "\U00010570\U00010597"  # a script newer than the fonts
SOURCES = {
    "epub": RICH,
    "docx": books.docx(),
    "pdf": books.pdf(f"She was _very_ tired. {books.SENTENCE * 3}"),
    "txt": "She was _very_ tired.",
    "md": "# Dusk\n\nShe was *very* tired.",
    "html": "<p>She was <em>very</em> tired.",
}


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_any_format_gives_any_other_with_its_emphasis_and_always_the_same_bytes(desk, source, target):
    result = desk.translate(SOURCES[source], format=target)
    assert desk.book["format"] == source and desk.written["extension"] == target
    assert desk.write(format=target) == result
    assert any("Fur jnf <m1>irel</m1> gverq" in segment for segment in desk.read(result, "en"))


def test_a_new_epub_is_valid_even_if_bilingual_partial_and_right_to_left(desk):
    page = desk.translate(RICH, lambda segment: segment, to="en", format="html")
    files = books.unzipped(desk.translate(page, format="epub", to="ar", bilingual=True, skip={2}))
    assert epubcheck_errors(desk.out) == []
    assert sum(name.endswith(".png") for name in files) == 2
    assert (
        b'href="chapter2.xhtml#a2"' in files["book/chapter1.xhtml"]
        and b"javascript" not in files["book/chapter1.xhtml"]
    )


def test_a_new_docx_has_headings_tables_pictures_and_links(desk):
    document = word.Document(io.BytesIO(desk.translate(RICH, format="docx")))
    assert [p.text for p in document.paragraphs if p.style.name == "Heading 1"] == ["Qhfx", "Abgrf"]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [
        ["Gvqr", "Uvtu", "Uvtu"],
        ["", "Fvk", ""],
    ]
    assert len(document.inline_shapes) == 2
    assert "https://example.org/a%20b" in [link.address for p in document.paragraphs for link in p.hyperlinks]


def test_a_pdf_is_a_book_with_a_title_page_contents_and_figures(desk):
    document = pypdfium2.PdfDocument(result := desk.translate(RICH, format="pdf", bilingual=True))
    assert document[0].get_textpage().get_text_range() == "Gur Ynzc"
    assert [mark.get_title() for mark in document.get_toc()] == ["Qhfx", "Abgrf"]
    assert sum(1 for page in document for _ in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])) == 2
    assert pdf_text(result).count("Qhfx") == 2 and "She was very tired" in pdf_text(result)


def test_a_translation_is_never_read_as_typesetting_code(desk):
    code = '#read("book.typ") $x$ *a* @b \\ //'
    assert code in pdf_text(desk.translate("Dusk.", lambda _: code, format="pdf"))


@pytest.mark.parametrize(
    ("to", "text"),
    [
        ("ar", "مصباح"),
        ("hi", "दीपक"),
        ("th", "ตะเกียง"),
        ("am", "መብራት"),
        pytest.param("ja", "灯台の光", marks=pytest.mark.slow),
    ],
)
def test_a_pdf_has_fonts_for_the_target_script(desk, to, text):
    result = desk.translate("Dusk.", lambda _: text, to=to, format="pdf")
    assert set(text) <= set(pdf_text(result)) and b"+Noto" in result


def test_a_script_with_no_font_gives_an_epub_rather_than_empty_boxes(desk):
    desk.translate(SOURCES["pdf"], lambda s: s + VITHKUQI * 20, to="sq")
    assert desk.written["extension"] == "epub"
    with pytest.raises(Unreadable, match="Choose EPUB"):
        desk.write(lambda s: s + VITHKUQI * 20, to="sq", format="pdf")


@pytest.mark.parametrize("part_characters", [100, typesetting.PART_CHARACTERS])
def test_links_bookmarks_and_page_numbers_hold_across_the_parts_of_a_pdf(desk, monkeypatch, part_characters):
    monkeypatch.setattr(typesetting, "PART_CHARACTERS", part_characters)
    prose = f"<p>{books.SENTENCE * 20}</p>" * 4
    source = books.epub(
        f'<h1>Dusk</h1><p id="back">See <a href="2.xhtml#n">there</a>.</p>{prose}<h2>Night</h2><p>Dark.</p>',
        f'<h1>Dawn</h1>{prose}<p>A <span id="n"></span>note, <a href="1.xhtml#back">once</a>.</p>',
    )
    book = pypdf.PdfReader(io.BytesIO(desk.translate(source, lambda segment: segment, format="pdf")), strict=True)
    texts = [page.extract_text() for page in book.pages]
    dusk, night, dawn, note = (
        next(number for number, text in enumerate(texts) if word in text and number > 1)
        for word in ("Dusk", "Night", "Dawn", "note")
    )

    def links(number):
        return [book.get_page_number(link["/Dest"][0].get_object()) for link in book.pages[number].annotations]

    assert dusk < night < dawn < note
    assert (links(1), links(dusk), links(note)) == ([dusk, night, dawn], [note], [dusk])
    first, (inner,), last = book.outline
    assert list(map(book.get_destination_page_number, (first, inner, last))) == [dusk, night, dawn]
    printed = [text.split()[-1] for text in texts[2:]]
    assert book.page_labels == ["i", "ii", *printed] and printed == [str(n) for n in range(1, len(texts) - 1)]
    assert re.findall(r"\d+", texts[1]) == [book.page_labels[number] for number in (dusk, night, dawn)]
    assert (book.metadata.title, book.root_object["/Lang"]) == ("The Lamp", "de")


SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 60 90">'
    '<image width="60" height="90" preserveAspectRatio="none" xlink:href="{}"/></svg>'
)


def is_red(encoded):
    red, green, _ = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB").resize((1, 1)).getpixel((0, 0))
    return red > 200 and green < 50


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cover.svg", SVG.format("art/red.png")),
        ("cover.svg", SVG.format(f"data:image/png;base64,{base64.b64encode(books.PIXEL).decode()}")),
        ("cover.xhtml", books.xhtml(SVG.format("art/red.png"))),
    ],
    ids=["linked", "embedded", "on a page"],
)
def test_a_cover_may_be_wrapped_in_svg(desk, name, content):
    files = books.unzipped(books.epub(files={f"book/{name}": content, "book/art/red.png": books.PIXEL}))
    files["book/package.opf"] = files["book/package.opf"].replace(b"pixel.png", name.encode())
    desk.read(books.zipped(files))
    assert is_red(desk.book["cover"][1])


def test_a_picture_wrapped_in_svg_is_kept_in_another_format_unless_it_is_outside_the_book(desk, tmp_path):
    (tmp_path / "red.png").write_bytes(books.PIXEL)
    files = {"book/a.svg": SVG.format("pixel.png"), "book/b.svg": SVG.format(tmp_path / "red.png")}
    page = desk.translate(books.epub('<p>Dusk <img src="a.svg"/><img src="b.svg"/></p>', files=files), format="html")
    assert list(map(is_red, re.findall(rb'base64,([^"]+)', page))) == [True, False]
