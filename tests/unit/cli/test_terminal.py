import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from octavo.destinations import destinations
from octavo.main import octavo
from octavo.output import dollars, record, table
from octavo.page_ranges import page_numbers


@pytest.mark.parametrize("text", ["1-3,7", " 7, 1 – 3 ", "1-2 2-3,7,7,"])
def test_pages_are_read_however_they_are_spaced_or_repeated(text):
    assert page_numbers(text) == [1, 2, 3, 7]


@pytest.mark.parametrize("text", ["", "0", "3-1", "1-", "two", "1-999999999"])
def test_what_is_no_page_is_refused_with_an_example(text):
    with pytest.raises(click.BadParameter, match="1-20,35"):
        page_numbers(text)


@pytest.mark.parametrize(("amount", "shown"), [("0", "$0.00"), ("1234.5", "$1,234.50"), ("-0.000001", "-$0.000001")])
def test_money_is_shown_exactly(amount, shown):
    assert dollars(Decimal(amount)) == shown


def test_a_title_cannot_control_the_terminal():
    book = {"title": "\x1b]0;owned\x07\nforged row\u202e"}
    for text in (record(book), table([book], ["title"]).partition("\n")[2]):
        assert text.isprintable() and "forged row" in text


def test_no_translation_overwrites_another_or_a_source(tmp_path):
    files = [tmp_path / "a/Book.txt", tmp_path / "b/book.txt", tmp_path / "book.de.txt"]
    for file in files:
        file.parent.mkdir(exist_ok=True)
    places = destinations(files, str(tmp_path), "de", bilingual=False)
    assert [place.stem for place in places] == ["Book-2.de", "book-3.de", "book.de.de"]


def test_several_books_cannot_go_into_one_file(tmp_path):
    with pytest.raises(click.UsageError, match="folder"):
        destinations([Path("a.txt"), Path("b.txt")], str(tmp_path / "all.txt"), "de", bilingual=False)


def test_help_loads_no_heavy_library():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, octavo.main; print(*sys.modules)"], text=True)
    assert not {"httpx", "pydantic", "rich", "sqlalchemy", "asyncio"} & set(loaded.split())


def test_the_shell_completes_subcommands():
    assert "_OCTAVO_COMPLETE" in CliRunner().invoke(octavo, ["completion", "zsh"]).output
    typed = {"_OCTAVO_COMPLETE": "bash_complete", "COMP_WORDS": "octavo books pag", "COMP_CWORD": "2"}
    assert CliRunner().invoke(octavo, env=typed).output.split() == ["plain,page", "plain,pages"]
