import re

import pytest
from lxml import etree

from octavo_segments import plain
from tests.support.books import SENTENCE, epub, rot13, unzipped, xhtml, zipped


def body(data, number=1):
    return re.search(r"<body[^>]*>(.*)</body>", unzipped(data)[f"book/{number}.xhtml"].decode(), re.S)[1]


def segments(desk, html, **options):
    return [s for s in desk.read(epub(html, **options), "en") if s not in ("The Lamp", "Chapter 1")]


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<div>Before<p>Inside</p>between<p>Again</p>after</div>", ["Before", "Inside", "between", "Again", "after"]),
        ("<table><caption>Tides</caption><tr><th>High</th><td>12</td></tr></table>", ["Tides", "High"]),
        ('<p><img src="pixel.png" alt="A lamp" title="Lit"/></p><p>Seen</p>', ["A lamp", "Lit", "Seen"]),
        ('<p>Call <code>run()</code> on <span translate="no">Skerry</span> now</p>', ["Call <m1/> on <m2/> now"]),
        ("<pre><code>x = f(y)</code></pre><p>Done</p>", ["Done"]),
        ('<div translate="no"><p>Nay</p><p translate="yes">Aye</p></div>', ["Aye"]),
        ("<p>Fish &amp; chips\n   are &lt;good&gt;</p>", ["Fish &amp; chips are &lt;good&gt;"]),
        ("<p><b><i>All of it</i></b></p>", ["All of it"]),
        ('<p><span class="drop">“T</span>he lamp</p>', ["“The lamp"]),
        ('<p>A light<a id="p2"/>house stood</p>', ["A lighthouse<m1/> stood"]),
        ('<p>A <span class="x">light</span><span class="x">house</span></p>', ["A <m1>lighthouse</m1>"]),
        ("<h1>C<small>HAPTER</small> O<small>NE</small></h1>", ["<m1>CHAPTER</m1> <m2>ONE</m2>"]),
        ('<p><b class="drop">T</b><span class="caps">he lamp</span> shone</p>', ["<m1>The lamp</m1> shone"]),
        ('<p><span class="dropcap">I</span> left</p><p><i>I</i> did</p>', ["I left", "<m1>I</m1> did"]),
        ("<p>light\u00adhouse</p>", ["lighthouse"]),
        ("<p><ruby>山<rp>(</rp><rt>やま</rt><rp>)</rp></ruby>路を\n登る</p>", ["山路を登る"]),
        (
            '<p>He <span class="pagenum">[Page 4]</span>left<a href="#n">1</a> early</p>',
            ["He <m1/>left<m2/> early", "[Page 4]"],
        ),
        ("<p>One<br/>line<br/> <br/>Two</p>", ["One<m1/>line", "Two"]),
        ("<pre>The sea is calm tonight,\n  the tide is full</pre>", ["The sea is calm tonight,<m1/>the tide is full"]),
        ('<a href="1.xhtml"><h2>Top</h2><p>Back</p></a>', ["Top", "Back"]),
    ],
)
def test_the_model_gets_all_readable_text_as_whole_sentences(desk, html, wanted):
    assert segments(desk, html) == wanted


@pytest.mark.parametrize(
    "html",
    [
        f"<div>{f'{SENTENCE * 3}<br/>' * 40}</div>",
        f"<p><i>{SENTENCE * 90}</i>.</p>",
        f"<p>{'語' * 5000}</p>",
        f"<p>{'<b>ab</b>' * 2000}</p>",
    ],
    ids=["breaks", "sentences", "no spaces", "tags"],
)
def test_no_segment_outgrows_a_page_and_none_of_its_text_is_lost(desk, html):
    found = [plain(segment) for segment in segments(desk, html)]
    assert max(map(len, found)) <= 1800
    assert "".join(found).replace(" ", "").rstrip(".") == re.sub("<.*?>| ", "", html).rstrip(".")


def test_markup_follows_the_words_that_it_belongs_to(desk):
    html = '<p id="a">A <i>red</i> <a href="#a">lamp</a><a href="#a" id="r"><sup>1</sup></a> shone</p>'
    moved = {"A <m1>red</m1> <m2>lamp</m2><m3/> shone": "Une <m2>lampe</m2><m3/> <m1>rouge</m1> brillait"}
    assert body(desk.translate(epub(html), lambda s: moved.get(s, s))) == (
        '<p id="a">Une <a href="#a">lampe</a><a href="#a" id="r"><sup>1</sup></a> <i>rouge</i> brillait</p>'
    )


def test_a_drop_cap_moves_to_the_first_letter_of_the_translation(desk):
    result = desk.translate(epub('<p><span class="drop">T</span>he lamp</p>'), lambda _: "Die Lampe")
    assert body(result) == '<p><span class="drop">D</span>ie Lampe</p>'


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<p>at D<small>USK</small></p>", "<p>am A<small>BEND</small></p>"),
        ("<p>at <big>D</big>USK</p>", "<p>am <big>A</big>BEND</p>"),
    ],
)
def test_faked_small_capitals_are_translated_as_words_and_faked_again(desk, html, wanted):
    assert body(desk.translate(epub(html), lambda s: {"at <m1>DUSK</m1>": "am <m1>ABEND</m1>"}.get(s, s))) == wanted


def test_a_page_that_the_manifest_leaves_out_or_misnames_is_translated(desk):
    files = unzipped(epub("<p>Dusk</p>", files={"book/notes.html": xhtml("<p>Dawn</p>")}))
    files["book/1.xml"] = files.pop("book/1.xhtml")
    files["book/package.opf"] = files["book/package.opf"].replace(
        b'1.xhtml" media-type="application/xhtml+', b'1.xml" media-type="text/'
    )
    assert {"Dusk", "Dawn"} <= set(desk.read(zipped(files)))


def test_headings_set_as_paragraphs_are_found_by_the_contents(desk):
    source = epub(*(f'<p class="big">{name}</p><p>{SENTENCE}</p>' for name in ("Dusk", "It was late.", "Dawn")))
    assert re.findall("^# (.*)", desk.translate(source, format="md").decode(), re.M) == ["Qhfx", "Qnja"]


def test_ruby_readings_are_not_shown_but_links_to_them_still_lead_somewhere(desk):
    result = desk.translate(
        epub('<p><ruby id="r">山<rt>やま</rt></ruby>へ</p>'), lambda _: "Uphill", language="ja", to="en"
    )
    assert body(result) == '<p>Uphill<ruby id="r" style="display:none"><rt/></ruby></p>'


def test_title_contents_and_language_tags_are_translated_and_the_rest_is_untouched(desk):
    source = epub('<h1>Chapter 1</h1><p xml:lang="en-GB">Yes, <i xml:lang="fr">oui</i></p>')
    before, after = unzipped(source), unzipped(desk.translate(source, to="pt-BR"))
    assert list(after) == list(before)
    assert b"<dc:title>Gur Ynzc</dc:title><dc:language>pt-BR</dc:language>" in after["book/package.opf"]
    assert all(
        b"Puncgre 1" in after[name] and b"Lamp" not in after[name] for name in ("book/toc.ncx", "book/nav.xhtml")
    )
    assert re.findall(rb'lang="(.*?)"', after["book/1.xhtml"]) == [b"pt-BR"] * 3 + [b"fr"]
    assert all(after[name] == before[name] for name in ("book/style.css", "book/pixel.png"))


def test_chapters_come_from_the_contents_which_are_last_and_charged_once(desk):
    found = desk.read(epub("<h1>Chapter 1</h1><p>Dusk</p>", "<p>Dawn</p>"))
    assert found == ["Chapter 1", "Dusk", "The Lamp", "Dawn", "Chapter 2"]
    assert desk.book["chapters"] == ["Chapter 1", "Chapter 2", "Title and contents"]
    assert desk.book["cover"][0] == "image/jpeg"


def test_english_out_of_vertical_japanese_runs_across_and_forwards(desk):
    source = epub(
        "<p>山路</p>",
        language="ja",
        css="html{-epub-writing-mode: vertical-rl}",
        spine='page-progression-direction="rtl"',
    )
    english, chinese = (unzipped(desk.translate(source, language="ja", to=to)) for to in ("en", "zh-Hant"))
    assert english["book/style.css"] == b"html{-epub-writing-mode: horizontal-tb}"
    assert b'page-progression-direction="ltr"' in english["book/package.opf"]
    assert b"vertical-rl" in chinese["book/style.css"]


@pytest.mark.parametrize("version", [2, 3])
def test_arabic_out_of_english_runs_from_the_right(desk, version):
    after = unzipped(desk.translate(epub(css="p{text-align:left;margin-left:1em}", version=version), to="ar"))
    assert etree.fromstring(after["book/1.xhtml"]).get("dir") == "rtl"
    assert after["book/style.css"] == b"p{text-align:right;margin-right:1em}"
    assert (b'page-progression-direction="rtl"' in after["book/package.opf"]) == (version == 3)


CLEAN = "<p>Café\u00a0and <i>tea</i> &amp; cake<br/>for two</p><p>Next</p>"


@pytest.mark.parametrize(
    "page",
    [
        xhtml("<p>Caf&eacute;&nbsp;and <i>tea</i> & cake<br/>for two</p><p>Next</p>"),
        "<HTML><TITLE>The Lamp</TITLE><P>Caf&eacute;&nbsp;and <I>tea</I> & cake<BR>for two</body><p>Next",
        "\ufeff\n\n" + xhtml(CLEAN),
        xhtml(CLEAN).replace("utf-8", "utf-16").encode("utf-16"),
        xhtml(CLEAN).replace("utf-8", "iso-8859-1").encode("latin-1"),
        xhtml(CLEAN).encode("cp1252"),
        xhtml(CLEAN.replace("<p>Next", '<p epub:type="z"><a id="x"/>\x0cNext'), version=2),
        xhtml(CLEAN.replace("tea", "&drink;")).replace("<!DOCTYPE html>", '<!DOCTYPE html [<!ENTITY drink "tea">]>'),
    ],
    ids=["entities", "soup", "blank start", "utf-16", "latin-1", "misdeclared", "undeclared prefix", "own entity"],
)
def test_a_chapter_that_validators_reject_reads_like_a_clean_one_and_comes_back_well_formed(desk, page):
    assert segments(desk, "", files={"book/1.xhtml": page}) == [
        "Café\u00a0and <m1>tea</m1> &amp; cake<m2/>for two",
        "Next",
    ]
    assert "Arkg" in "".join(etree.fromstring(unzipped(desk.write())["book/1.xhtml"]).itertext())


@pytest.mark.parametrize(
    "change",
    [
        lambda files: {name: content for name, content in files.items() if name.startswith("book/")},
        lambda files: {f"My Book/{name}": content for name, content in reversed(files.items())},
        lambda files: {
            name.replace("1.xhtml", "1.XHTML").replace("/", "\\"): content for name, content in files.items()
        },
        lambda files: {
            name: content for name, content in files.items() if name not in ("book/toc.ncx", "book/pixel.png")
        },
        lambda files: files | {"book/toc.ncx": b"not XML", "META-INF/container.xml": b""},
    ],
    ids=["no mimetype or container", "in a folder", "windows names", "missing files", "garbled files"],
)
def test_a_badly_packed_book_is_translated(desk, change):
    after = unzipped(desk.translate(zipped(change(unzipped(epub())))))
    assert next(iter(after)) == "mimetype" and b"package.opf" in after["META-INF/container.xml"]
    assert any(b"<i>irel</i>" in content for content in after.values())


def test_a_bilingual_edition_pairs_paragraphs_without_doubling_ids_or_pictures(desk):
    html = '<p id="a">A <b id="b">lamp</b><img src="pixel.png" alt=""/> shone<a id="c" href="#a">1</a></p>'
    result = body(desk.translate(epub(html), bilingual=True))
    assert re.sub("<.*?>", "", result) == "N ynzc fubar1 A lamp shone1"
    assert re.findall(r' id="(.)"', result) == ["a", "b", "c"] and result.count("<img") == 1
    assert 'xml:lang="en"' in result


def test_a_partial_download_marks_what_is_untranslated(desk):
    result = desk.translate(epub("<p>Dusk</p>", "<h1>Two</h1><p>Dawn</p>"), skip={2})
    assert body(result) == "<p>Qhfx</p>"
    assert re.search(r'class="octavo-untranslated"[^>]*lang="en">\[untranslated\] Dawn<', body(result, 2))


def test_stored_work_finds_its_place_though_the_parser_has_changed(desk):
    desk.read(epub("<p>Yes.</p><p>New text</p><p>It is <i>late</i>…</p><p>Yes.</p>"))
    stored = [(["Yes.", "It is late...", "Yes."], ["Ja.", "Es ist spät", "Doch."])]
    assert re.findall(r"<p>(.*?)</p>", re.sub("</?span.*?>", "", body(desk.write(pages=stored)))) == [
        "Ja.",
        "[untranslated] New text",
        "Es ist spät<i/>",
        "Doch.",
    ]


def test_a_translation_that_looks_like_markup_stays_text(desk):
    result = desk.translate(epub("<p>Dusk</p>"), lambda s: f"&lt;script&gt;{rot13(s)}")
    assert body(result) == "<p>&lt;script&gt;Qhfx</p>"
