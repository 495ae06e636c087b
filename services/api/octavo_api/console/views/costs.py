"""The operator's pages on engines, and on what books earned and cost."""

from datetime import date
from typing import Literal

from fastapi import APIRouter, Response

from octavo_api.console.visits import Operator
from octavo_api.routes.costs import Grouping, get_book_cost, list_margins
from octavo_api.routes.engines import list_engines
from octavo_api.shapes import Window

router = APIRouter(prefix="/operator")
_ROWS = 50
Day = date | Literal[""]
"""A browser sends a field that was left empty."""


@router.get("/engines")
async def engines_page(visit: Operator) -> Response:
    return await visit.page("operator/engines", engines=(await list_engines(visit.api)).items)


@router.get("/margins")
async def margins_page(
    visit: Operator, by: Grouping = "tier", since: Day = "", until: Day = "", cursor: str | None = None
) -> Response:
    margins = await list_margins(visit.api, Window(cursor, _ROWS), by, since or None, until or None)
    return await visit.page("operator/margins", margins=margins, by=by)


@router.get("/margins/books/{book_id}")
async def book_cost_page(visit: Operator, book_id: str) -> Response:
    return await visit.page("operator/book_cost", book=await get_book_cost(visit.api, book_id))
