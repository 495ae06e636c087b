"""The workspace's series, and the books in one."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books import service as books
from octavo_api.books.actions import list_books
from octavo_api.console.books import ShownBook, titles
from octavo_api.console.browser import Customer
from octavo_api.series import service
from octavo_api.series.guides import guide_of
from octavo_api.series.offers import list_offers
from octavo_api.series.schemas import Membership, SeriesName
from octavo_api.web.shapes import Window

router = APIRouter()


@router.get("/series")
@requires(Permission.ADD_BOOKS)
async def series_list(visit: Customer, cursor: str | None = None) -> Response:
    return await visit.page("series/list", listing=await service.list_series(visit.api, visit.actor, Window(cursor)))


@router.post("/series")
@requires(Permission.ADD_BOOKS)
async def create(visit: Customer) -> Response:
    series = await service.create_series(visit.api, visit.actor, SeriesName(name=visit.field("name")), visit.repeats)
    return visit.go(f"/series/{series.id}")


@router.get("/series/{series_id}")
@requires(Permission.ADD_BOOKS)
async def series_page(visit: Customer, series_id: str, cursor: str | None = None) -> Response:
    api, actor = visit.api, visit.actor
    series = await service.get_series(api, actor, series_id)
    listing = await service.list_series_books(api, actor, series, Window(cursor))
    others = [it for it in (await list_books(api, actor, Window())).items if not it.series_id and it.pages.total]
    offers = {
        language: (await list_offers(api, actor, await guide_of(actor, series, language), Window(limit=1))).count
        for language in series.languages
    }
    return await visit.page(
        "series/series",
        series=series,
        listing=listing,
        titles=titles(listing.items),
        others=titles(others),
        offers=offers,
    )


@router.post("/series/{series_id}")
@requires(Permission.ADD_BOOKS)
async def rename(visit: Customer, series_id: str) -> Response:
    series = await service.get_series(visit.api, visit.actor, series_id)
    await service.rename_series(visit.api, visit.actor, series, SeriesName(name=visit.field("name")))
    return visit.go(f"/series/{series.id}", "The series is renamed.")


@router.post("/series/{series_id}/delete")
@requires(Permission.ADD_BOOKS)
async def delete(visit: Customer, series_id: str) -> Response:
    await service.delete_series(visit.api, visit.actor, await service.get_series(visit.api, visit.actor, series_id))
    return visit.go("/series", "The series is deleted. Its books are still in your library.")


@router.post("/series/{series_id}/books")
@requires(Permission.ADD_BOOKS)
async def add_book(visit: Customer, series_id: str) -> Response:
    series = await service.get_series(visit.api, visit.actor, series_id)
    book = await books.look_up(visit.api, visit.actor, visit.field("book_id"))
    await service.set_book_series(visit.api, visit.actor, book, Membership(series_id=series.id))
    return visit.go(f"/series/{series.id}", "The book is in the series, whose names apply to its pages from now on.")


@router.post("/books/{book_id}/series/leave")
@requires(Permission.ADD_BOOKS)
async def leave(visit: Customer, book: ShownBook) -> Response:
    await service.set_book_series(visit.api, visit.actor, book, Membership(series_id=None))
    return visit.go(f"/books/{book.id}", "The book is in no series now.")
