"""A PDF's own pages."""

from fastapi import APIRouter, Response

from octavo_api.console.views.books import OwnBook
from octavo_api.console.visits import Customer
from octavo_api.routes import layouts

router = APIRouter(prefix="/books/{book_id}")


@router.get("/layout")
async def layout_page(visit: Customer, book: OwnBook) -> Response:
    return await visit.page("layout", book=book, fit=await layouts.get_layout(visit.api, book))


@router.get("/pages/{number}/picture")
async def picture(visit: Customer, book: OwnBook, number: int, translated: bool = False) -> Response:
    return await layouts.get_page_picture(visit.api, book, number, translated)
