"""What a series' books have settled that the series has not."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from octavo_segments.versions import version
from octavo_translation import notes
from octavo_translation.notes import Entries

Entry = dict[str, Any]
_DECISIVE = ("translation", "gender", "target", "form")
"""The fields that change a translation. Volumes describe a person differently, and that is not worth a question."""


@dataclass(frozen=True)
class Guide:
    glossary: Mapping[str, str]
    notes: Entries

    def entries(self) -> Entries:
        """The glossary's terms as entries too. A note is spelt as the glossary has it, since that outranks it."""
        terms = {f"glossary\t{term}": {"source": term, "target": it} for term, it in self.glossary.items()}
        return terms | notes.entries(notes.under(notes.from_entries(self.notes), self.glossary))


@dataclass(frozen=True)
class Volume:
    id: str
    guide: Guide
    corrected: Collection[str]
    """The keys of the notes that a person wrote."""


@dataclass(frozen=True)
class Offer:
    key: str
    entry: Entry
    present: Entry | None
    book_id: str
    by_hand: bool

    @cached_property
    def id(self) -> str:
        """The same for the same spelling, whichever volume has it."""
        return version([self.key, _decisive(self.entry)])


def _decisive(entry: Entry) -> list[str]:
    return [entry[name] for name in _DECISIVE if name in entry]


def offers(series: Guide, volumes: Iterable[Volume], answered: Collection[str]) -> list[Offer]:
    """What people wrote comes first, and then what was read, the earliest volume first."""
    present, found = series.entries(), dict[str, Offer]()
    every = (offer for volume in volumes for offer in _of_volume(volume, series, present))
    for offer in sorted(every, key=lambda offer: not offer.by_hand):
        if offer.id not in answered:
            found.setdefault(offer.id, offer)
    return list(found.values())


def _of_volume(volume: Volume, series: Guide, present: Entries) -> Iterator[Offer]:
    for key, entry in Guide({**series.glossary, **volume.guide.glossary}, volume.guide.notes).entries().items():
        if key not in present or _decisive(present[key]) != _decisive(entry):
            yield Offer(
                key, entry, present.get(key), volume.id, key in volume.corrected or key.startswith("glossary\t")
            )


def accept(series: Guide, accepted: Iterable[Offer]) -> Guide:
    """Of two spellings of one name the first is taken, as it has the higher rank in `offers`."""
    chosen: Entries = {}
    for offer in accepted:
        chosen.setdefault(offer.key, offer.entry)
    terms = {it["source"]: it["target"] for key, it in chosen.items() if key.startswith("glossary\t")}
    rest = {key: it for key, it in chosen.items() if not key.startswith("glossary\t")}
    return Guide({**series.glossary, **terms}, series.notes | rest)


def in_words(entry: Entry) -> tuple[str, str]:
    """What the entry is about, and what it says."""
    if "form" in entry:
        return f"{entry['from']} to {entry['to']}", entry["form"]
    if "name" in entry:
        return entry["name"], ", ".join(it for it in _decisive(entry) if it not in ("", "unknown"))
    return entry["source"], entry["target"]
