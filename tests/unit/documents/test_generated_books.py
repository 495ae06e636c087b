import random
import re
from collections import Counter

import pytest

from octavo_documents import Unreadable, omissions
from octavo_segments import fault
from tests.support import books
from tests.unit.documents.desk import pdf_text, shuffled
from tests.unit.documents.generated import SYNTAX, WORD, book
from tests.unit.documents.samples import SAMPLES


def shown(data):
    if data.startswith(b"%PDF"):
        return pdf_text(data).replace("\ufffe", "")
    parts = books.unzipped(data).values() if data.startswith(b"PK") else [data]
    return re.sub("<[^<>]*>", " ", b" ".join(parts).decode(errors="replace"))


def check(desk, format, seed):
    source, words = book(format, random.Random(seed))
    paid = WORD.findall(" ".join(desk.read(source, "en")))
    noticed = WORD.findall(" ".join(text for kind, texts in desk.left_out.items() for text in texts))
    assert desk.book["format"] == format and not desk.left_out.keys() & {"unread", "own_format"}, (seed, desk.left_out)
    assert Counter(paid + noticed) == Counter(words), seed
    # A PDF is set anew, and names its headings again on its first pages.
    result = Counter(WORD.findall(shown(desk.write(to="en", format="txt" if format == "pdf" else None))))
    assert result == Counter([*map(books.rot13, paid), *(noticed if format != "pdf" else ())]), seed
    converted = Counter(WORD.findall(desk.write(format="txt" if format != "txt" else "md").decode()))
    assert all(converted[books.rot13(word)] == 1 for word in paid), seed


@pytest.fixture
def whole_notice(monkeypatch):
    monkeypatch.setattr(omissions, "_MOST_PLACES", 1000)


@pytest.mark.parametrize("format", SYNTAX)
@pytest.mark.parametrize("count", [12, pytest.param(400, marks=pytest.mark.slow)])
def test_every_word_is_in_a_segment_or_in_the_notice_and_comes_back_once(desk, whole_notice, format, count):
    for seed in range(count // 4 if format == "pdf" else count):
        check(desk, format, seed)


def damaged(data, choose):
    """With pieces cut out, doubled, or replaced by signs that mean something in one syntax or another."""
    if data.startswith(b"PK"):
        files = books.unzipped(data)
        name = choose.choice([name for name in files if re.search("(ml|svg|css|opf)$", name)])
        return books.zipped(files | {name: damaged(files[name], choose)})
    signs = [*"<>&\"'[]{}()\\$*_`#|:!^-\n\t\0%", "\n\n", "    ", "-->", "</", "99999999999", "\u2028", "\xa0"]
    for _ in range(choose.randint(1, 6)):
        start = choose.randrange(len(data) + 1)
        end = start + choose.choice([0, 1, 5, 40])
        data = data[:start] + choose.choice([b"", 2 * data[start:end], choose.choice(signs).encode()]) + data[end:]
    return data


@pytest.mark.slow
@pytest.mark.parametrize("format", [*(format for format in SYNTAX if format != "pdf"), "samples"])
@pytest.mark.soak
def test_a_damaged_file_is_refused_or_can_be_delivered_in_any_format(desk, format):
    others = [data for data in SAMPLES.values() if not data.startswith(b"%PDF")]
    for seed in range(400):
        choose = random.Random(seed)
        source = damaged(choose.choice(others) if format == "samples" else book(format, choose, 3)[0], choose)
        try:
            found = desk.read(source, "en", include=choose.choice([[], list(omissions.INCLUDABLE)]))
        except Unreadable:
            continue
        assert all(fault(segment, segment) is None for segment in found), seed
        for target in (None, choose.choice(["epub", "docx", "html", "md", "txt"])):
            desk.write(
                lambda text, choose=choose: shuffled(text, choose), format=target, bilingual=seed % 2, skip={seed % 5}
            )
