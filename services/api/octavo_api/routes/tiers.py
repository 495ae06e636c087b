"""The tiers on offer, their prices for a book, and the choice of one. Nothing here names an engine or its cost."""

from fastapi import APIRouter, Response
from pydantic import Field

from octavo_api import books, uploads
from octavo_api.books import Book, OwnBook
from octavo_api.context import Context
from octavo_api.domain.tiers import on_offer, quote_micros
from octavo_api.idempotency import Idempotency
from octavo_api.problems import not_found
from octavo_api.routes.books import ACCEPTED
from octavo_api.shapes import Body, Listing, Money, Resource
from octavo_database import Transaction
from octavo_messaging.messages.book_commands import ChooseTier
from octavo_translation.catalogue import Catalogue, Offer
from octavo_translation.page import Step

router = APIRouter(prefix="/v1", tags=["Books"])


class Tier(Resource):
    name: str = Field(examples=["publish"])
    price: str = Field(examples=["40.000000"], json_schema_extra={"format": "decimal"})
    """USD for a million characters of source."""
    description: str = Field(examples=["Read first, translated, edited and checked."])
    steps: list[Step] = Field(examples=[["read", "translate", "edit", "check"]])


class TierQuote(Tier):
    quote: Money
    """The price of the book's included pages that are not translated yet."""
    chosen: bool
    """It is the book's tier, and shows the price and steps that it had when it was chosen."""


def _tier(offer: Offer) -> Tier:
    price = f"{offer.price:.6f}" if round(offer.price, 6) == offer.price else f"{offer.price:f}"
    return Tier(name=offer.name, price=price, description=offer.description, steps=list(offer.steps))


@router.get("/tiers")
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


@router.get("/books/{book_id}/tiers")
async def list_tier_quotes(api: Context, book: OwnBook) -> Listing[TierQuote]:
    """The book's exact price in each tier that has its languages."""
    books.require_pages(book)
    return Listing(items=await api.run(_quotes, api.catalogue, book), next_cursor=None)


class TierChoice(Body):
    tier: str = Field(max_length=40, examples=["publish"])


@router.put("/books/{book_id}/tier", responses=ACCEPTED)
async def choose_tier(
    api: Context, book: OwnBook, choice: TierChoice, repeats: Idempotency, response: Response
) -> Book:
    """While no job is open. The pages that are not translated yet get the new price; the others stay as they are."""
    books.require_pages(book)
    if choice.tier != book.tier:
        uploads.require_offer(api, choice.tier, book.source_language, book.target_language)
    return await books.command(api, repeats, response, book, ChooseTier(choice.tier))
