"""Real books, from the folder that OCTAVO_CORPUS names."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from lxml import etree

from octavo_segments import fault, plain
from tests.support.books import rot13, unzipped
from tests.unit.documents.desk import pdf_text

FOLDER = os.environ.get("OCTAVO_CORPUS")
BOOKS = (
    sorted(p for p in Path(FOLDER).iterdir() if p.suffix in (".epub", ".docx", ".pdf", ".txt", ".md")) if FOLDER else []
)
LEFT_ALONE = (
    "{*}head",
    "{*}script",
    "{*}style",
    "{*}code",
    "{*}pre",
    "{*}math",
    "{*}svg",
    "{*}rt",
    "{*}rp",
    "{*}instrText",
)
WORD_RUNS = {"r", "t", "rPr", "proofErr", "lastRenderedPageBreak"}


def words(text):
    return Counter(re.findall("[a-z]{2,}", re.sub("[\u00ad\u2060\ufeff]", "", text).lower()))


def contents(data):
    """The words and the elements of an EPUB's or a DOCX's text."""
    text, elements = Counter(), Counter()
    for name, content in unzipped(data).items():
        if re.search(r"html?$|^word/(document|footnotes|endnotes|header\d|footer\d)\.xml", name):
            root = etree.fromstring(content, etree.XMLParser(recover=True))
            etree.strip_elements(root, "{*}rPr", with_tail=False)
            elements += Counter(tag for e in root.iter("{*}*") if (tag := etree.QName(e).localname) not in WORD_RUNS)
            etree.strip_elements(root, *LEFT_ALONE, with_tail=False)
            for block in root.iter("{*}p", "{*}br", "{*}tab"):
                block.tail = f" {block.tail or ''}"
            text += words(root.xpath("string()"))
    return text, elements


@pytest.mark.skipif(not FOLDER, reason="OCTAVO_CORPUS is not set")
@pytest.mark.parametrize("path", BOOKS or [None], ids=lambda path: path and path.name)
def test_a_real_book_comes_back_whole(desk, path):
    found = desk.read(source := path.read_bytes())
    assert all(fault(segment, segment) is None and len(plain(segment)) <= 1800 for segment in found)
    result = desk.write(to=desk.book["language"])
    if desk.book["format"] == "pdf":
        before, after = words(" ".join(map(plain, found))), words(pdf_text(result).replace("\ufffe", ""))
        before -= words(" ".join(set(desk.left_out.get("running_head", ()))))  # only its own pages have those
    elif desk.book["format"] in ("txt", "md"):
        before, after = words(source.decode()), words(result.decode())
    else:
        (before, elements), (after, kept) = contents(source), contents(result)
        assert not elements - kept
    missing = before - Counter({rot13(word): count for word, count in after.items()})
    assert missing.total() <= before.total() * (0.01 if desk.book["format"] == "pdf" else 0.001), missing.most_common(9)
