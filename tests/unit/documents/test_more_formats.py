"""Subtitles, FictionBook, OpenDocument, and the formats that need a converter."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from octavo_documents import Unreadable
from tests.support import books
from tests.support.books import rot13, unzipped
from tests.unit.documents.desk import epubcheck_errors
from tests.unit.documents.samples import DAWN, DUSK, SUBTITLES, fb2, mobi, odt, odt_note

TIMES = re.compile(r".*-->.*")
VTT = """\
WEBVTT - The Lamp

NOTE left alone

STYLE
::cue { color: white }

first
00:01.000 --> 00:02.000 line:0
<v Keeper>Oil &amp; wicks,

00:02.000 --> 00:04.000
<v Keeper>and <c.loud>nothing</c> more.

00:04.000 --> 00:05.000
<v Boy>Yes
"""


def test_subtitles_keep_their_numbers_and_times(desk):
    result = desk.translate(SUBTITLES.replace("\n", "\r\n").encode("utf-16"))
    assert result.decode() == "\n".join(line if "-->" in line else rot13(line) for line in SUBTITLES.split("\n"))
    assert desk.write(str, format="srt").decode() == SUBTITLES
    assert "Gur xrrcre pyvzorq gur fgnvef\nThe keeper climbed the stairs\n\n2\n" in desk.write(bilingual=True).decode()
    with pytest.raises(Unreadable, match="not on offer"):
        desk.write(format="odt")


@pytest.mark.parametrize(
    ("translation", "first", "second"),
    [
        (
            "<m1>Die Lampe hat er angezündet, als er</m1> oben war.",
            "<i>Die Lampe hat er angezündet,</i>",
            "<i>als er</i> oben war.",
        ),
        ("守衛は階段を上り、<m1>灯</m1>をつけた。", "守衛は階段を上り、", "<i>灯</i>をつけた。"),
        ("<m1>Licht</m1>.", "<i>Licht</i>.", "<i>Licht</i>."),
    ],
)
def test_a_sentence_is_shared_out_among_its_cues(desk, translation, first, second):
    result = desk.translate(SUBTITLES, lambda segment: translation if "keeper" in segment else segment).decode()
    assert [cue.split("\n", 2)[2] for cue in result.split("\n\n")[:2]] == [first, second]
    assert TIMES.findall(result) == TIMES.findall(SUBTITLES)


def test_a_long_cue_is_set_on_two_lines_and_a_pause_ends_a_sentence(desk):
    source = "1\n00:00:01,000 --> 00:00:02,000\nDusk\n\n2\n00:00:09,000 --> 00:00:10,000\ndawn"
    assert "\nIn the morning he wrote\ntheir names in the log.\n\n2" in desk.translate(source, lambda _: DAWN).decode()
    assert desk.pages == [["Dusk", "dawn"]]


def test_webvtt_keeps_its_header_notes_settings_and_voices(desk):
    assert desk.read(VTT) == ["Oil &amp; wicks, and <m1>nothing</m1> more.", "Yes"]
    wanted = VTT.replace("Oil", "Bvy").replace("wicks", "jvpxf").replace("and <", "naq <").replace("nothing", "abguvat")
    assert desk.write().decode() == wanted.replace("more", "zber").replace("Yes", "Lrf")
    assert not desk.left_out


STORY = (
    "<title><p>Dusk</p></title><epigraph><p>Fiat lux</p></epigraph>"
    '<p>Он <emphasis>very</emphasis> tired.<a l:href="#n" type="note">1</a></p>'
    "<poem><stanza><v>The sea</v><v>is calm</v></stanza></poem><table><tr><td>Oil</td><td>Wick</td></tr></table>"
)
NOTE = '<section id="n"><p>So he said.</p></section>'


def test_a_fiction_book_comes_back_as_one(desk):
    result = desk.translate(books.zipped({"lamp.fb2": fb2(STORY, NOTE, "windows-1251")})).decode()
    assert rot13(STORY) in result and rot13(NOTE) in result and 'encoding="utf-8"' in result
    assert "Gur Ynzc</book-title>" in result and "<lang>de</lang><src-lang>en</src-lang>" in result
    assert desk.book["chapters"][:2] == ["Dusk", "Notes"] and desk.book["cover"] and set(desk.left_out) == {"picture"}
    assert "<v>Gur frn</v><v><emphasis>The sea</emphasis></v>" in desk.write(bilingual=True).decode()
    assert (
        "# Dusk\n\n> Fiat lux\n\nОн *very* tired.[^1]\n\n> The sea\\\n> is calm\n\n| Oil | Wick |"
        in desk.write(str, format="md").decode()
    )


LETTERS = (
    '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" '
    'style:num-prefix="(" style:num-suffix=")" text:start-value="7"/></text:list-style>'
    '<style:style style:name="No" style:family="text"><style:text-properties text:display="none"/></style:style>'
)
MANUSCRIPT = odt(
    '<text:h text:outline-level="1">Dusk</text:h><text:p>He was ti<text:span text:style-name="Typed">red</text:span>'
    '<text:s text:c="2"/>of <text:span text:style-name="I">it</text:span>, 10<text:span text:style-name="Up">3</text:span> times.'
    f'{odt_note("So he said.")}<text:span text:style-name="No">Cut this.</text:span></text:p>'
    '<text:list text:style-name="L"><text:list-item><text:p>Oil</text:p></text:list-item></text:list>',
    LETTERS,
)


def test_an_opendocument_text_comes_back_as_one(desk):
    assert desk.read(MANUSCRIPT, "en") == [
        "Dusk",
        "He was tired of <m1>it</m1>, 10<m2>3</m2> times.",
        "Oil",
        "So he said.",
    ]
    assert desk.left_out == {"hidden": ["Cut this."]}
    files = unzipped(desk.write())
    content = files["content.xml"].decode()
    assert next(iter(files)) == "mimetype" and 'fo:language="de"' in content and "Cut this." in content
    assert (
        'Ur jnf gverq bs <text:span text:style-name="I">vg</text:span>' in content
        and odt_note("Fb ur fnvq.") in content
    )
    paired = unzipped(desk.write(bilingual=True))["content.xml"].decode()
    assert paired.count("<text:note ") == 1 and paired.count("<text:h ") == 1 and "He was tired" in paired
    assert (
        desk.write(str, format="md")
        == b"# Dusk\n\nHe was tired of *it*, 10<sup>3</sup> times.[^1]\n\n- (g) Oil\n\n[^1]: So he said.\n"
    )


RTF = rf"{{\rtf1\ansi {DUSK}\par Caf\'e9 {{\i au}} lait.{{\super\chftn{{\footnote So he said.}}}}\par}}"


@pytest.mark.parametrize(("source", "program"), [(RTF, "LibreOffice"), (mobi(DUSK), "mobitool")], ids=["rtf", "mobi"])
def test_a_missing_converter_is_named(desk, monkeypatch, source, program):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Unreadable, match=program):
        desk.read(source)


def test_what_a_converter_made_is_kept_so_that_a_download_needs_none(desk, monkeypatch, tmp_path):
    (tmp_path / "made").write_bytes(books.epub(f"<p>{DAWN}</p>"))
    (tmp_path / "mobitool").write_text(f"#!/bin/sh\n{shutil.which('cp')} {tmp_path / 'made'} book.epub")
    (tmp_path / "mobitool").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert desk.read(mobi(DUSK), "en")[0] == DAWN
    monkeypatch.setenv("PATH", "")
    assert rot13(DAWN).encode() in unzipped(desk.write())["book/chapter1.xhtml"]


@pytest.mark.skipif(not shutil.which("mobitool"), reason="libmobi's mobitool is not installed")
def test_a_kindle_book_comes_back_as_an_epub(desk):
    assert desk.read(mobi(f"<p>{DUSK}</p><p>It was <i>late</i>.</p>"), "en")[:2] == [DUSK, "It was <m1>late</m1>."]
    assert b"<i>yngr</i>" in b"".join(unzipped(desk.write()).values()) and desk.written["extension"] == "epub"


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("mobitool") and shutil.which("ebook-convert")), reason="needs libmobi and Calibre"
)
@pytest.mark.parametrize("format", ["mobi", "azw3"])
def test_what_calibre_makes_comes_back_as_a_valid_epub_with_all_that_was_charged(desk, tmp_path, format):
    sample, made = Path(__file__).parents[3] / "samples/the-last-ferry.epub", tmp_path / f"book.{format}"
    subprocess.run(["ebook-convert", sample, made, "--comments", "A blurb."], check=True, capture_output=True)
    found = desk.read(made.read_bytes(), "en")
    assert "A blurb." in desk.left_out["converted"] and "A blurb." not in found and "unread" not in desk.left_out
    assert b"<i>irel</i>" in b"".join(unzipped(desk.write()).values())
    assert not desk.written["left_out"] and epubcheck_errors(desk.out) == []


needs_libreoffice = pytest.mark.skipif(
    not (shutil.which("soffice") and shutil.which("bwrap")), reason="LibreOffice or Bubblewrap is not installed"
)


def saved_as(format, data, name, folder):
    (folder / name).write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", "--headless", profile, "--convert-to", format, "--outdir", "out", name], cwd=folder, check=True
    )
    return (folder / "out" / name).with_suffix(f".{format}").read_bytes()


@pytest.mark.slow
@needs_libreoffice
@pytest.mark.parametrize("format", ["rtf", "doc", "odt"])
@pytest.mark.soak
def test_what_libreoffice_saves_is_translated_and_opens_there_again(desk, tmp_path, format):
    found = desk.read(saved_as(format, RTF.encode(), "source.rtf", tmp_path), "en")
    assert found[:3] == [DUSK, "Café <m1>au</m1> lait.", "So he said."] and "unread" not in desk.left_out
    result = desk.write(bilingual=True)
    assert desk.written["extension"] == ("odt" if format == "odt" else "docx")
    opened = saved_as("txt", result, f"result.{desk.written['extension']}", tmp_path).decode()
    assert rot13(DUSK) in opened and DUSK in opened


def linking(format, pictures, text, folder):
    if format == "rtf":
        fields = [f'INCLUDEPICTURE "{link}"' for link in pictures]
        fields += [f'INCLUDETEXT "{text.as_uri()}"']
        return "{\\rtf1 " + "".join(rf"{{\field{{\*\fldinst {field}}}{{\fldrslt Shown }}}}" for field in fields) + "}"
    drawing = 'xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" text:anchor-type="as-char"'
    frames = "".join(f'<d:frame {drawing}><d:image xlink:href="{link}"/></d:frame>' for link in pictures)
    source = saved_as("doc", odt(f"<text:p>{DUSK}{frames}</text:p>"), "linked.odt", folder)
    assert b"secret.png" in source.replace(b"\0", b"")
    return source


@pytest.mark.slow
@needs_libreoffice
@pytest.mark.parametrize("format", ["rtf", "doc"])
@pytest.mark.soak
def test_the_converter_follows_no_link_to_a_file_or_a_server(desk, tmp_path, format):
    picture, text = tmp_path / "secret.png", tmp_path / "secret.txt"
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        links = [picture.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/a.png"]
        source = linking(format, links, text, tmp_path)  # while nothing is there to take in
        picture.write_bytes(books.PIXEL)
        text.write_text("Classified")
        server.listen()
        result = unzipped(desk.translate(source, str))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not any(content == books.PIXEL or b"Classified" in content for content in result.values())
