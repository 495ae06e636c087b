"""The tiers on offer, their prices for a book, and the choice of one. Nothing here names an engine or its cost."""

from fastapi import Response

from octavo_api.access.actors import Permission, public, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books import uploads
from octavo_api.books.domain.tiers import on_offer, quote_micros
from octavo_api.books.schemas import Book, Languages, Tier, TierChoice, TierQuote
from octavo_api.books.service import OwnBook
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing
from octavo_database import Transaction
from octavo_messaging.messages.book_commands import ChooseTier
from octavo_translation import languages
from octavo_translation.catalogue import Catalogue, Offer


def _tier(offer: Offer) -> Tier:
    price = f"{offer.price:.6f}" if round(offer.price, 6) == offer.price else f"{offer.price:f}"
    return Tier(name=offer.name, price=price, description=offer.description, steps=list(offer.steps))


@public
async def list_tiers(api: Context) -> Listing[Tier]:
    """The ways to have a book translated, with their prices. The first is the default."""
    return Listing(items=[_tier(offer) for offer in api.catalogue.offers], next_cursor=None)


def _quotes(tx: Transaction, catalogue: Catalogue, book: Book) -> list[TierQuote]:
    # One statement, so that the tier and the pages are of the same moment.
    row = tx.first(
        """SELECT tier, steps, character_price_micros, (
               SELECT json_agg(json_build_array(characters, pages)) FROM (
                   SELECT characters, count(*) AS pages FROM pipeline.pages_view
                   WHERE book_id = %(id)s AND state IN ('pending', 'processing', 'failed') GROUP BY characters) sizes
           ) AS sizes FROM pipeline.book_work_view WHERE id = %(id)s""",
        id=book.id,
    )
    if row is None:
        raise not_found("book")
    present = Offer(row.tier or book.tier, row.character_price_micros, steps=tuple(row.steps))
    sizes = dict(row.sizes or ())
    return [
        TierQuote(**dict(_tier(offer)), quote=quote_micros(offer, sizes), chosen=offer.name == present.name)
        for offer in on_offer(catalogue.offers, present, book.source_language, book.target_language)
    ]


@requires(Permission.SPEND)
async def list_tier_quotes(api: Context, actor: Caller, book: OwnBook) -> Listing[TierQuote]:
    """The book's exact price in each tier that has its languages."""
    books.require_pages(book)
    return Listing(items=await api.run(_quotes, api.catalogue, book), next_cursor=None)


@requires(Permission.SPEND)
async def choose_tier(
    api: Context, actor: Caller, book: OwnBook, choice: TierChoice, repeats: Idempotency, response: Response
) -> Book:
    """While no job is open. The pages that are not translated yet get the new price; the others stay as they are."""
    books.require_pages(book)
    if choice.tier != book.tier:
        uploads.require_offer(api, choice.tier, book.source_language, book.target_language)
    return await books.command(api, repeats, response, book, ChooseTier(choice.tier))


@public
async def list_languages(api: Context) -> Languages:
    """The pairs on offer."""
    pairs = api.language_pairs
    names = languages.known() if pairs is None else {tag: languages.name(tag) for pair in pairs for tag in pair}
    return Languages(any_pair=pairs is None, items=[{"source": s, "target": t} for s, t in pairs or ()], names=names)


async def language_choices(api: Context) -> tuple[dict[str, str], dict[str, str]]:
    """The names of the sources and of the targets on offer, by tag."""
    offer = await list_languages(api)
    sources, targets = (
        {tag: name for tag, name in offer.names.items() if offer.any_pair or tag in tags}
        for tags in ({pair["source"] for pair in offer.items}, {pair["target"] for pair in offer.items})
    )
    return sources, targets
