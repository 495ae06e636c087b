import textwrap
import unicodedata

import pytest

from octavo_documents.text_encoding import decode
from tests.support import books

ENGLISH = f"“Café?” she asked — twice. {books.SENTENCE * 3}".strip()
SAMPLES = {
    "ja": "山路を登りながら、こう考えた。灯台の光は暗い海の上をゆっくりと回っていた。",
    "zh": "守塔的人爬上楼梯，点亮了灯。我们在黑暗中看着船一只一只地过去，他说这是他的一生。",
    "zh-Hant": "守塔的人爬上樓梯，點亮了燈。我們在黑暗中看著船一隻一隻地過去，他說這是他的一生。",
    "ko": "등대지기는 계단을 올라가 등불을 켰고, 배들은 어둠 속에서 하나씩 지나가고 있었다.",
    "ru": "Смотритель поднялся по лестнице и зажёг лампу, а корабли один за другим проходили в темноте.",
    "pl": "Latarnik wszedł po schodach i zapalił lampę, a statki płynęły w ciemności, jeden za drugim, aż do świtu.",
    "fr": "Le gardien a monté l’escalier et allumé la lampe, et les navires sont passés à côté, dans la nuit d’été.",
    "de": "Der Wärter stieg die Treppe hinauf und zündete die Lampe an, während draußen die Schiffe vorüberzogen.",
}


@pytest.mark.parametrize(
    ("language", "encoding"),
    [
        *[("ja", name) for name in ("shift_jis", "euc_jp", "iso2022_jp", "utf-16")],
        *[
            ("zh", "gb18030"),
            ("zh-Hant", "big5"),
            ("ko", "euc_kr"),
            ("ru", "cp1251"),
            ("ru", "koi8_r"),
            ("ru", "utf-16-le"),
        ],
        *[("pl", "cp1250"), ("pl", "iso8859_2"), ("fr", "cp1252"), ("de", "cp1252"), ("de", "utf-32")],
    ],
)
def test_text_is_decoded_however_it_was_saved(language, encoding):
    assert decode(SAMPLES[language].encode(encoding)) == SAMPLES[language]


@pytest.mark.parametrize("language", SAMPLES)
def test_the_language_is_told_from_the_text_and_not_from_what_the_file_declares(desk, language):
    desk.read(books.epub(f"<p>{SAMPLES[language]}</p>", language="en"))
    assert desk.book["language"] == language


def test_too_little_text_leaves_the_language_as_declared_or_english(desk):
    desk.read(books.epub("<p>Ciao</p>", language="it-IT"))
    assert desk.book["language"] == "it"
    desk.read("Page one.")
    assert desk.book["language"] == "en"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "  \r\n"])
def test_the_same_text_gives_the_same_book_however_it_was_saved(desk, encoding, line_end):
    clean = f"CHAPTER I\n\n{ENGLISH}\n\n{ENGLISH}\n"
    wanted = desk.translate(clean)
    saved = "\n\n".join(textwrap.fill(paragraph, 66) for paragraph in clean.split("\n\n"))
    assert desk.translate(saved.replace("\n", line_end).encode(encoding)) == wanted


def test_accents_saved_apart_from_their_letters_are_joined(desk):
    assert desk.read(unicodedata.normalize("NFD", ENGLISH)) == [ENGLISH]


@pytest.mark.parametrize("width", [40, 60, 72, 100])
@pytest.mark.parametrize(("indent", "between"), [("", "\n\n"), ("    ", "\n")])
def test_hard_wraps_are_joined(desk, width, indent, between):
    assert desk.read(between.join([textwrap.fill(ENGLISH, width, initial_indent=indent)] * 3)) == [ENGLISH] * 3


def test_a_paragraph_to_a_line_is_not_joined(desk):
    assert desk.read(f"Chapter 1\n{ENGLISH}\nNo.\n{ENGLISH}") == ["Chapter 1", ENGLISH, "No.", ENGLISH]


def test_wrapped_japanese_is_joined_without_spaces(desk):
    text = SAMPLES["ja"] * 5
    assert desk.read("\n".join(textwrap.wrap(text, 30)), "ja") == [text]


def test_verse_and_lists_keep_their_lines(desk):
    verse = "  The sea is calm tonight and the tide is full,\n"
    verse += "  The moon lies fair upon the straits, and on\n  The coast the light is gone"
    listed = "- oil for the lamp\n- wicks\n\n1. Climb the stairs\n2. Light it"
    result = desk.translate(f"{textwrap.fill(ENGLISH, 50)}\n\n{verse}\n\n{listed}").decode()
    assert result == books.rot13(f"{ENGLISH}\n\n{verse}\n\n{listed}\n")


def test_underscores_are_emphasis_and_headings_start_chapters(desk):
    assert desk.read("CHAPTER I.\n\nShe was _very_ tired of snake_case_names.\n\nCHAPTER II.\n\nShe slept.")[1] == (
        "She was <m1>very</m1> tired of snake_case_names."
    )
    assert desk.book["chapters"] == ["CHAPTER I.", "CHAPTER II."]
    assert b"Fur jnf <i>irel</i>" in desk.write(format="html")


def test_a_bilingual_and_partial_text_shows_both(desk):
    result = desk.translate("Chapter 1\n\nDusk.\n\nChapter 2\n\nDawn.", bilingual=True, skip={2})
    assert result == b"Puncgre 1\n\nChapter 1\n\nQhfx.\n\nDusk.\n\nChapter 2\n\n[untranslated] Dawn.\n"


def test_the_test_book_has_as_many_pages_as_asked(desk):
    desk.read(books.text(pages=7))
    assert len(desk.pages) == 7


MARKDOWN = """\
---
title: The Lamp
draft: false
---
# Dusk

A *red* [lamp](a.html "Lit") and `code`,
wrapped.[^1] ![A gull](g.png)

> - Quoted **item**
>   goes on

| Tide | Tide |
|---|---|
| a \\| b | 1 |

```
x = "left alone"
```

<div class="note">Raw text</div>

[^1]: The note here.
"""


def test_markdown_keeps_its_syntax(desk):
    assert desk.translate(MARKDOWN).decode() == (
        "---\ntitle: 'Gur Ynzc'\ndraft: false\n---\n# Qhfx\n\n"
        'N *erq* [ynzc](a.html "Lit") naq `code`, jenccrq.[^1] ![N thyy](g.png)\n\n'
        "> - Dhbgrq **vgrz** tbrf ba\n\n| Gvqr | Gvqr |\n|---|---|\n| n \\| o | 1 |\n\n"
        '```\nx = "left alone"\n```\n\n<div class="note">Enj grkg</div>\n\n[^1]: Gur abgr urer.\n'
    )
    assert desk.write(lambda segment: segment).decode() == MARKDOWN
    assert "> - Dhbgrq **vgrz** tbrf ba\n>\n>   Quoted **item** goes on\n" in desk.write(bilingual=True).decode()


def test_a_translation_cannot_turn_into_markdown_syntax(desk):
    assert desk.translate("# Dusk\n\nDawn", lambda _: "1. *a* [b]") == b"# 1. \\*a\\* \\[b\\]\n\n1\\. \\*a\\* \\[b\\]\n"


def test_a_web_page_comes_back_as_html_in_utf_8(desk):
    page = "<!doctype html><meta charset=windows-1252><title>Café</title><script>if (a<b) go()</script><p>One<br>two<p>Three"
    assert desk.translate(page.encode("cp1252")).decode() == (
        '<!DOCTYPE html>\n<html xml:lang="de" lang="de"><head><meta charset="utf-8"><title>Pnsé</title>'
        "<script>if (a<b) go()</script></head><body><p>Bar<br>gjb</p><p>Guerr</p></body></html>\n"
    )


def test_a_chapters_number_and_name_are_one_title(desk):
    desk.read(f"I\n\n\nThe Lamp\n\n{ENGLISH}\n\nChapter 2\n\nThe Ships\n\n{ENGLISH}")
    assert desk.book["chapters"] == ["I The Lamp", "Chapter 2 The Ships"]


def test_markdown_notes_are_translated_and_linked_in_other_formats(desk):
    result = desk.translate("# Dusk\n\nIt fell.[^a]\n\n[^a]: Slowly.\n", format="html").decode()
    assert '<a href="#a2" role="doc-noteref"><sup>a</sup></a>' in result
    assert '<aside id="a2" role="doc-footnote"><p class="note"><a href="#a1">a.</a> Fybjyl.' in result


def test_markdown_signs_that_start_a_line_keep_their_lines(desk):
    source = "# Dusk\n\n> [!NOTE]\n> Mind\n\n| The sea\n| is calm\n\nWick\n: A cord\n\n::: aside\nLit\n:::\n"
    assert desk.translate(source).decode() == books.rot13(source).replace("ABGR", "NOTE").replace("nfvqr", "aside")


@pytest.mark.parametrize(("clean", "saved"), [("---\n", "--- \n"), ("# ", "#\xa0"), ("Dusk", "\x1b[1mDusk\x1b[0m")])
def test_markdown_is_read_the_same_with_the_stray_characters_of_editors(desk, clean, saved):
    assert desk.read(MARKDOWN.replace(clean, saved)) == desk.read(MARKDOWN)
