"""The operator's pages about what the shop earns."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console.browser import Operator
from octavo_api.operator.costs import MarginGrouping, get_book_cost, list_margins
from octavo_api.operator.takings import Step, get_takings
from octavo_api.web.periods import Day
from octavo_api.web.shapes import Window

router = APIRouter()
_MARGIN_ROWS = 50


@router.get("/operator/money")
@requires(Permission.OPERATE)
async def money_page(visit: Operator, by: Step = "day", since: Day = "", until: Day = "") -> Response:
    takings = await get_takings(visit.api, visit.actor, by, since or None, until or None)
    return await visit.page("operator/money", takings=takings, by=by)


@router.get("/operator/margins")
@requires(Permission.OPERATE)
async def margins_page(
    visit: Operator, by: MarginGrouping = "tier", since: Day = "", until: Day = "", cursor: str | None = None
) -> Response:
    margins = await list_margins(visit.api, visit.actor, Window(cursor, _MARGIN_ROWS), by, since or None, until or None)
    return await visit.page("operator/margins", margins=margins, by=by)


@router.get("/operator/margins/books/{book_id}")
@requires(Permission.OPERATE)
async def book_cost_page(visit: Operator, book_id: str) -> Response:
    return await visit.page("operator/book_cost", book=await get_book_cost(visit.api, visit.actor, book_id))
