"""What the rest of a book would cost in each tier."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from octavo_translation.catalogue import Offer


def on_offer(offers: Iterable[Offer], present: Offer, source: str | None, target: str) -> list[Offer]:
    """The tiers that have the book's languages. Its own keeps the book's price and steps, even if it is sold no more."""
    able = {it.name: it for it in offers if it.name == present.name or it.covers(source, target)}
    own = replace(able.get(present.name, present), price=present.price, steps=present.steps)
    return list((able | {present.name: own}).values())


def quote_micros(offer: Offer, pages_by_characters: Mapping[int, int]) -> int:
    """Each page is rounded up by itself, as it is charged."""
    return sum(math.ceil(characters * offer.price) * pages for characters, pages in pages_by_characters.items())
