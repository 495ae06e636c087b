"""The choice of a tier, on a book's page."""

from fastapi import APIRouter, Response

from octavo_api.console.views.books import OwnBook, back
from octavo_api.console.visits import Customer
from octavo_api.routes.tiers import TierChoice, choose_tier

router = APIRouter(prefix="/books/{book_id}")


@router.post("/tier")
async def choose(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    await choose_tier(visit.api, book, TierChoice(tier=visit.field("tier")), visit.repeats, outcome)
    return back(visit, book, outcome)
