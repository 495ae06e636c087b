"""One voice through a book: glossaries, proposed terms, and a note on style."""

import asyncio
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError
from pydantic_core import to_json

from octavo_api import guides, uploads, versions
from octavo_api.auth import Workspace
from octavo_api.books import OwnBook
from octavo_api.context import Api, Context
from octavo_api.shapes import Body, Listing, Resource, Text
from octavo_api.versions import IfMatch
from octavo_segments.versions import version
from octavo_translation import glossary, languages

router = APIRouter(prefix="/v1", tags=["Glossaries and style"])


class Glossary(Body):
    terms: dict[Text, Text] = Field(examples=[{"White Rabbit": "Weißes Kaninchen"}])


_CSV = {"text/csv": {"schema": {"type": "string"}}}
_READ: dict[str, Any] = {"response_model": Glossary, "responses": {200: {"content": _CSV}}}
_WRITE: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": Glossary.model_json_schema()}} | _CSV}
}
_FIRST_TERMS = 5


def _answer(terms: dict[str, str], *, as_csv: bool = False) -> Response:
    """For a thread, as a glossary may be megabytes long."""
    if as_csv:
        response = Response(glossary.write_csv(terms), media_type="text/csv")
    else:
        response = Response(to_json({"terms": terms}), media_type="application/json")
    response.headers["Vary"] = "Accept"
    versions.tag(response, version(terms))
    return response


async def _get(api: Api, request: Request, workspace_id: str, part: guides.Part) -> Response:
    async with api.turns.of(workspace_id):
        as_csv = "text/csv" in request.headers.get("accept", "")
        return await asyncio.to_thread(_answer, await api.run(part.read), as_csv=as_csv)


def _from_json(body: bytes) -> dict[str, str]:
    try:
        return guides.checked(Glossary.model_validate_json(body).terms)
    except ValidationError as error:
        raise RequestValidationError([it | {"loc": ("body", *it["loc"])} for it in error.errors()[:5]]) from None


async def _put(
    api: Api, request: Request, workspace_id: str, part: guides.Part, language: str, seen: str | None
) -> Response:
    body, headers = await request.body(), {}
    async with api.turns.of(workspace_id):
        if "json" in request.headers.get("content-type", ""):
            terms = await asyncio.to_thread(_from_json, body)
        else:
            reading = await asyncio.to_thread(guides.read_table, body, language)
            terms, headers = reading.terms, {"Octavo-Glossary-Headings": "found" if reading.headings else "none"}
        response = await asyncio.to_thread(_answer, await api.run(part.save, terms, seen))
    response.headers.update(headers)
    return response


@router.get("/books/{book_id}/glossary", **_READ)
async def get_book_glossary(api: Context, book: OwnBook, request: Request) -> Response:
    """As JSON, or as CSV on `Accept: text/csv`."""
    part = guides.glossary_part(book.id, book.target_language, of_book=True)
    return await _get(api, request, book.workspace_id, part)


@router.put("/books/{book_id}/glossary", response_model=Glossary, openapi_extra=_WRITE)
async def set_book_glossary(api: Context, book: OwnBook, request: Request, seen: IfMatch = None) -> Response:
    """Replace it. Its terms outrank the workspace's, and apply to every page sent from now on."""
    part = guides.glossary_part(book.id, book.target_language, of_book=True)
    return await _put(api, request, book.workspace_id, part, book.target_language, seen)


@router.get("/glossaries/{target_language}", **_READ)
async def get_glossary(api: Context, workspace_id: Workspace, target_language: str, request: Request) -> Response:
    """The terms for all of the workspace's books into this language."""
    part = guides.glossary_part(workspace_id, uploads.language(target_language), of_book=False)
    return await _get(api, request, workspace_id, part)


@router.put("/glossaries/{target_language}", response_model=Glossary, openapi_extra=_WRITE)
async def set_glossary(
    api: Context, workspace_id: Workspace, target_language: str, request: Request, seen: IfMatch = None
) -> Response:
    """Replace them."""
    language = uploads.language(target_language)
    part = guides.glossary_part(workspace_id, language, of_book=False)
    return await _put(api, request, workspace_id, part, language, seen)


class GlossaryPreview(Resource):
    count: int
    first_terms: dict[str, str]
    headings: list[str] | None
    """Those of the two columns that were read."""
    skipped_rows: int
    """Titles, and terms with no translation."""
    warning: str | None


async def preview(api: Api, workspace_id: str, target_language: str, data: bytes) -> GlossaryPreview:
    async with api.turns.of(workspace_id):
        reading = await asyncio.to_thread(guides.read_table, data, uploads.language(target_language))
    return GlossaryPreview(
        count=len(reading.terms),
        first_terms=dict(islice(reading.terms.items(), _FIRST_TERMS)),
        headings=list(reading.headings) if reading.headings else None,
        skipped_rows=reading.skipped_rows,
        warning=reading.warning,
    )


@router.post(
    "/glossaries/{target_language}/preview", openapi_extra={"requestBody": {"required": True, "content": _CSV}}
)
async def preview_glossary(
    api: Context, workspace_id: Workspace, target_language: str, request: Request
) -> GlossaryPreview:
    """How a CSV file would be read, for a book or for the workspace. Nothing is stored."""
    return await preview(api, workspace_id, target_language, await request.body())


class ProposedTerm(Resource):
    term: str
    count: int


@router.get("/books/{book_id}/terms")
async def list_terms(api: Context, book: OwnBook) -> Listing[ProposedTerm]:
    """The book's recurring names and terms: worth settling in the glossary before you start."""
    query = "SELECT terms FROM pipeline.details_view WHERE book_id = %(id)s"
    terms = await api.run(lambda tx: tx.value(query, id=book.id))
    return Listing(items=[ProposedTerm(term=term, count=count) for term, count in terms or ()], next_cursor=None)


class Style(Body):
    style: Annotated[Text, Field(max_length=2000)] | None = Field(None, examples=["Plain and warm; for children."])
    formality: Literal["formal", "informal"] | None = None


@router.get("/books/{book_id}/style")
async def get_style(api: Context, book: OwnBook, response: Response) -> Style:
    """The note that goes to the model with each page."""
    entries = await api.run(guides.style_part(book.id).read)
    versions.tag(response, version(entries))
    return Style(**entries)


@router.put("/books/{book_id}/style")
async def set_style(api: Context, book: OwnBook, style: Style, response: Response, seen: IfMatch = None) -> Style:
    """It applies to every page sent from now on."""
    entries = await api.run(guides.style_part(book.id).save, style.model_dump(exclude_none=True), seen)
    versions.tag(response, version(entries))
    return Style(**entries)


class Languages(Resource):
    any_pair: bool
    """If so, `items` is empty, and any two of `names` can be paired."""
    items: list[dict[Literal["source", "target"], str]]
    names: dict[str, str]
    next_cursor: None = None


@router.get("/languages", tags=["Books"])
async def list_languages(api: Context) -> Languages:
    """The pairs on offer."""
    pairs = api.language_pairs
    names = languages.known() if pairs is None else {tag: languages.name(tag) for pair in pairs for tag in pair}
    return Languages(any_pair=pairs is None, items=[{"source": s, "target": t} for s, t in pairs or ()], names=names)
