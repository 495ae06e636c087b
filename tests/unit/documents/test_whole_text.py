"""Ordinary files in which text is easy to skip or to damage."""

import email.policy
import io
import re

import docx
import pypdfium2
import pytest

from octavo_documents.sources.pdf import ocr
from octavo_documents.text_encoding import detect
from tests.support import books
from tests.support.books import rot13, run, unzipped
from tests.unit.documents import samples
from tests.unit.documents.desk import pdf_text
from tests.unit.documents.samples import DAWN, DUSK, SAMPLES, WRAPPED, drawn, lines, markdown, paragraph, word

PARAGRAPH = " ".join(WRAPPED)
SEGMENTS = {
    "indented prose": [DAWN, "The end."],
    "admonition": ["Mind the stairs", DAWN, "Then he slept."],
    "long note": ["He woke.", "Or so he said.", DAWN, "The end."],
    "prices": ["Oil was 5$, which was dear, and wicks 2$ a box. It holds that <m1/> is even."],
    "toml": [DAWN, "The Rock"],
    "heading link": ["See <m1>the log</m1>.", "The log", DAWN],
    "bracket formula": ["The beam is <m1/> wide."],
    "dialects": [
        "As <m1/> and <m2/> say, see <m3>the log</m3> and <m4/>.",
        "Keep it lit",
        "Always.",
        "Low oil",
        "Order more.",
    ],
    "html block": ["A gull", "The lamp was <m1/>never<m2/> out."],
    "svg text": ["He <m1>wound</m1> the clock.", "Round the bend"],
    "svg page": [DAWN],
    "mtext": [f"{DUSK} <m1/>", "for every ship"],
    "description": ["A tale of <m1>one</m1> night."],
    "css content": ["Keeper's note:"],
    "embedded html": [DAWN],
    "fraction": ["Take <m1/>"],
    "symbol": ["Add 5 <m1/>g at angle <m2/> only."],
    "hidden": [DAWN],
    "chart": ["Ships by <m1>night</m1>", "Steamers", "Winter", "Trim it"],
    "choices": [DAWN, "Calm sea", "Lamps", "oil"],
    "word code": ["Call <m1/> first."],
    "clauses": ["Oil", "Wicks", "Spare"],
    "line numbers": [PARAGRAPH],
    "printed twice": [PARAGRAPH],
    "answers": [
        text
        for ships, count in samples.ANSWERS
        for text in (f"Count the {ships} that came by in the night.", f"The answer is {count}.")
    ],
    "sideways table": [PARAGRAPH, "Ship", "Time of passing", "Steamer", "At dusk", "Barge", "At dawn"],
    "clipped": [PARAGRAPH],
    "subtitles": ["The keeper climbed the stairs and lit <m1>the lamp</m1>.", "Who is there?", "Only me."],
    "baltic": [samples.LITHUANIAN],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_text_is_read_whole_and_nothing_else_is(desk, name):
    """Books are stored with these segments. To give others, the readers need a new version."""
    found = [text for text in desk.read(SAMPLES[name], "en") if text not in (DUSK, "The Lamp", "Chapter 1")]
    assert found == SEGMENTS[name]
    assert "unread" not in desk.left_out


@pytest.mark.parametrize(
    ("name", "part", "wanted"),
    [
        ("admonition", None, f'!!! warning "Zvaq gur fgnvef"\n\n    {rot13(DAWN)}\n\n    Gura ur fyrcg.'),
        ("long note", None, f"[^1]: Be fb ur fnvq.\n\n    {rot13(DAWN)}\n"),
        ("toml", None, '+++\ntitle = "Gur Ebpx"\ndraft = false\n+++'),
        ("heading link", None, '(#the-log).\n\n## <a id="the-log"></a>Gur ybt'),
        ("bracket formula", None, "vf \\(\\alpha + b_1\\) jvqr.\n\n\\[\n\\sum_i x_i\n\\]"),
        ("dialects", None, "[@lamp1901, p. 3] naq @rock fnl, frr [[Old Log|gur ybt]] naq {{< ref other >}}."),
        ("dialects", None, ":::tip Xrrc vg yvg\nNyjnlf.\n:::\n\n> [!note] Ybj bvy\n> Beqre zber."),
        ("html block", None, 'jnf <b>arire</b> bhg. <img src="a.png" alt="N thyy"></p>'),
        ("svg page", "book/plate.svg", rot13(DAWN)),
        ("description", "book/package.opf", ">&lt;p&gt;N gnyr bs &lt;b&gt;bar&lt;/b&gt; avtug.&lt;/p&gt;<"),
        ("css content", "book/style.css", '"Xrrcre\'f abgr: " } a { content: "\\2014" }'),
        ("embedded html", "word/more.html", rot13(DAWN)),
        ("chart", "word/chart.xml", '<a:t>Fuvcf ol </a:t></a:r><a:r><a:rPr b="1"/><a:t>avtug'),
        ("choices", "word/document.xml", ' XE "Ynzcf:bvy" \\b'),
        ("hidden", "word/document.xml", '<w:vanish/></w:rPr><w:t xml:space="preserve"> Check this first.'),
    ],
)
def test_a_translation_takes_its_place_and_the_syntax_around_it_stays(desk, name, part, wanted):
    result = desk.translate(SAMPLES[name])
    assert wanted in (unzipped(result)[part] if part else result).decode()


@pytest.mark.parametrize(
    ("name", "format", "wanted"),
    [
        ("fraction", "txt", "Take ½+10³\n"),
        ("fraction", "html", "Take ½+10<sup>3</sup>"),
        ("symbol", "html", "Add 5 µg at angle α only."),
        ("hidden", "txt", f"{DAWN}\n"),
        ("chart", "txt", "Ships by night\n\nSteamers, Winter\n\nTrim it\n"),
        ("clauses", "txt", "(g) Oil\n\n(h) Wicks\n\n  h.IV Spare\n"),
        ("clauses", "md", "- (g) Oil"),
        ("embedded html", "txt", DAWN),
        ("heading link", "html", '<a href="#a1">the log</a>'),
    ],
)
def test_signs_and_labels_stay_themselves_in_another_format(desk, name, format, wanted):
    assert wanted in desk.translate(SAMPLES[name], lambda segment: segment, format=format).decode()
    assert not desk.written["left_out"]


def test_formulas_and_list_labels_of_a_web_page_survive_in_plain_text(desk):
    math = "<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mi>b</mi></msqrt></mfrac><msup><mi>e</mi><mi>x</mi></msup>"
    page = f'<html><p>So <math>{math}</math>, H<sub>2</sub>O, 2<sup>nd</sup></p><ol type="i" start="4"><li>Oil<li value="9">Wick'
    assert desk.translate(page, str, format="txt").decode() == "So (a+1)/(√b) e^x, H₂O, 2nd\n\niv. Oil\n\nix. Wick\n"


NOTED = {
    "md": markdown("He woke.[^a] It was late.\n\n[^a]: Or *so* he said."),
    "docx": word(
        paragraph(run("He woke."), '<w:r><w:footnoteReference w:id="2"/></w:r>', run(" It was late.")),
        footnotes=f'<w:footnote w:id="2"><w:p><w:r><w:footnoteRef/></w:r>{run(" Or ")}'
        f"{run('so', '<w:i/>')}{run(' he said.')}</w:p></w:footnote>",
    ),
    "epub": books.epub(
        '<p>He woke.<a id="r" epub:type="noteref" href="#n">1</a> It was late.</p>'
        '<aside id="n" epub:type="footnote"><p>1. Or <i>so</i> he said. <a href="#r">↩</a></p></aside>'
    ),
    "odt": samples.odt(
        "<text:p>He woke."
        + samples.odt_note('Or <text:span text:style-name="I">so</text:span> he said.')
        + " It was late.</text:p>"
    ),
    "fb2": samples.fb2(
        '<p>He woke.<a l:href="#n" type="note">[1]</a> It was late.</p>',
        '<section id="n"><title><p>1</p></title><p>Or <emphasis>so</emphasis> he said.</p></section>',
    ),
    "pdf": books.pdf(f"{DUSK} {DUSK}\n\nHe woke.#footnote[Or _so_ he said.] It was late."),
}


@pytest.mark.parametrize("source", NOTED)
def test_a_footnote_is_a_footnote_in_every_format_that_has_them(desk, source):
    desk.read(NOTED[source], "en")
    as_word, as_epub, as_pdf = (desk.write(str, "en", format) for format in ("docx", "epub", "pdf"))
    assert re.search(
        r"woke\.\[\^\w\] It was late\.\n\n\[\^\w\]: Or \*so\* he said\.\s*$", desk.write(str, "en", "md").decode()
    )
    assert re.search(
        rb'epub:type="noteref".*epub:type="footnote".*<i>so</i>', b"".join(unzipped(as_epub).values()), re.S
    )
    assert re.search(r"woke\.\s*[1a] It was late\.\s*[1a]\s*Or so he said", pdf_text(as_pdf))
    assert (
        b"footnoteReference" in unzipped(as_word)["word/document.xml"]
        and b"said" in unzipped(as_word)["word/footnotes.xml"]
    )
    assert source == "docx" or docx.Document(io.BytesIO(as_word)).paragraphs[-1].text == "He woke. It was late."


@pytest.mark.parametrize(
    ("front", "wanted"),
    [
        ("---\n# Draft\nsort-key: a\ntitle: >\n  The\n  Rock\ntags: [sea]\n---\n", "title: 'Gur Ebpx'\ntags: [sea]\n"),
        ('{\n  "title": "The Rock",\n  "layout": "page"\n}\n', '"title": "Gur Ebpx",\n  "layout": "page"'),
        ("% The Rock\n% Anon\n\n", "% Gur Ebpx\n% Anon\n"),
    ],
)
def test_front_matter_of_any_dialect_keeps_its_keys(desk, front, wanted):
    assert wanted in desk.translate(markdown("## Dawn", front)).decode()


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("    light(lamp)\n    oil = oil - 1", None),
        ("```{note}\nMind it.\n```", "```{note}\nZvaq vg.\n```"),
        ("??? tip\n    - Oil\n    - Wicks", "??? tip\n    - Bvy\n    - Jvpxf"),
        ("So^[he *said*] \\[sic\\] [it]{.smallcaps} :tada:", "Fb^[ur *fnvq*] \\[fvp\\] [vg]{.smallcaps} :tada:"),
        ("设$a+b$为 $5 and $6", "设$a+b$为 $5 naq $6"),
        ("> <p>One\n> two</p>", "> <p>Bar\n> gjb</p>"),
    ],
)
def test_markdown_tells_prose_from_syntax(desk, body, wanted):
    assert desk.translate(markdown(body)).decode().endswith(f"\n\n{wanted or body}\n")


def test_a_web_archive_and_a_document_inside_a_document_are_translated(desk):
    page = email.message.EmailMessage()
    page["MIME-Version"] = "1.0"
    page.add_related(f"<html><p>{DAWN}</p></html>", subtype="html")
    related = {
        "a": ("aFChunk", "a.mht", page.as_bytes()),
        "b": ("aFChunk", "b.docx", books.docx(paragraph(run("Noon")))),
    }
    related["c"] = ("aFChunk", "c.rtf", "{\\rtf1 Night}")
    files = unzipped(desk.translate(word("".join(f'<w:altChunk r:id="{key}"/>' for key in related), related)))
    assert (
        rot13(DAWN)
        in email.message_from_bytes(files["word/a.mht"], policy=email.policy.default).get_body(("html",)).get_content()
    )
    assert b"Abba" in unzipped(files["word/b.docx"])["word/document.xml"]
    assert desk.left_out["embedded"] == [""]


def test_a_numbered_list_and_a_running_foot_are_still_told_from_line_numbers_and_answers(desk):
    items = [f"Count the {ships} that came by in the night." for ships, _ in samples.ANSWERS]
    pages = (
        drawn(lines(items, y=250) + lines("1234", x=22, y=250) + samples.line(f"Log, sheet {n + 7}.", 50, 30))
        for n in range(4)
    )
    desk.read(samples.bound(*pages), "en")
    assert "4" in desk.write(str, format="txt").decode().rpartition("yachts")[2]
    assert desk.left_out["running_head"] == [f"Log, sheet {n}." for n in range(7, 11)]


def test_print_that_the_text_layer_lacks_is_read_by_ocr_once(desk, monkeypatch):
    typed = drawn(lines([DAWN]))
    document = pypdfium2.PdfDocument(books.scan(drawn(lines(WRAPPED))))
    stamp = [
        "Given to the harbour library by the lighthouse board, and",
        "copied there from the only known volume, which is not",
    ]
    page = document[0]
    page.insert_obj(
        pypdfium2.PdfDocument(drawn(lines([*stamp, "to be lent or taken from the reading room."], y=80)))
        .page_as_xobject(0, document)
        .as_pageobject()
    )
    page.gen_content()
    document.save(stamped := io.BytesIO())
    found = " ".join(
        desk.read(samples.bound(books.scan(drawn(lines(WRAPPED))), typed, stamped.getvalue(), typed), "en")
    )
    assert found.count("trimmed the wick") == 2 and found.count("harbour library") == 1
    monkeypatch.delattr(ocr, "read_page")
    assert desk.write(str, format="txt").count(b"trimmed the wick") == 2


def test_a_passage_in_a_font_with_no_map_to_unicode_is_read_by_ocr(desk):
    source = drawn(lines(WRAPPED) + lines([DAWN], y=230, font="G") + lines(WRAPPED, y=180))
    private = "1 beginbfrange <21> <7e> <e021> endbfrange"
    font = b"/G<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R>>/F<<"
    mapping = f"6 0 obj<</Length {len(private)}>>stream\n{private}\nendstream endobj\ntrailer".encode()
    assert desk.read(source.replace(b"/F<<", font).replace(b"trailer", mapping), "en") == [PARAGRAPH, DAWN, PARAGRAPH]
    assert not desk.left_out


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Bākas sargs uzkāpa pa kāpnēm un iededza lampu, bet kuģi tumsā slīdēja garām.", "cp1257"),
        (samples.LITHUANIAN, "iso8859_4"),
        ("Смотритель поднялся по лестнице и зажёг лампу, а корабли проходили в темноте.", "iso8859_5"),
        ("ผู้ดูแลประภาคารเดินขึ้นบันไดและจุดตะเกียง เรือแล่นผ่านไปในความมืด", "cp874"),
        ("Der Wärter stieg hinauf und zündete die Lampe an, während draußen Schiffe vorüberzogen.", "cp850"),
        ("Latarnik wszedł po schodach i zapalił lampę, a statki płynęły w ciemności aż do świtu.", "cp852"),
        ("Le gardien a le cœur gai : il a allumé la lampe à côté de la fenêtre.", "iso8859_15"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_rarer_encodings_are_read(desk, text, encoding):
    assert desk.read(text.encode(encoding), "en") == [text]


def test_a_guess_with_a_rival_is_doubtful_and_a_named_encoding_settles_it(desk):
    assert not detect(SAMPLES["baltic"]).doubtful
    source = "Dusk\n\nDawn\n\nNoon\n\nThe keeper was called Eglė.".encode("cp1257")
    guessed = desk.read(source, "en")[-1]
    assert desk.report["encoding_doubtful"] and desk.report["first_lines"] == ["Dusk", "Dawn", "Noon", guessed]
    for encoding, name in (("cp1257", "Rtyė"), ("cp1252", "Rtyë")):
        desk.read(source, "en", encoding=encoding)
        assert (desk.report["encoding"], desk.report["encoding_doubtful"]) == (encoding, False)
        assert desk.write().decode().endswith(f"{name}.\n")


def test_a_stray_byte_in_utf_8_spoils_no_other_letter_and_is_named(desk):
    text = "“Café?” she asked — “Déjà vu.”"
    assert desk.read(text.encode() + b"\n\nNa\xefve", "en")[0] == text and desk.report["encoding_doubtful"]
