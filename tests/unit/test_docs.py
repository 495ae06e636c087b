import re
from pathlib import Path

import click
import pytest

from docs import generate
from octavo.main import octavo

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_parts_are_current():
    for page, text in generate.pages().items():
        assert page.read_text() == text, "run `python -m docs.generate`"


def test_every_test_that_the_docs_name_exists():
    written = {name for path in ROOT.glob("tests/**/*.py") for name in re.findall(r"def (test_\w+)", path.read_text())}
    named = {name for page in PAGES for name in re.findall(r"`(test_\w+)`", page.read_text())}

    assert len(named) > 50 and named - written == set()


@each_page
def test_every_link_leads_to_a_file_and_its_heading(page):
    def exists(file, anchor):
        path = page.parent / (file or page.name)
        if not anchor:
            return path.exists()
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
        return anchor in {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}

    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose)

    assert [target for target in targets if not exists(*target)] == []


@each_page
def test_every_setting_that_the_docs_name_exists(page):
    of_tests = "".join(path.read_text() for path in ROOT.glob("tests/**/*.py"))
    known = "".join(generate.settings()) + "".join(f"`{it}`" for it in re.findall(r'environ\.get\("(\w+)', of_tests))

    assert [name for name in re.findall(r"OCTAVO_\w*[A-Z0-9]\b", page.read_text()) if f"`{name}`" not in known] == []


@each_page
def test_every_command_and_option_that_the_docs_show_exists(page):
    def exists(line):
        command, words = octavo, line.partition(" #")[0].split()
        while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            if (command := command.get_command(click.Context(command), words.pop(0))) is None:
                return False
        command = getattr(command, "default", None) or command
        options = {"--help", *(name for it in command.params for name in (*it.opts, *it.secondary_opts))}
        return all(word in options for word in words if re.fullmatch(r"--[a-z-]+", word))

    lines = re.findall(r"(?m)(?:^ *|`|\$\(|\$ )octavo ([^`\n|>&)]*)", page.read_text())

    assert [line for line in lines if not exists(line)] == []
