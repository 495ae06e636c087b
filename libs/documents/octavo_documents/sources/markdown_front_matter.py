"""The settings at the head of a Markdown file. Only the title and the description are the book's own text."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from octavo_documents.reading import Reading

_YAML_1 = re.compile(r"---[ \t]*\n\w+:.*?\n(?:---|\.\.\.)[ \t]*\n", re.S)
_TITLE_1 = re.compile(r"""^title:\s*(["']?)(.+?)\1 *$""", re.M)
FRONT_MATTER = re.compile(
    r"""\n*+(?:(?P<yaml>---[ \t]*\n(?:\#.*\n|\n)*+["']?[\w-]+["']?[ ]*:(?s:.*?)\n(?:---|\.\.\.))
    | \+\+\+[ \t]*\n(?s:.*?)\n\+\+\+ | ;;;\n(?s:.*?)\n;;; | \{\n\s*"(?s:.*?)\n\}
    | (?P<pandoc>%[ ].*(?:\n%.*){0,2}))[ \t]*\n""",
    re.X,
)
_ENTRY = re.compile(
    r"""^(?:[ \t]*(?="))?"?(?P<key>title|subtitle|description|summary|abstract)"?[ ]*[:=][ ]*
    (?P<value>\"\"\"(?s:.*?)\"\"\"|"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|(?![\[{&*!\#\n]).+(?:\n+[ ]+\S.*)*)""",
    re.M | re.X | re.I,
)


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    text: str
    span: tuple[int, int]
    quoted: Callable[[str], str]


def length(text: str, reading: Reading) -> int:
    found = (FRONT_MATTER if reading.since(2) else _YAML_1).match(text)
    return found.end() if found else 0


def entries(front: str, reading: Reading) -> Iterator[Entry]:
    if not reading.since(2):
        if title := _TITLE_1.search(front):
            yield Entry("title", title[2], (title.start(1), title.end()), _single_quoted)
    elif (whole := FRONT_MATTER.match(front)) and whole["pandoc"]:
        title_line = whole["pandoc"].partition("\n")[0]
        yield Entry("title", title_line[2:], (whole.start("pandoc") + 2, whole.start("pandoc") + len(title_line)), str)
    elif whole:
        quoted = _single_quoted if whole["yaml"] else _double_quoted
        for entry in _ENTRY.finditer(front):
            yield Entry(entry["key"].lower(), _unquoted(entry["value"]), entry.span("value"), quoted)


def author(front: str) -> str | None:
    found = re.search(r"""^\s*"?author"?[ ]*[:=][ ]*([^\s\[{].*?),?$""", front, re.M | re.I)
    return _unquoted(found[1]) if found else None


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(value))
        return value.strip('"')
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    return re.sub(r"^[>|][+-]?\s| +#.*", "", value)


def _single_quoted(text: str) -> str:
    return "'" + " ".join(text.split()).replace("'", "''") + "'"


def _double_quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
