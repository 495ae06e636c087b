"""A book is read in stretches of a few pages, and only where its pages are funded."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from octavo_pipeline.domain import routing
from octavo_pipeline.domain.routing import Route, Statuses
from octavo_translation.catalogue import Catalogue

CHARACTERS = 12_000
TRIES = 3
"""In one job. After that its pages go without its notes."""


@dataclass(frozen=True)
class Stretch:
    first_page: int
    last_page: int
    read: bool = False
    failures: int = 0


def divide(pages: Iterable[tuple[int, int, int]]) -> list[Stretch]:
    """From each page's number, chapter and characters, in order. A stretch stays within its chapter."""
    stretches: list[Stretch] = []
    size, current = 0, None
    for number, chapter, characters in pages:
        if chapter == current and size + characters <= CHARACTERS:
            stretches[-1], size = Stretch(stretches[-1].first_page, number), size + characters
        else:
            stretches.append(Stretch(number, number))
            size, current = characters, chapter
    return stretches


def readers(stretches: Sequence[Stretch], waiting: Iterable[int]) -> list[int]:
    """One waiting page from each stretch that is still to be read. Reading the stretch is that page's first step."""
    firsts = [stretch.first_page for stretch in stretches]
    chosen: dict[Stretch, int] = {}
    for page in sorted(waiting):
        stretch = stretches[bisect_right(firsts, page) - 1]
        if not stretch.read and stretch.failures < TRIES:
            chosen.setdefault(stretch, page)
    return list(chosen.values())


def overdue(catalogue: Catalogue, route: Route, statuses: Statuses, seconds: float) -> bool:
    """Whether pages should stop waiting for their notes: no engine has been able to read for so long, and one can translate.

    An engine that declined the stretch cannot read it. A queue is no reason, since the pages would wait in it too.
    """
    reading, translating = routing.engines(catalogue, route), routing.engines(catalogue, route.at("translate"))
    cannot_read = all(statuses[name].state != "up" and statuses[name].seconds >= seconds for name in reading)
    return bool(reading) and cannot_read and any(statuses[name].state == "up" for name in translating)
