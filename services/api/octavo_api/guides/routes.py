"""The routes of glossaries, style and typography."""

from fastapi import Request, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import uploads
from octavo_api.books.service import OwnBook
from octavo_api.guides import glossaries, typography
from octavo_api.guides import service as guides
from octavo_api.guides import store as guide_store
from octavo_api.guides.schemas import Glossary, GlossaryPreview
from octavo_api.web.context import Context
from octavo_api.web.routing import Router
from octavo_api.web.versions import IfMatch

router = Router("Glossaries and style")

router.add("GET /books/{book_id}/terms", guides.list_terms)
router.add("GET /books/{book_id}/style", guides.get_style)
router.add("PUT /books/{book_id}/style", guides.set_style)

router.add("GET /books/{book_id}/typography", typography.list_typography)
router.add("PUT /books/{book_id}/typography", typography.set_typography)


@router.get("/books/{book_id}/glossary", **glossaries.READ)
@requires(Permission.READ)
async def get_book_glossary(api: Context, actor: Caller, book: OwnBook, request: Request) -> Response:
    """As JSON, or as CSV on `Accept: text/csv`."""
    part = guide_store.glossary_part(book.id, book.target_language, of_book=True)
    return await glossaries.get(api, request, book.workspace_id, part)


@router.put("/books/{book_id}/glossary", response_model=Glossary, openapi_extra=glossaries.WRITE)
@requires(Permission.SPEND)
async def set_book_glossary(
    api: Context, actor: Caller, book: OwnBook, request: Request, seen: IfMatch = None
) -> Response:
    """Replace it. Its terms outrank the workspace's, and apply to every page sent from now on."""
    part = guide_store.glossary_part(book.id, book.target_language, of_book=True)
    return await glossaries.put(api, request, book.workspace_id, part, book.target_language, seen)


@router.get("/glossaries/{target_language}", **glossaries.READ)
@requires(Permission.ADD_BOOKS)
async def get_glossary(api: Context, actor: Caller, target_language: str, request: Request) -> Response:
    """The terms for all of the workspace's books into this language."""
    part = guide_store.glossary_part(actor.workspace_id, uploads.language(target_language), of_book=False)
    return await glossaries.get(api, request, actor.workspace_id, part)


@router.put("/glossaries/{target_language}", response_model=Glossary, openapi_extra=glossaries.WRITE)
@requires(Permission.ADD_BOOKS)
async def set_glossary(
    api: Context, actor: Caller, target_language: str, request: Request, seen: IfMatch = None
) -> Response:
    """Replace them."""
    language = uploads.language(target_language)
    part = guide_store.glossary_part(actor.workspace_id, language, of_book=False)
    return await glossaries.put(api, request, actor.workspace_id, part, language, seen)


@router.post(
    "/glossaries/{target_language}/preview",
    openapi_extra={"requestBody": {"required": True, "content": glossaries.CSV}},
)
@requires(Permission.SPEND)
async def preview_glossary(api: Context, actor: Caller, target_language: str, request: Request) -> GlossaryPreview:
    """How a CSV file would be read, for a book or for the workspace. Nothing is stored."""
    return await guides.preview(api, actor, target_language, await request.body())
