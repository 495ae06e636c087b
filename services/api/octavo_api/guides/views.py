"""A book's names and terms, and the note on its style."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from octavo_api.access.actors import Permission, requires
from octavo_api.books.schemas import Book
from octavo_api.console import drafts, glossary_form
from octavo_api.console.books import ShownBook, posted_glossary
from octavo_api.console.browser import Customer, Visit
from octavo_api.console.glossary_form import Draft
from octavo_api.console.rendering import render
from octavo_api.guides import store as guide_store
from octavo_api.guides import typography
from octavo_api.guides.service import list_terms, preview
from octavo_api.guides.store import Part
from octavo_api.guides.typography import list_typography
from octavo_api.web.shapes import Text

router = APIRouter()
_MOST_PROPOSALS = 30


def _parts(book: Book) -> dict[str, Part]:
    return {
        "terms": guide_store.glossary_part(book.id, book.target_language, of_book=True),
        "style": guide_store.style_part(book.id),
        "typography": typography.part(book.id),
    }


@router.get("/books/{book_id}/glossary")
@requires(Permission.READ)
async def glossary_page(
    visit: Customer, book: ShownBook, find: Text = "", start: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    async with visit.api.turns.of(book.workspace_id):
        stored = await visit.api.run(glossary_form.read, _parts(book))
    terms = [] if find.strip() else (await list_terms(visit.api, visit.actor, book)).items
    proposed = [it for it in terms if it.term not in stored["terms"]][:_MOST_PROPOSALS]
    return await _page(visit, book, glossary_form.context(stored, find, start) | {"proposed": proposed})


async def _page(visit: Visit, book: Book, form: dict[str, object]) -> Response:
    styles = await list_typography(visit.api, visit.actor, book)
    return await visit.page("guides/glossary", book=book, styles=styles, **form)


@router.get("/books/{book_id}/glossary.csv")
@requires(Permission.READ)
async def glossary_file(visit: Customer, book: ShownBook) -> Response:
    return await glossary_form.as_file(visit, _parts(book)["terms"])


@router.post("/books/{book_id}/glossary")
@requires(Permission.SPEND)
async def save_glossary(visit: Customer, book: ShownBook) -> Response:
    shown = Draft.model_validate_json(visit.field("shown") or "{}")
    async with visit.api.turns.of(book.workspace_id):
        typed = await asyncio.to_thread(glossary_form.typed, visit, shown)
        from_file = await posted_glossary(visit, book.target_language) or {}
        unsaved = await visit.api.run(glossary_form.save, _parts(book), typed, shown, from_file)
    if not unsaved:
        return visit.go(f"/books/{book.id}", "The glossary and style are saved. They apply to every page from now on.")
    return drafts.show_again(visit, await _page(visit, book, unsaved.context()), 412)


@router.post("/glossary-preview")
@requires(Permission.SPEND)
async def glossary_preview(visit: Customer) -> Response:
    data = await guide_store.upload_bytes(visit.file("glossary"), visit.api.settings.body_megabytes)
    reading = await preview(visit.api, visit.actor, visit.field("target_language"), data)
    return JSONResponse({"page": bytes(render(visit.api, "guides/glossary_preview", reading=reading).body).decode()})
