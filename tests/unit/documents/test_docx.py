import io

import docx as word
from lxml import etree

from tests.support.books import docx, run, unzipped

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def p(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def sign(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field(instruction, result):
    return f"{sign('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{sign('separate')}{run(result)}{sign('end')}"


def part(data, name="document"):
    return etree.fromstring(unzipped(data)[f"word/{name}.xml"])


def paragraphs(data):
    return word.Document(io.BytesIO(data)).paragraphs


def test_runs_that_word_split_for_no_visible_reason_are_joined(desk):
    runs = [run("The li"), '<w:proofErr w:type="spellStart"/>', run("ght", '<w:lang w:val="en-GB"/><w:noProof/>')]
    runs += ['<w:bookmarkStart w:id="0" w:name="_GoBack"/>', run("house was ", '<w:rFonts w:hint="cs"/>')]
    runs += [run("very", "<w:i/>"), run(" "), run("old", '<w:i w:val="1"/><w:iCs/>'), run(" by then")]
    assert desk.read(docx(p(*runs))) == ["The lighthouse<m1/> was <m2>very old</m2> by then"]


def test_formatting_follows_its_words(desk):
    source = docx(p(run("A "), run("red", "<w:b/>"), run(" lamp shone")))
    (paragraph,) = paragraphs(desk.translate(source, lambda _: "Une lampe <m1>rouge</m1>"))
    assert [(r.text, r.bold) for r in paragraph.runs] == [("Une lampe ", None), ("rouge", True)]


def test_text_is_translated_wherever_word_keeps_it(desk):
    box = f"<w:txbxContent>{p(run('Boxed'))}</w:txbxContent>"
    drawing = f'<w:drawing><docPr descr="A gull"/>{box}</w:drawing>'
    both = f'<mc:Choice Requires="w">{drawing}</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>'
    body = (
        p(run("Dusk"), properties='<w:pStyle w:val="H"/>')
        + f"<w:tbl><w:tr><w:tc>{p(run('Cell'))}</w:tc></w:tr></w:tbl>"
    )
    body += p(run("Beside "), f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>", run("it"))
    body += p(run("Kept "), f"<w:ins>{run('added')}</w:ins><w:del><w:r><w:delText>removed</w:delText></w:r></w:del>")
    body += p(f"<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent>{run('Control')}</w:sdtContent></w:sdt>")
    parts = {kind: f"<w:{kind[:-1]}>{p(run(kind))}</w:{kind[:-1]}>" for kind in ("footnotes", "endnotes", "comments")}
    found = desk.read(docx(body, **parts, header=p(run("Above")), footer=p(run("Below"))), "en")
    assert found.count("Boxed") == 1 and desk.book["chapters"][0] == "Dusk"
    result = b"".join(content for name, content in unzipped(desk.write()).items() if name.startswith("word/")).decode()
    for text in ("Dusk", "Cell", "Boxed", "Beside", "added", "removed", "Control", "Above", "Below", *parts):
        assert f">{text}" not in result
    assert result.count("Obkrq") == 2 and 'descr="N thyy"' in result and "dataBinding" not in result


def test_a_field_moves_as_one_piece_and_its_instruction_is_kept(desk):
    source = docx(p(run("See "), field("REF x", "the map"), run(" on page "), field("PAGEREF x", "4"), run(".")))
    assert desk.read(source) == ["See <m1>the map</m1> on page <m2/>."]
    root = part(desk.write(lambda _: "Seite <m2/>: <m1>Karte</m1>"))
    assert [e.get(f"{W}fldCharType") or e.text for e in root.iter(f"{W}t", f"{W}fldChar", f"{W}instrText")] == [
        *("Seite ", "begin", "PAGEREF x", "separate", "4", "end"),
        *(": ", "begin", "REF x", "separate", "Karte", "end"),
    ]


def test_a_drop_cap_in_its_frame_joins_its_word(desk):
    source = docx(p(run("T"), properties='<w:framePr w:dropCap="drop"/>') + p(run("he lamp")))
    assert desk.read(source) == ["The lamp"]
    assert [paragraph.text for paragraph in paragraphs(desk.write(lambda _: "Die Lampe"))] == ["D", "ie Lampe"]


def test_language_and_direction_follow_the_target(desk):
    result = desk.translate(
        docx(p(run("Dusk", '<w:b/><w:lang w:val="en-GB"/>'), properties='<w:jc w:val="both"/>')), to="he"
    )
    assert [etree.QName(e).localname for e in part(result).find(f".//{W}p").iterdescendants()] == [
        *("pPr", "bidi", "jc"),
        *("r", "rPr", "b", "bCs", "rtl", "lang", "t"),
    ]
    assert part(result, "styles").find(f"{W}docDefaults//{W}lang").get(f"{W}val") == "he"


def test_a_bilingual_edition_doubles_no_bookmark_or_note(desk):
    marks = '<w:bookmarkStart w:id="1" w:name="a"/><w:r><w:footnoteReference w:id="2"/></w:r><w:bookmarkEnd w:id="1"/>'
    result = desk.translate(docx(p(run("The lamp"), marks, run(" shone"))), bilingual=True)
    assert [paragraph.text for paragraph in paragraphs(result)] == ["Gur ynzc fubar", "The lamp shone"]
    assert [len(part(result).findall(f".//{W}{name}")) for name in ("bookmarkStart", "footnoteReference")] == [1, 1]


def test_a_partial_download_marks_what_is_untranslated(desk):
    (paragraph,) = paragraphs(result := desk.translate(docx(p(run("Dusk"))), skip={1}))
    assert paragraph.text == "[untranslated] Dusk"
    assert {lang.get(f"{W}val") for lang in part(result).iter(f"{W}lang")} == {"en"}


def test_a_manuscript_without_styles_has_its_chapters(desk):
    desk.read(docx("".join(p(run(text)) for text in ("Chapter One", "Dusk.", "Chapter Two", "Dawn."))))
    assert desk.book["chapters"] == ["Chapter One", "Chapter Two"]
    assert desk.write(format="md").startswith(b"# Puncgre Bar\n")


def test_the_words_of_automatic_numbers_are_translated_but_bullets_are_not(desk):
    levels = "".join(
        f'<w:lvl><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for kind, text in (("decimal", "Chapter %1:"), ("decimal", "%1.%2"), ("bullet", "o"))
    )
    root = part(desk.translate(docx(numbering=f"<w:abstractNum>{levels}</w:abstractNum>")), "numbering")
    assert [text.get(f"{W}val") for text in root.iter(f"{W}lvlText")] == ["Puncgre %1:", "%1.%2", "o"]
