"""Merges the readings of a book's stretches into its notes: one entry for each person, and one spelling for each name.

Each stretch is read by itself, so the readings disagree. The majority decides, then the earliest, and what an earlier job
settled stays, since pages have been translated with it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from octavo_translation.notes import MOST_ALIASES, MOST_ENTRIES, Address, Form, Gender, Notes, Person, Term

K = TypeVar("K")
T = TypeVar("T")

_PARTS = re.compile(r"([\s・·=]+)")


def merge(settled: Notes, readings: Sequence[Notes]) -> Notes:
    seen = [person for reading in readings for person in reading.people]
    main_name = _main_names(settled.people, seen)
    groups: dict[str, list[Person]] = {person.name: [] for person in settled.people}
    for person in seen:
        groups.setdefault(main_name[person.name], []).append(person)
    known, fixed = {person.name: person for person in settled.people}, settled.spellings()
    people: list[Person] = []
    other_names: dict[str, str] = {}
    for name, entries in sorted(groups.items(), key=lambda group: -len(group[1])):
        spellings = _spellings(entries, fixed)
        people.append(_person(name, entries, known.get(name), spellings))
        other_names |= {form: spelling for form, spelling in spellings.items() if form != name}
    terms = _votes((term.source, term.target) for reading in readings for term in reading.terms) | other_names
    terms |= {term.source: term.target for term in settled.terms}
    return Notes(
        people[:MOST_ENTRIES],
        [Term(source, target) for source, target in terms.items() if source not in groups][:MOST_ENTRIES],
        _address(settled, readings, main_name)[:MOST_ENTRIES],
    )


def _main_names(settled: list[Person], seen: list[Person]) -> dict[str, str]:
    """For each name and alias, the name that its person is listed under.

    An alias that two people share, as a family shares its name, joins nobody. Nor does one across genders.
    """
    entries = [*settled, *seen]
    uses, known = Counter(person.name for person in entries), {person.name for person in settled}
    genders = _votes((person.name, person.gender) for person in entries if person.gender != "unknown")
    claimants: dict[str, dict[str, None]] = defaultdict(dict)
    for person in entries:
        for alias in person.aliases:
            claimants[alias][person.name] = None
    leader = {name: name for name in uses}

    def find(name: str) -> str:
        while leader[name] != name:
            name = leader[name]
        return name

    def sole_claimant(alias: str) -> str | None:
        owners = {find(name) for name in claimants[alias]} - {find(alias) if alias in leader else None}
        return owners.pop() if len(owners) == 1 else None

    for alias in sorted(claimants.keys() & uses.keys(), key=lambda alias: (len(claimants[alias]), alias)):
        if owner := sole_claimant(alias):
            first, second = sorted((owner, find(alias)), key=lambda name: (name not in known, -uses[name], name))
            if second not in known and len({genders.get(first), genders.get(second)} - {None}) < 2:
                leader[second] = first
                if second in genders:
                    genders[first] = genders[second]
    aliases = {alias: owner for alias in claimants if alias not in leader and (owner := sole_claimant(alias))}
    return aliases | {name: find(name) for name in uses}


def _spellings(entries: list[Person], fixed: dict[str, str]) -> dict[str, str]:
    """For each of one person's names. A surname is spelt in the full name as it is spelt alone."""
    voted = _votes((person.name, person.translation) for person in entries)
    spellings = {name: fixed.get(name, spelling) for name, spelling in voted.items()}
    for name in [name for name in spellings if name not in fixed and " " in name]:
        parts = _PARTS.split(spellings[name])
        for alone in filter(None, (spellings.get(word) or fixed.get(word) for word in name.split())):
            likeness = [SequenceMatcher(None, part, alone).ratio() for part in parts]
            if max(likeness) >= 0.5:
                parts[likeness.index(max(likeness))] = alone
        spellings[name] = "".join(parts)
    return spellings


def _person(name: str, entries: list[Person], known: Person | None, spellings: dict[str, str]) -> Person:
    every = [known, *entries] if known else entries
    genders: dict[str, Gender] = _votes((name, person.gender) for person in every if person.gender != "unknown")
    aliases = dict.fromkeys(alias for person in every for alias in (person.name, *person.aliases) if alias != name)
    return Person(
        name,
        known.translation if known else spellings[name],
        known.gender if known and known.gender != "unknown" else genders.get(name, "unknown"),
        list(aliases)[:MOST_ALIASES],
        # The first, since a later one may tell how the story ends.
        next((person.note for person in every if person.note), ""),
    )


def _address(settled: Notes, readings: Sequence[Notes], main_name: dict[str, str]) -> list[Address]:
    def pair(entry: Address) -> tuple[str, str]:
        return main_name.get(entry["from"], entry["from"]), main_name.get(entry["to"], entry["to"])

    forms: dict[tuple[str, str], Form] = _votes(
        (pair(it), it["form"]) for reading in readings for it in reading.address
    )
    forms |= {(entry["from"], entry["to"]): entry["form"] for entry in settled.address}
    return [
        {"from": speaker, "to": hearer, "form": form} for (speaker, hearer), form in forms.items() if speaker != hearer
    ]


def _votes(votes: Iterable[tuple[K, T]]) -> dict[K, T]:
    """For each key its commonest value, and of two that are as common the earlier."""
    counts: dict[K, Counter[T]] = defaultdict(Counter)
    for key, value in votes:
        counts[key][value] += 1
    return {key: count.most_common(1)[0][0] for key, count in counts.items()}
