"""Whatever will not be translated, or cannot be carried into another format, is said."""

import pytest

from octavo_documents.sources import html_text, text
from octavo_documents.sources.pdf import paragraphs
from octavo_segments import plain
from tests.support import books
from tests.support.books import run
from tests.unit.documents.samples import (
    DAWN,
    DUSK,
    SAMPLES,
    WRAPPED,
    bound,
    drawn,
    line,
    lines,
    markdown,
    paragraph,
    word,
)

HEADED = bound(*[drawn(line("The Log", 50, 380) + lines(WRAPPED, y=300))] * 3)


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        (books.epub(f"<p>{DUSK}</p><pre><code>light(lamp)</code></pre>"), "code", "light(lamp)"),
        (markdown("```python\nlight(lamp)\n```"), "code", "light(lamp)"),
        (SAMPLES["word code"], "code", "light(lamp)"),
        (books.epub(f'<p>{DUSK}</p><p translate="no">Fiat <i>lux</i></p>'), "marked", "Fiat lux"),
        (SAMPLES["hidden"], "hidden", "Check this first."),
        (SAMPLES["clipped"], "hidden", "Cropped away"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_left_alone_is_named_and_can_be_included(desk, source, kind, words):
    assert words not in " ".join(map(plain, desk.read(source, "en"))) and desk.left_out[kind][0] == words
    assert words in " ".join(map(plain, desk.read(source, "en", include=[kind])))
    assert kind not in desk.left_out and desk.report["include"] == [kind]
    result = desk.write(format="txt" if desk.book["format"] == "pdf" else None)
    assert books.rot13(words.split()[0]).encode() in (
        b"".join(books.unzipped(result).values()) if result[:2] == b"PK" else result
    )


def test_a_running_head_is_charged_once_and_named_and_can_be_included_in_the_text(desk):
    assert desk.read(HEADED, "en").count("The Log") == 1 and desk.left_out["running_head"][0] == "The Log"
    assert b"Gur Ybt" not in desk.write(format="txt")
    desk.read(HEADED, "en", include=["running_head"])
    assert "running_head" not in desk.left_out and b"Gur Ybt" in desk.write(format="txt")


def test_the_notice_says_where(desk):
    desk.read(books.epub(f"<p>{DUSK}</p>", f'<p>{DAWN}</p><img src="pixel.png" alt=""/><math><mi>x</mi></math>'))
    assert [(omission["kind"], omission["places"]) for omission in desk.report["left_out"]] == [
        ("picture", [("Page 2, in “Chapter 2”", "")]),
        ("formula", [("Page 2, in “Chapter 2”", "x")]),
    ]


def test_text_that_a_reader_skips_is_found(desk, monkeypatch):
    monkeypatch.setattr(html_text, "_UNSEEN", html_text._UNSEEN | {"q"})
    desk.read(books.epub(f"<p>{DUSK} <q>{DAWN}</q></p>"))
    assert desk.left_out == {"unread": [DAWN]}


def test_text_that_a_reader_drops_is_found(desk, monkeypatch):
    monkeypatch.setattr(text, "_unwrapped", lambda lines, width: [lines[:1]])
    desk.read("\n".join(WRAPPED))
    monkeypatch.setattr(paragraphs, "rows", lambda lines, **_: lines[:1])
    missing = sum(map(str.isalpha, "".join(WRAPPED[1:])))
    assert desk.report["left_out"][0]["places"] == [(f"About {missing} letters, in no known place", "")]
    desk.read(drawn(lines(WRAPPED)))
    assert desk.report["left_out"][0]["places"] == [(f"About {missing} letters, in no known place", "")]


def test_text_that_only_its_own_format_can_hold_is_named_at_import_and_at_export(desk):
    desk.read(word("", comments=f"<w:comment>{paragraph(run('Too dark?'))}</w:comment>"))
    assert desk.left_out == {"own_format": ["Too dark?"]}
    desk.write(format="epub")
    assert [(lost["kind"], lost["places"]) for lost in desk.written["left_out"]] == [
        ("own_format", [("", "Gbb qnex?")])
    ]
    desk.write()
    assert not desk.written["left_out"]


def test_an_export_names_the_pictures_and_links_that_its_format_cannot_hold(desk):
    desk.translate(
        books.epub('<h1>Chapter 1</h1><p><a href="https://example.org/">Far</a><img src="pixel.png" alt=""/></p>'),
        format="txt",
    )
    assert [lost["kind"] for lost in desk.written["left_out"]] == ["dropped_picture", "dropped_link"]
    desk.write(format="docx")
    assert not desk.written["left_out"]
