"""A book's notes: its people, its terms, and who is formal with whom. The `read` step makes them, and people correct them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from pydantic import TypeAdapter
from typing_extensions import TypedDict

Gender = Literal["male", "female", "unknown"]
Form = Literal["formal", "informal"]
Entries = dict[str, dict[str, Any]]
"""Notes as one mapping, so that they can be compared and merged entry by entry."""

MOST_ENTRIES = 2000
"""Of each kind."""
MOST_ALIASES = 12
NAME_CHARACTERS = 200
NOTE_CHARACTERS = 300


@dataclass(frozen=True)
class Person:
    name: str
    translation: str
    gender: Gender = "unknown"
    aliases: list[str] = field(default_factory=list)
    note: str = ""


@dataclass(frozen=True)
class Term:
    source: str
    target: str


# Not a dataclass, since `from` is a keyword.
Address = TypedDict("Address", {"from": str, "to": str, "form": Form})


@dataclass(frozen=True)
class Notes:
    people: list[Person] = field(default_factory=list)
    """The most prominent first."""
    terms: list[Term] = field(default_factory=list)
    address: list[Address] = field(default_factory=list)

    def spellings(self) -> dict[str, str]:
        """Names and terms as a glossary. A name of one letter is left out: it is a narrator's "I"."""
        names = {it.name: it.translation for it in self.people if len(it.name) > 1 and it.translation}
        return {term.source: term.target for term in self.terms} | names


@dataclass(frozen=True)
class Reading(Notes):
    """What `read` learned from one stretch of a book."""

    summary: str = ""


NOTES, READING = TypeAdapter(Notes), TypeAdapter(Reading)


def entries(notes: Notes) -> Entries:
    return (
        {f"people\t{person.name}": asdict(person) for person in notes.people}
        | {f"terms\t{term.source}": asdict(term) for term in notes.terms}
        | {f"address\t{pair['from']}\t{pair['to']}": dict(pair) for pair in notes.address}
    )


def from_entries(given: Mapping[str, Mapping[str, Any] | None]) -> Notes:
    kinds: dict[str, list[Mapping[str, Any]]] = {"people": [], "terms": [], "address": []}
    for key, entry in given.items():
        if entry is not None:
            kinds[key.partition("\t")[0]].append(entry)
    return NOTES.validate_python(kinds)


def corrected(read: Notes, corrections: Mapping[str, Mapping[str, Any] | None]) -> Notes:
    """The notes in force. A correction outlasts any later reading, and None removes its entry."""
    return from_entries({**entries(read), **corrections}) if corrections else read


def shared_spellings(series: Entries, corrections: Mapping[str, Mapping[str, Any] | None]) -> dict[str, str]:
    """A series' names as a glossary, which every tier uses. A book's own correction of one outranks it."""
    return from_entries({key: corrections.get(key, entry) for key, entry in series.items()}).spellings()


def differences(before: Notes, after: Notes) -> dict[str, dict[str, Any] | None]:
    """The corrections that turn the one into the other. Add them to those that were made earlier."""
    old, new = entries(before), entries(after)
    return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}


def under(notes: Notes, glossary: Mapping[str, str]) -> Notes:
    """The notes as they are used, since a glossary outranks them."""
    people = [replace(it, translation=glossary[it.name]) if it.name in glossary else it for it in notes.people]
    return Notes(people, [Term(it.source, glossary.get(it.source, it.target)) for it in notes.terms], notes.address)
