"""Which pages a reviewer sees together, and where they go next."""

from collections.abc import Iterable
from typing import NamedTuple

PAGES_AT_ONCE = 30


class Place(NamedTuple):
    page: int
    segment: int


def part(first_page: int, last_page: int, page: int) -> range:
    """The pages of a chapter that are shown with this one."""
    start = page - (page - first_page) % PAGES_AT_ONCE
    return range(start, min(start + PAGES_AT_ONCE, last_page + 1))


def around(places: Iterable[Place], pages: range) -> tuple[Place | None, Place | None]:
    """The nearest places before and after these pages. The book's end leads on to its beginning."""
    ordered = sorted(places)
    others = [it for it in ordered if it.page >= pages.stop] + [it for it in ordered if it.page < pages.start]
    return (others[-1], others[0]) if others else (None, None)
