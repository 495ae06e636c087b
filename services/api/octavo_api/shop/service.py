"""What anybody may know of the shop before they sign up."""

from collections import defaultdict
from typing import Annotated

from fastapi import Query

from octavo_api.access.actors import public
from octavo_api.books.domain.tiers import quote_micros
from octavo_api.shop.schemas import About, Estimate, Processor
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Listing
from octavo_payments.money import micros
from octavo_payments.shop import TEXTS

WORD_CHARACTERS = 6
"""English prose has about 5.6, with its spaces, and most languages of Europe a little more."""
Length = Annotated[int | None, Query(ge=1, le=10**9)]


@public
async def estimate_price(api: Context, characters: Length = None, words: Length = None) -> Listing[Estimate]:
    """What a book of this length would cost in each tier. A word counts as 6 characters."""
    if (characters is None) == (words is None):
        raise Problem(422, "invalid_request", "Give the book's length as either `characters` or `words`.")
    length = characters or (words or 0) * WORD_CHARACTERS
    items = [Estimate(tier=offer.name, price=quote_micros(offer, {length: 1})) for offer in api.catalogue.offers]
    return Listing(items=items, next_cursor=None)


@public
async def get_shop(api: Context) -> About:
    """Who sells the translations, on what terms, and who sees a book's text."""
    shop, tiers = api.shop, defaultdict(list)
    for offer in api.catalogue.offers:
        engines = (name for step in offer.steps for name in api.catalogue.tiers[offer.name].engines(step))
        for provider in dict.fromkeys(api.catalogue.engines[name].run_by() for name in engines):
            tiers[provider].append(offer.name)
    return About(
        name=shop.name,
        address=shop.settings.address_lines,
        email=shop.email,
        **{f"{name}_url": f"{api.public_url}/{name}" if name in shop.texts else None for name in TEXTS},
        terms_version=shop.terms_version,
        processors=[Processor(name=name, tiers=its) for name, its in tiers.items()],
        retention_days=api.console.retention_days or None,
        welcome_credit=micros(api.free_work.welcome_credit) if api.console.sign_up else 0,
        adds_tax=shop.settings.stripe_tax or any(shop.settings.tax_rates.values()),
    )
