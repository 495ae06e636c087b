"""One voice through a book: glossaries, proposed terms, and a note on style."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from octavo_api import guides, uploads
from octavo_api.auth import Workspace
from octavo_api.books import OwnBook
from octavo_api.context import Api, Context
from octavo_api.shapes import Body, Listing, Resource, Text
from octavo_database import Transaction
from octavo_translation import glossary, languages

router = APIRouter(prefix="/v1", tags=["Glossaries and style"])


class Glossary(Body):
    terms: dict[Text, Text] = Field(examples=[{"White Rabbit": "Weißes Kaninchen"}])


_CSV = {"text/csv": {"schema": {"type": "string"}}}
_READ: dict[str, Any] = {"response_model": Glossary, "responses": {200: {"content": _CSV}}}
_WRITE = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": Glossary.model_json_schema()}} | _CSV}
}


async def _get(api: Api, request: Request, owner_id: str, language: str) -> Glossary | Response:
    terms = await api.run(guides.get_glossary, owner_id, language)
    if "text/csv" in request.headers.get("accept", ""):
        return Response(glossary.write_csv(terms), media_type="text/csv")
    return Glossary(terms=terms)


async def _put(api: Api, request: Request, owner_id: str, language: str, *, of_book: bool) -> Glossary:
    if "json" in request.headers.get("content-type", ""):
        try:
            terms = guides.checked(Glossary.model_validate_json(await request.body()).terms)
        except ValidationError as error:
            raise RequestValidationError([it | {"loc": ("body", *it["loc"])} for it in error.errors()]) from None
    else:
        terms = guides.read_csv(await request.body(), language)
    await api.run(guides.set_glossary, owner_id, language, terms, of_book=of_book)
    return Glossary(terms=terms)


@router.get("/books/{book_id}/glossary", **_READ)
async def get_book_glossary(api: Context, book: OwnBook, request: Request) -> Glossary | Response:
    """As JSON, or as CSV on `Accept: text/csv`."""
    return await _get(api, request, book.id, book.target_language)


@router.put("/books/{book_id}/glossary", openapi_extra=_WRITE)
async def set_book_glossary(api: Context, book: OwnBook, request: Request) -> Glossary:
    """Replace it. Its terms outrank the workspace's, and apply to every page sent from now on."""
    return await _put(api, request, book.id, book.target_language, of_book=True)


@router.get("/glossaries/{target_language}", **_READ)
async def get_glossary(
    api: Context, workspace_id: Workspace, target_language: str, request: Request
) -> Glossary | Response:
    """The terms for all of the workspace's books into this language."""
    return await _get(api, request, workspace_id, uploads.language(target_language))


@router.put("/glossaries/{target_language}", openapi_extra=_WRITE)
async def set_glossary(api: Context, workspace_id: Workspace, target_language: str, request: Request) -> Glossary:
    """Replace them."""
    return await _put(api, request, workspace_id, uploads.language(target_language), of_book=False)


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
async def get_style(api: Context, book: OwnBook) -> Style:
    """The note that goes to the model with each page."""
    row = await api.run(lambda tx: tx.first("SELECT style, formality FROM guides WHERE id = %(id)s", id=book.id))
    return Style(**row._mapping) if row else Style()


@router.put("/books/{book_id}/style")
async def set_style(api: Context, book: OwnBook, style: Style) -> Style:
    """It applies to every page sent from now on."""

    def store(tx: Transaction) -> None:
        tx.upsert("guides", "id", [{"id": book.id, "book_id": book.id, **style.model_dump()}])

    await api.run(store)
    return style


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
