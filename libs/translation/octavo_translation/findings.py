"""Takes what is usable from the output of `read` and `check`. A model's slip in one entry does not spoil the others."""

from collections.abc import Iterator
from typing import Any, get_args

from octavo_segments import NOT_IN_XML, plain
from octavo_translation import notes
from octavo_translation.doubts import Doubt
from octavo_translation.notes import Address, Form, Gender, Person, Reading, Term

READING_KEYS = ("summary", "people", "terms", "address")
_MOST_OF_A_KIND = 60
_SUMMARY_CHARACTERS = 600


def reading(output: dict[str, Any], segments: list[str]) -> Reading:
    """A term that is not in the text is dropped: it could only match by accident."""
    text = _line(plain(" ".join(segments)), None).casefold()
    people = [
        Person(
            name,
            _line(it.get("translation")) or name,
            it["gender"] if it.get("gender") in get_args(Gender) else "unknown",
            [
                alias
                for alias in map(_line, _listed(it.get("aliases"))[: notes.MOST_ALIASES])
                if alias and alias != name
            ],
            _line(it.get("note"), notes.NOTE_CHARACTERS),
        )
        for it in _records(output.get("people"))
        if (name := _line(it.get("name")))
    ]
    terms = (Term(_line(it.get("source")), _line(it.get("target"))) for it in _records(output.get("terms")))
    address: list[Address] = [
        {"from": _line(it.get("from")), "to": _line(it.get("to")), "form": it["form"]}
        for it in _records(output.get("address"))
        if it.get("form") in get_args(Form)
    ]
    return Reading(
        people,
        [term for term in terms if term.source and term.target and term.source.casefold() in text],
        [pair for pair in address if pair["from"] and pair["to"] and pair["from"] != pair["to"]],
        _line(output.get("summary"), _SUMMARY_CHARACTERS),
    )


def doubts(output: list[Any], segments: int) -> list[Doubt]:
    return [
        Doubt(
            it["segment"],
            it["kind"] if it.get("kind") in ("omission", "addition") else "meaning",
            _line(it.get("note"), notes.NOTE_CHARACTERS),
        )
        for it in _records(output)
        if type(it.get("segment")) is int and 1 <= it["segment"] <= segments
    ]


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _records(value: object) -> Iterator[dict[str, Any]]:
    return (it for it in _listed(value)[:_MOST_OF_A_KIND] if isinstance(it, dict))


def _line(value: object, most: int | None = notes.NAME_CHARACTERS) -> str:
    """As plain text, since a model copies tags and escapes from the segments."""
    return " ".join(NOT_IN_XML.sub("", plain(value)).split())[:most] if isinstance(value, str) else ""
