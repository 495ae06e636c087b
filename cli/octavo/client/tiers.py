"""Tiers: the ways to have a book translated, each with its price."""

import math
from decimal import Decimal

from octavo.client.editing import Editing, book_path
from octavo.client.models import Book, Resource


class Tier(Resource):
    name: str
    price: Decimal
    """USD for a million characters of source."""
    description: str
    steps: list[str]

    def page_price(self, characters: int) -> Decimal:
        return Decimal(math.ceil(characters * self.price)).scaleb(-6)


class TierQuote(Tier):
    quote: Decimal
    chosen: bool


class Tiers(Editing):
    def tiers(self) -> list[Tier]:
        """The first is the default."""
        return [Tier(**item) for item in self.items("/v1/tiers")]

    def quotes(self, book_id: str) -> list[TierQuote]:
        """The exact price of the book's untranslated pages in each tier that has its languages."""
        return [TierQuote(**item) for item in self.items(f"{book_path(book_id)}/tiers")]

    def set_tier(self, book_id: str, tier: str) -> Book:
        """While no job is open. Pages that are translated stay as they are."""
        return Book(**self.until_done("PUT", f"{book_path(book_id)}/tier", json={"tier": tier}))
