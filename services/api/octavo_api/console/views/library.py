"""The first page: the workspace's books, and the place to drop a new one."""

from fastapi import APIRouter, Response

from octavo_api import guides, uploads
from octavo_api.console.views.sign_in import sign_in_page
from octavo_api.console.visits import CUSTOMER, Anyone, Customer, Visit, signed_in
from octavo_api.problems import Problem
from octavo_api.routes.books import list_books
from octavo_api.routes.guides import list_languages
from octavo_api.routes.rejected_books import count_rejected, delete_rejected_books
from octavo_api.shapes import Window

router = APIRouter()
_SHELF = 30


@router.get("/")
async def library(anyone: Anyone, cursor: str | None = None) -> Response:
    api = anyone.api
    if not (visit := await signed_in(api, anyone.request, CUSTOMER)):
        return await sign_in_page(anyone)
    offer = await list_languages(api)
    sources, targets = (
        {tag: name for tag, name in offer.names.items() if offer.any_pair or tag in tags}
        for tags in ({pair["source"] for pair in offer.items}, {pair["target"] for pair in offer.items})
    )
    books = await list_books(api, visit.workspace_id, Window(cursor, _SHELF))
    return await visit.page(
        "library",
        books=books,
        rejected=await api.run(count_rejected, visit.workspace_id),
        sources=sources,
        targets=targets,
        tiers=api.catalogue.offers,
        megabytes=api.settings.upload_megabytes,
    )


@router.post("/rejected-books/delete")
async def delete_rejected(visit: Customer) -> Response:
    await delete_rejected_books(visit.api, visit.workspace_id)
    return visit.go("/", "The files that could not be read are removed.")


async def posted_glossary(visit: Visit, target_language: str) -> dict[str, str] | None:
    if not (file := visit.file("glossary")):
        return None
    return await guides.read_upload(file, uploads.language(target_language), visit.api.settings.body_megabytes)


@router.post("/books")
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
    book, created = await uploads.accept(visit.api, visit.repeats, visit.workspace_id, wanted)
    return visit.go(f"/books/{book.id}", None if created else "You have uploaded this book before. Here it is.")
