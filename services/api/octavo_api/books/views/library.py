"""The first page: the workspace's books, and the place to drop a new one."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, public, requires
from octavo_api.books import uploads
from octavo_api.books.actions import count_rejected, delete_rejected_books, list_books
from octavo_api.books.tiers import list_languages
from octavo_api.console.books import posted_glossary
from octavo_api.console.browser import CUSTOMER, Anyone, Customer, signed_in
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Window

router = APIRouter()
_SHELF = 30


@router.get("/")
@public
async def library(anyone: Anyone, cursor: str | None = None) -> Response:
    api = anyone.api
    if not (visit := await signed_in(api, anyone.request, CUSTOMER)):
        return await anyone.sign_in_page()
    offer = await list_languages(api)
    sources, targets = (
        {tag: name for tag, name in offer.names.items() if offer.any_pair or tag in tags}
        for tags in ({pair["source"] for pair in offer.items}, {pair["target"] for pair in offer.items})
    )
    books = await list_books(api, visit.actor, Window(cursor, _SHELF))
    return await visit.page(
        "books/library",
        books=books,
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
    wanted = uploads.Upload(
        file.file,
        file.filename or "",
        visit.field("target_language"),
        visit.field("source_language") or None,
        await posted_glossary(visit, visit.field("target_language")),
        visit.field("previous_book_id") or None,
        visit.field("tier") or None,
    )
    book, created = await uploads.accept(visit.api, visit.actor, visit.repeats, wanted)
    return visit.go(f"/books/{book.id}", None if created else "You have uploaded this book before. Here it is.")
