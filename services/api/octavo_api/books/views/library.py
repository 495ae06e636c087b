"""The first page: the workspace's books, and the place to drop a new one."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, public, requires
from octavo_api.books import uploads
from octavo_api.books.actions import count_rejected, delete_rejected_books, list_books
from octavo_api.books.service import of_files
from octavo_api.books.tiers import language_choices
from octavo_api.console.books import add_languages, posted_glossary, posted_languages, titles
from octavo_api.console.browser import CUSTOMER, Anyone, Customer, signed_in
from octavo_api.series.service import list_series
from octavo_api.shop import front, terms
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Window

router = APIRouter()
_SHELF = 30


@router.get("/")
@public
async def library(anyone: Anyone, cursor: str | None = None, series: str | None = None, words: str = "") -> Response:
    api = anyone.api
    if not (visit := await signed_in(api, anyone.request, CUSTOMER)):
        return await anyone.sign_in_page("", "shop/front", **await front.content(api, words))
    if await terms.are_due(api, visit.actor):
        return await visit.page("shop/accept")
    sources, targets = await language_choices(api)
    books = await list_books(api, visit.actor, Window(cursor, _SHELF))
    related = await api.run(of_files, visit.actor, [it.file_id for it in books.items], api.default_tier)
    # A title stands where its newest book does, so that it is on one page of the library only.
    shelf = {title[-1].id: title for title in titles(it for it in related if it.state != "rejected")}
    return await visit.page(
        "books/library",
        books=books,
        titles=[shelf[it.id] for it in books.items if it.id in shelf],
        all_series=(await list_series(api, visit.actor, Window())).items
        if visit.actor.may(Permission.ADD_BOOKS)
        else [],
        chosen_series=series,
        rejected=visit.actor.may(Permission.ADD_BOOKS) and await api.run(count_rejected, visit.actor.workspace_id),
        sources=sources,
        targets=targets,
        tiers=api.catalogue.offers,
        megabytes=api.settings.upload_megabytes,
    )


@router.post("/rejected-books/delete")
@requires(Permission.ADD_BOOKS)
async def delete_rejected(visit: Customer) -> Response:
    await delete_rejected_books(visit.api, visit.actor)
    return visit.go("/", "The files that could not be read are removed.")


@router.post("/books")
@requires(Permission.ADD_BOOKS)
async def upload(visit: Customer) -> Response:
    if not (file := visit.file("file")):
        raise Problem(422, "invalid_request", "Choose the book's file first.")
    await terms.require_accepted(visit.api, visit.actor)
    if visit.api.shop.terms_version and not visit.field("holds_rights"):
        raise Problem(422, "invalid_request", "Tick the box to say that you have the right to translate this book.")
    wanted = uploads.Upload(
        file.file,
        file.filename or "",
        visit.field("target_language"),
        visit.field("source_language") or None,
        await posted_glossary(visit, visit.field("target_language")),
        visit.field("previous_book_id") or None,
        visit.field("tier") or None,
        series_id=visit.field("series_id") or None,
        holds_rights=bool(visit.field("holds_rights")),
    )
    more = posted_languages(visit)
    book, created = await uploads.accept(visit.api, visit.actor, visit.repeats, wanted)
    if more and book.state != "rejected":
        return await add_languages(visit, book, more)
    return visit.go(f"/books/{book.id}", None if created else "You have uploaded this book before. Here it is.")
