"""The routes of glossaries, style and typography."""

import asyncio
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import to_json

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import uploads
from octavo_api.books.service import OwnBook
from octavo_api.guides import service as guides
from octavo_api.guides import store as guide_store
from octavo_api.guides import typography
from octavo_api.guides.schemas import Glossary, GlossaryPreview
from octavo_api.web import versions
from octavo_api.web.context import Api, Context
from octavo_api.web.routing import Router
from octavo_api.web.versions import IfMatch
from octavo_segments.versions import version
from octavo_translation import glossary

router = Router("Glossaries and style")

router.add("GET /books/{book_id}/terms", guides.list_terms)
router.add("GET /books/{book_id}/style", guides.get_style)
router.add("PUT /books/{book_id}/style", guides.set_style)

router.add("GET /books/{book_id}/typography", typography.list_typography)
router.add("PUT /books/{book_id}/typography", typography.set_typography)


_CSV = {"text/csv": {"schema": {"type": "string"}}}
_READ: dict[str, Any] = {"response_model": Glossary, "responses": {200: {"content": _CSV}}}
_WRITE: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": Glossary.model_json_schema()}} | _CSV}
}


def _answer(terms: dict[str, str], *, as_csv: bool = False) -> Response:
    """For a thread, as a glossary may be megabytes long."""
    if as_csv:
        response = Response(glossary.write_csv(terms), media_type="text/csv")
    else:
        response = Response(to_json({"terms": terms}), media_type="application/json")
    response.headers["Vary"] = "Accept"
    versions.tag(response, version(terms))
    return response


async def _get(api: Api, request: Request, workspace_id: str, part: guide_store.Part) -> Response:
    async with api.turns.of(workspace_id):
        as_csv = "text/csv" in request.headers.get("accept", "")
        return await asyncio.to_thread(_answer, await api.run(part.read), as_csv=as_csv)


def _from_json(body: bytes) -> dict[str, str]:
    try:
        return guide_store.checked(Glossary.model_validate_json(body).terms)
    except ValidationError as error:
        raise RequestValidationError([it | {"loc": ("body", *it["loc"])} for it in error.errors()[:5]]) from None


async def _put(
    api: Api, request: Request, workspace_id: str, part: guide_store.Part, language: str, seen: str | None
) -> Response:
    body, headers = await request.body(), {}
    async with api.turns.of(workspace_id):
        if "json" in request.headers.get("content-type", ""):
            terms = await asyncio.to_thread(_from_json, body)
        else:
            reading = await asyncio.to_thread(guide_store.read_table, body, language)
            terms, headers = reading.terms, {"Octavo-Glossary-Headings": "found" if reading.headings else "none"}
        response = await asyncio.to_thread(_answer, await api.run(part.save, terms, seen))
    response.headers.update(headers)
    return response


@router.get("/books/{book_id}/glossary", **_READ)
@requires(Permission.READ)
async def get_book_glossary(api: Context, actor: Caller, book: OwnBook, request: Request) -> Response:
    """As JSON, or as CSV on `Accept: text/csv`."""
    part = guide_store.glossary_part(book.id, book.target_language, of_book=True)
    return await _get(api, request, book.workspace_id, part)


@router.put("/books/{book_id}/glossary", response_model=Glossary, openapi_extra=_WRITE)
@requires(Permission.SPEND)
async def set_book_glossary(
    api: Context, actor: Caller, book: OwnBook, request: Request, seen: IfMatch = None
) -> Response:
    """Replace it. Its terms outrank the workspace's, and apply to every page sent from now on."""
    part = guide_store.glossary_part(book.id, book.target_language, of_book=True)
    return await _put(api, request, book.workspace_id, part, book.target_language, seen)


@router.get("/glossaries/{target_language}", **_READ)
@requires(Permission.ADD_BOOKS)
async def get_glossary(api: Context, actor: Caller, target_language: str, request: Request) -> Response:
    """The terms for all of the workspace's books into this language."""
    part = guide_store.glossary_part(actor.workspace_id, uploads.language(target_language), of_book=False)
    return await _get(api, request, actor.workspace_id, part)


@router.put("/glossaries/{target_language}", response_model=Glossary, openapi_extra=_WRITE)
@requires(Permission.ADD_BOOKS)
async def set_glossary(
    api: Context, actor: Caller, target_language: str, request: Request, seen: IfMatch = None
) -> Response:
    """Replace them."""
    language = uploads.language(target_language)
    part = guide_store.glossary_part(actor.workspace_id, language, of_book=False)
    return await _put(api, request, actor.workspace_id, part, language, seen)


@router.post(
    "/glossaries/{target_language}/preview", openapi_extra={"requestBody": {"required": True, "content": _CSV}}
)
@requires(Permission.SPEND)
async def preview_glossary(api: Context, actor: Caller, target_language: str, request: Request) -> GlossaryPreview:
    """How a CSV file would be read, for a book or for the workspace. Nothing is stored."""
    return await guides.preview(api, actor, target_language, await request.body())
