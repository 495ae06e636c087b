"""The file that the original layout writes: sound, and with all that the source had but its text."""

import io
import json

import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name

from octavo_documents.json_lines import JsonLines, write_lines
from octavo_documents.layout import parts, source
from octavo_documents.layout.output import Copier, Output
from octavo_documents.reading import Reading
from tests.support import books
from tests.unit.documents.samples import drawn
from tests.unit.documents.test_layout import LONGER, PAGE, laid_out, pictures_of
from tests.unit.documents.test_pdf import prose

PAGES = "#pagebreak()\n".join(f"{text} See #link(<end>)[1887].\n" for text in prose(3, most=30))
BOOK = books.pdf(f"{PAGE}#set text(hyphenate: false)\n= The Lamp\n{PAGES}\n= The End <end>")


def changed(change=lambda pdf: None, **options):
    with pikepdf.open(io.BytesIO(BOOK)) as pdf:
        change(pdf)
        pdf.save(out := io.BytesIO(), **options)
    return out.getvalue()


def inherit(pdf):
    pdf.Root.Pages.MediaBox, pdf.Root.Pages.Resources = pdf.pages[0].MediaBox, pdf.pages[0].Resources
    del pdf.pages[0].obj.MediaBox, pdf.pages[0].obj.Resources


def in_a_form(pdf):
    page = pdf.pages[0]
    form = pdf.make_stream(page.Contents.read_bytes(), Subtype=Name.Form, BBox=page.MediaBox, Resources=page.Resources)
    page.Contents, page.Resources = pdf.make_stream(b"/X Do"), Dictionary(XObject=Dictionary(X=form))


@pytest.fixture(scope="module")
def expected(desk):
    desk.read(BOOK, "en")
    return pictures_of(laid_out(desk, LONGER)[0])


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(changed(inherit), id="inherited attributes"),
        pytest.param(changed(in_a_form), id="a form"),
        pytest.param(changed(encryption=pikepdf.Encryption(owner="secret", user="")), id="an owner's password"),
        pytest.param(changed(object_stream_mode=pikepdf.ObjectStreamMode.generate), id="object streams"),
        pytest.param(changed(qdf=True), id="indirect lengths"),
        pytest.param(changed().replace(b"startxref\n", b"startxref\n9"), id="a lost table"),
    ],
)
def test_however_the_source_is_stored_the_result_is_the_same_and_sound(desk, monkeypatch, expected, data):
    monkeypatch.setattr(source, "_PAGES_PER_OPENING", 1)
    monkeypatch.setattr(parts, "_FIRST_PAGES", 2)
    desk.read(data, "en")

    assert pictures_of(laid_out(desk, LONGER)[0]) == expected
    with pikepdf.open(desk.out, attempt_recovery=False) as pdf, pikepdf.open(io.BytesIO(data)) as before:
        assert pdf.check_pdf_syntax() == [] and not pdf.is_encrypted
        (link,) = pdf.pages[0].Annots
        assert pikepdf.NameTree(pdf.Root.Names.Dests)[str(link.Dest)][0].objgen == pdf.pages[2].obj.objgen
        old = {it.read_bytes() for it in before.objects if isinstance(it, pikepdf.Stream)}
        kept = old & {it.read_bytes() for it in pdf.objects if isinstance(it, pikepdf.Stream)}
        assert kept and not any(b"]TJ" in it or b"] TJ" in it for it in kept), "its fonts, but none of its text"


@pytest.mark.parametrize("entries", [{}, {"Matrix": [1, 0, 0]}, {"Group": Dictionary(S=Name.Transparency)}])
def test_a_drawing_in_a_form_stays_whatever_the_form_says_of_itself(desk, entries):
    def draw(pdf):
        page, words = pdf.pages[0], b"" if "Matrix" in entries else pdf.pages[0].Contents.read_bytes()
        own = {"Subtype": Name.Form, "BBox": page.MediaBox, "Resources": page.Resources}
        form = pdf.make_stream(b"q 1 0 0 rg 0 0 20 20 re f Q " + words, **own, **entries)
        page.Contents = pdf.make_stream(b"/X Do " + page.Contents.read_bytes() * (not words))
        page.Resources = Dictionary(dict(page.Resources.items()) | {"/XObject": Dictionary(X=form)})

    desk.read(changed(draw), "en")
    assert laid_out(desk, LONGER)[0][0].render().to_pil().convert("RGB").getpixel((10, 390)) == (255, 0, 0)


def test_a_page_that_is_listed_twice_is_written_twice(desk, monkeypatch):
    monkeypatch.setattr(source, "_PAGES_PER_OPENING", 1)
    with pikepdf.open(io.BytesIO(data := changed())) as pdf:
        first, _, last = (b"%d 0 R" % page.obj.objgen[0] for page in pdf.pages)
    twice = data.replace(last + b" ] /Type /Pages", first.ljust(len(last)) + b" ] /Type /Pages")
    desk.read(twice, "en")
    result, _ = laid_out(desk, LONGER)

    texts = [page.get_textpage().get_text_range() for page in result]
    assert twice != data and [LONGER("The Lamp") in it for it in texts] == [True, False, True]


def test_objects_are_copied_whatever_they_hold_and_however_long_their_chain():
    with pikepdf.new() as pdf:
        odd = pikepdf.Object.parse(rb"<</A#20#e9#23 (see 1 0 R \) 2 0 R \\) /B [1 -.000001 true null <ff00> /R 0 /R]>>")
        chain = pdf.make_indirect(Array([]))
        for _ in range(5000):
            chain = pdf.make_indirect(Array([7, chain]))
        output = Output(out := io.BytesIO(), "1.7")
        copier = Copier(pdf, output)
        root = copier.entries(pdf.Root) | {"/Whole": copier.copy(odd), "/Entries": copier.entries(odd)}
        output.end({"/Root": output.add(root | {"/Chain": copier.copy(chain), "/Numbers": (0, 100, -0.5, 1e-9)})})

    with pikepdf.open(out, attempt_recovery=False) as pdf:
        assert pdf.Root.Whole.unparse() == pdf.Root.Entries.unparse() == odd.unparse()
        assert list(pdf.Root.Numbers) == [0, 100, -0.5, 0]
        chain = pdf.Root.Chain
        for _ in range(5000):
            chain = chain[1]
        assert len(chain) == 0


def test_some_scans_are_loaded_without_the_rest_from_notes_that_stay_json(tmp_path):
    scans = {number: {"lines": [f'line\n"{number}"}}']} for number in (0, 5, 12)}
    Reading(sheets=[0, 5], scans=scans).save(notes := tmp_path / "notes")
    some = Reading.load(notes, only=range(4, 6))

    assert (some.scans, some.sheets, Reading.load(notes).scans) == ({5: scans[5]}, [0, 5], scans)
    notes.write_text(json.dumps(json.loads(notes.read_text())))  # on one line, as earlier releases wrote them
    assert Reading.load(notes, only=range(4, 6)).scans == scans


def test_pages_in_a_file_read_as_the_list_did(tmp_path):
    pages = [[["a\nb", "\u2028é\ud800"], None], [[], []], [["c"], ["d"]]]
    stored = JsonLines(write_lines(tmp_path / "pages", pages))

    assert (list(stored), stored[-1], stored[1:], list(reversed(stored))) == (pages, pages[-1], pages[1:], pages[::-1])


def test_the_file_has_an_identifier_that_follows_its_content(desk):
    def identifier(translate):
        laid_out(desk, translate)
        with pikepdf.open(desk.out) as pdf:
            return bytes(pdf.trailer.ID[0])

    desk.read(drawn("BT /F 12 Tf 50 300 Td (The lamp is lit.) Tj ET"), "en")
    assert identifier(str.upper) == identifier(str.upper) != identifier(str.title)
