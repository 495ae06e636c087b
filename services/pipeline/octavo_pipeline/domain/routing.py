"""Which engine gets which work."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self, TypeVar

from octavo_pipeline.domain.health import CONDITIONS, Condition, Status
from octavo_translation import languages
from octavo_translation.catalogue import Catalogue
from octavo_translation.page import Step

T = TypeVar("T")
Statuses = Mapping[str, Status]

_NO_TIER = "-"


@dataclass(frozen=True)
class Route:
    """All that decides which engines may do a piece of work. The queue has a line for each route."""

    step: Step
    tier: str | None
    """None for a book from before there were tiers, which uses the default one."""
    source_language: str
    target_language: str
    declined: tuple[str, ...] = ()
    """The engines that will not take this page."""

    @property
    def key(self) -> str:
        """As stored, beside the step."""
        return " ".join((self.tier or _NO_TIER, self.source_language, self.target_language, *self.declined))

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, step: Step, key: str) -> Self:
        tier, source, target, *declined = key.split(" ")
        return cls(step, None if tier == _NO_TIER else tier, source, target, tuple(declined))

    def at(self, step: Step) -> Self:
        return replace(self, step=step, declined=()) if self.declined or step != self.step else self


@dataclass(frozen=True)
class Holdup:
    condition: Condition
    seconds: float
    engine: str | None
    """The one that is nearest to working; None when the catalogue has none for the route."""


def engines(catalogue: Catalogue, route: Route) -> list[str]:
    """In order of preference. Those that declined come back if no other is left, so that the page fails and does not wait."""
    tier = catalogue.tiers.get(route.tier or catalogue.offers[0].name)
    able = [
        name
        for name in (tier.engines(route.step) if tier else ())
        if languages.offered(catalogue.engines[name].pairs(route.step), route.source_language, route.target_language)
    ]
    return [name for name in able if name not in route.declined] or able


def after_declining(catalogue: Catalogue, route: Route, engine: str) -> Route | None:
    """The route that offers the page to the other engines, or None if all have declined it."""
    onward = replace(route, declined=tuple(sorted({*route.declined, engine})))
    return None if set(engines(catalogue, onward)) <= set(onward.declined) else onward


def in_use(catalogue: Catalogue, route: Route, statuses: Statuses) -> list[str]:
    """The first engine that is up, and the rest of its pool.

    When none is, work still queues at one that may come back, since a throttled endpoint gets a GPU only for queued jobs.
    """
    able = engines(catalogue, route)
    usable = [it for it in able if statuses[it].state == "up"] or [
        it for it in able if statuses[it].state != "misconfigured"
    ]
    pool = catalogue.engines[usable[0]].pool if usable else None
    return [name for name in usable if catalogue.engines[name].pool == pool] if pool else usable[:1]


def room(
    windows: Mapping[str, int],
    by_all: Counter[str],
    by_us: Counter[str],
    replicas: int,
    prefetch: Mapping[str, int] | None = None,
) -> dict[str, int]:
    """How much more one replica may lease for each engine.

    It keeps to its share. Refilling each place that it frees, it would otherwise leave none to a replica that joins.
    It prefetches only while it has the engine to itself, since the others cannot tell a prefetched lease from an open job.
    """
    rooms = {}
    for name, window in windows.items():
        if prefetch and replicas == 1 and by_all[name] <= by_us[name]:
            window += prefetch[name]
        rooms[name] = max(0, min(window - by_all[name], math.ceil(window / replicas) - by_us[name]))
    return rooms


def assign(waiting: Iterable[tuple[T, list[str]]], room: Mapping[str, int]) -> list[tuple[T, str]]:
    """Gives each piece of work, in order, to whichever of its engines has the most room, while one has any."""
    left, assigned = Counter(room), []
    for work, choices in waiting:
        if choices and left[engine := max(choices, key=left.__getitem__)] > 0:
            left[engine] -= 1
            assigned.append((work, engine))
    return assigned


def must_move(catalogue: Catalogue, route: Route, engine: str, statuses: Statuses, *, running: bool) -> bool:
    """Whether open work goes back to the queue for another engine. What is running is left to finish, if it still can."""
    if statuses[engine].state == "up" or (running and not statuses[engine].unreachable):
        return False
    return any(statuses[name].state == "up" for name in engines(catalogue, route))


def holdup(catalogue: Catalogue, route: Route, statuses: Statuses) -> Holdup | None:
    """A route is held up only when all of its engines are."""
    if not (able := engines(catalogue, route)):
        return Holdup("misconfigured", 0, None)
    best = min(able, key=lambda name: CONDITIONS.index(statuses[name].condition))
    if statuses[best].condition == "ok":
        return None
    return Holdup(statuses[best].condition, min(statuses[name].seconds for name in able), best)
