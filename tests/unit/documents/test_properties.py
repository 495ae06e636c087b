import itertools
import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from octavo_segments import fault
from tests.support.books import docx, epub, run, unzipped
from tests.unit.documents.desk import epubcheck_errors, shuffled

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WORDS = ["lamp ", "T", "he ", " ", "a &amp; b ", "Night. ", "1 ", "\n"]
LEAVES = [*WORDS, "<br/>", '<a id="ID"/>', '<img src="pixel.png" alt="Gull"/>', "<code>x</code>", "<!-- c -->"]
LEAVES += [
    '<sup><a href="1.xhtml" id="ID">1</a></sup>',
    '<a href="1.xhtml">far <b>off</b></a>',
    '<span class="pagenum">Pg 2</span>',
]
WRAPS = [
    "<i>{}</i>",
    '<span id="ID">{}</span>',
    '<span class="a">{}</span>',
    '<abbr title="Short">{}</abbr>',
    "<q>{}</q>",
]
BLOCKS = ["<p>{}</p>", "<h2>{}</h2>", "<div>{}<p>Between</p>after</div>", "<ul><li>{}</li></ul>"]
RUNS = [run(word, look) for word in WORDS[:-1] for look in ("", "<w:b/>", "<w:i/>")]
RUNS += ["<w:r><w:tab/></w:r>", "<w:r><w:br/></w:r>", '<w:r><w:footnoteReference w:id="ID"/></w:r>']
RUNS += [
    f'<w:hyperlink w:anchor="a">{run("far ")}{run("off", "<w:i/>")}</w:hyperlink>',
    f'<w:ins w:id="ID">{run("new ")}</w:ins>',
]
SIGN = '<w:r><w:fldChar w:fldCharType="%s"/></w:r>'
RANGES = [SIGN % "begin" + SIGN % "separate" + "{}" + SIGN % "end", '<w:bookmarkStart w:id="ID"/>{}<w:bookmarkEnd/>']


def nested(choose, leaves, wraps, depth=3):
    return "".join(
        choose.choice(wraps).format(nested(choose, leaves, wraps, depth - 1))
        if depth and choose.random() < 0.3
        else choose.choice(leaves)
        for _ in range(choose.randint(1, 6))
    )


def numbered(markup):
    numbers = itertools.count()
    return re.sub("ID", lambda _: f"i{next(numbers)}", markup)


def chapter(choose, blocks=3):
    return numbered(
        "<p>Dusk</p>" + "".join(choose.choice(BLOCKS).format(nested(choose, LEAVES, WRAPS)) for _ in range(blocks))
    )


def document(choose):
    return docx(numbered(f"<w:p>{run('Dusk ')}{nested(choose, RUNS, RANGES)}</w:p>"))


def reorder(choose):
    def translate(segment):
        translation = shuffled(segment, choose)
        assert fault(segment, translation) is None
        return translation

    return translate


def root(data, name):
    return etree.fromstring(unzipped(data)[name])


def canonical(element):
    return etree.tostring(element, method="c14n")


chances = st.integers(0, 2**32).map(random.Random)


@seeded
@given(chances)
def test_an_unchanged_translation_writes_back_the_same_epub(desk, choose):
    source = epub(chapter(choose))
    result = desk.translate(source, lambda segment: segment, to="en")
    assert canonical(root(result, "book/1.xhtml")[1]) == canonical(root(source, "book/1.xhtml")[1])


@seeded
@given(chances)
def test_an_unchanged_translation_writes_back_the_same_docx(desk, choose):
    result = desk.translate(source := document(choose), lambda segment: segment, to="en")
    assert canonical(root(result, "word/document.xml")) == canonical(root(source, "word/document.xml"))


@seeded
@given(st.lists(st.text("ab C.-_*#>|[]`1 \n", max_size=90)))
def test_any_text_is_written_back_unchanged_and_translates_whole(desk, parts):
    source = "\n".join(line.rstrip() for line in "\n".join(["Dusk", *parts, "Dusk\n"]).split("\n"))
    assert desk.translate(source, lambda segment: segment).decode() == source
    assert desk.book["format"] == "md" or not re.search("[abC]", desk.write().decode())


@seeded
@given(chances, st.booleans())
def test_any_reordering_of_tags_keeps_every_element_of_an_epub_once(desk, choose, bilingual):
    source = epub(chapter(choose))
    before, after = (
        root(book, "book/1.xhtml") for book in (source, desk.translate(source, reorder(choose), bilingual=bilingual))
    )
    assert Counter(after.xpath("//@id")) == Counter(before.xpath("//@id"))
    assert not after.findall(".//{*}a//{*}a")
    assert bilingual or Counter(e.tag for e in after.iter()) == Counter(e.tag for e in before.iter())
    assert bilingual or not re.search("lamp|Night|far|Gull|Short", etree.tostring(after).decode())


@pytest.mark.slow
@pytest.mark.parametrize("version", [2, 3])
def test_any_reordering_of_tags_gives_an_epub_that_epubcheck_passes(desk, version):
    choose = random.Random(version)
    desk.translate(epub(chapter(choose, 150), version=version), reorder(choose), to="he", bilingual=True, skip={2})
    assert epubcheck_errors(desk.out) == []


@seeded
@given(chances, st.booleans())
def test_any_reordering_of_tags_gives_a_sound_docx(desk, choose, bilingual):
    source = document(choose)
    before, after = (
        root(book, "word/document.xml")
        for book in (source, desk.translate(source, reorder(choose), bilingual=bilingual))
    )
    for name in ("hyperlink", "ins", "footnoteReference", "fldChar", "bookmarkStart", "bookmarkEnd"):
        assert len(after.findall(f".//{W}{name}")) == len(before.findall(f".//{W}{name}"))
    assert not after.findall(f".//{W}hyperlink//{W}hyperlink") and not after.findall(f".//{W}r//{W}r")
    signs = "".join(sign.get(f"{W}fldCharType")[0] for sign in after.iter(f"{W}fldChar"))
    ranges = "".join(
        "(" if e.tag.endswith("Start") else ")" for e in after.iter(f"{W}bookmarkStart", f"{W}bookmarkEnd")
    )
    for _ in range(4):
        signs, ranges = signs.replace("bse", ""), ranges.replace("()", "")
    assert signs == ranges == ""
    assert not re.search("lamp|Night|far|new", "".join(after.find(f".//{W}p").itertext()))
