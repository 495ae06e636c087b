"""What the command says of a file before it asks for money, and the options that change how the file is read."""

import io
import re
from pathlib import Path

from tests.e2e.test_cli import TRANSLATE, octavo  # noqa: F401
from tests.support.books import rot13

SOURCE = "# Dusk\n\nThe keeper was called [Eglė](https://example.com).\n\n```\nlight(lamp)\n```\n".encode("cp1257")


def test_notices_come_before_the_question_and_a_second_reading_costs_only_what_is_new(octavo, caplog, monkeypatch):  # noqa: F811
    Path("dusk.md").write_bytes(SOURCE)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))

    _, said = octavo(*TRANSLATE, "dusk.md", expect=1)
    before, question, _ = said.partition("Translate for $")
    assert question and "The keeper was called Egl" in before and "Eglė" not in before
    assert "encoding is a guess" in before and "Code (1 place, 2 words)" in before
    assert "add --encoding NAME or --include code" in before

    _, said = octavo(*TRANSLATE, "dusk.md", "--encoding", "windows-1257", "-o", "dusk.txt", "--yes")
    book = re.search(r"\(book (\S+)\)", said)[1]
    assert "Eglė" in said and "guess" not in said and rot13("Eglė") in Path("dusk.txt").read_text()
    assert "Not in this file: Web links left out (1 place)" in caplog.text
    assert re.search(r"--include code\n  .*Dusk.*: light\(lamp\)", octavo("books", "reading", book)[0])

    revised = octavo("books", "read-again", book, "--include", "code", "--json")
    assert octavo("books", "read-again", book, "--include", "code", "--json")["id"] == revised["id"] != book
    reading = octavo("books", "reading", revised["id"], "--json")
    assert (reading["encoding"], reading["include"], reading["left_out"]) == ("cp1257", ["code"], [])
    assert 0 < float(revised["quote"]) < float(octavo("books", "show", book, "--json")["charged"])


def test_subtitles_come_back_as_subtitles_and_no_other_book_is_paid_for_as_such(octavo, customer):  # noqa: F811
    cue = "1\n00:00:01,000 --> 00:00:03,000\n{}\n"
    Path("film.srt").write_text(cue.format("The lamp is lit."))
    Path("novel.txt").write_text("The lamp is lit.")

    assert "came as srt" in octavo(*TRANSLATE, "novel.txt", "-o", "novel.srt", "--yes", expect=5)[1]
    assert "End --output in .docx" in octavo(*TRANSLATE, "novel.txt", "-o", "novel.rtf", "--yes", expect=2)[1]
    assert customer.wallet["available"] == 100

    assert octavo(*TRANSLATE, "film.srt", "--format", "srt", "--yes")[0] == "film.de.srt\n"
    assert Path("film.de.srt").read_text() == cue.format(rot13("The lamp is lit."))
