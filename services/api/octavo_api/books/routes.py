"""The routes of books."""

from typing import Annotated

from fastapi import Header, Request, Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Bearer, Caller, identify
from octavo_api.books import actions, events, languages, readings, tiers, uploads, waiting
from octavo_api.books import service as books
from octavo_api.books.schemas import ACCEPTED, Book, Event, Translations
from octavo_api.books.service import OwnBook
from octavo_api.guides import store as guide_store
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import Problem
from octavo_api.web.routing import Router
from octavo_api.web.shapes import NUMBER, Listing, Paging
from octavo_documents.omissions import INCLUDABLE

router = Router("Books")

router.add("GET /books", actions.list_books)
router.add("GET /books/{book_id}", waiting.get_book)
router.add("DELETE /books/{book_id}", actions.delete_book, responses=ACCEPTED)
router.add("PUT /books/{book_id}/selection", actions.select_pages, responses=ACCEPTED)
router.add("POST /books/{book_id}/process", actions.process_book, responses=ACCEPTED)
router.add("POST /books/{book_id}/pause", actions.pause_book, responses=ACCEPTED)
router.add("POST /books/{book_id}/cancel", actions.cancel_book, responses=ACCEPTED)
router.add("POST /books/{book_id}/retry", actions.retry_book, responses=ACCEPTED)
router.add("DELETE /rejected-books", actions.delete_rejected_books)

router.add("GET /books/{book_id}/reading", readings.get_reading)
router.add(
    "POST /books/{book_id}/reading",
    readings.read_again,
    status_code=201,
    responses={200: {"model": Book, "description": "It was read this way before."}, **ACCEPTED},
)

router.add("GET /books/{book_id}/languages", languages.list_book_languages)
router.add(
    "POST /books/{book_id}/languages",
    languages.add_book_languages,
    status_code=201,
    responses={
        200: {"model": Translations, "description": "Each has its book already."},
        202: {"model": Translations, "description": "Some are still being priced."},
    },
)
router.add(
    "POST /books/{book_id}/languages/process",
    languages.process_book_languages,
    responses={202: ACCEPTED[202] | {"model": Translations}},
)

router.add("GET /tiers", tiers.list_tiers)
router.add("GET /books/{book_id}/tiers", tiers.list_tier_quotes)
router.add("PUT /books/{book_id}/tier", tiers.choose_tier, responses=ACCEPTED)
router.add("GET /languages", tiers.list_languages)

_FILE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "required": ["file", "target_language"],
    "properties": {
        "file": _FILE,
        "target_language": {"type": "string", "examples": ["de"]},
        "source_language": {"type": "string", "description": "Detected when absent."},
        "glossary": _FILE | {"description": "CSV: a term and its translation on each row."},
        "previous_book_id": {"type": "string", "description": "An earlier edition. Unchanged paragraphs are free."},
        "series_id": {"type": "string", "description": "The series whose glossary, style and notes it shares."},
        "encoding": {"type": "string", "description": "Of a text file, such as windows-1257. Guessed when absent."},
        "include": {"type": "string", "description": f"Text to translate too, with commas: {', '.join(INCLUDABLE)}."},
        "holds_rights": {
            "type": "boolean",
            "description": "Your word that you have the right to translate it. It is logged.",
        },
        "tier": {"type": "string", "description": "When absent, the first that has the book's languages."},
    },
}


@router.post(
    "/books",
    status_code=201,
    responses={200: {"model": Book, "description": "The same upload was made before."}, **ACCEPTED},
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
@requires(Permission.ADD_BOOKS)
async def upload_book(api: Context, actor: Caller, repeats: Idempotency, request: Request, response: Response) -> Book:
    """Upload a book and get its exact price. Nothing is charged until you start it."""
    # Read here and not as parameters, so that a stranger's file is refused before it is received.
    async with request.form(max_files=2, max_fields=20) as form:
        file = form.get("file")
        text = {name: value for name, value in form.items() if isinstance(value, str) and value}
        if not isinstance(file, UploadFile) or "target_language" not in text:
            raise Problem(422, "invalid_request", "Send multipart/form-data with a `file` and a `target_language`.")
        language = uploads.language(text["target_language"])
        upload = uploads.Upload(
            file.file,
            file.filename or "",
            text["target_language"],
            text.get("source_language"),
            await guide_store.read_upload(form.get("glossary"), language, api.settings.body_megabytes),
            text.get("previous_book_id"),
            text.get("tier"),
            text.get("encoding"),
            [kind for given in form.getlist("include") for kind in str(given).replace(",", " ").split()],
            text.get("series_id"),
            text.get("holds_rights", "").lower() == "true",
        )
        book, created = await uploads.accept(api, actor, repeats, upload)
    if book.state == "importing":
        books.on_its_way(response, book.id)
    elif not created:
        response.status_code = 200
    return book


@router.get(
    "/books/{book_id}/events", response_model=Listing[Event], responses={200: {"content": {"text/event-stream": {}}}}
)
@requires(Permission.READ)
async def list_events(
    api: Context,
    actor: Caller,
    book: OwnBook,
    window: Paging,
    request: Request,
    bearer: Bearer,
    last_event_id: Annotated[int, Header(ge=0, lt=2**31, description="Resume a stream after this sequence.")] = 0,
) -> Listing[Event] | StreamingResponse:
    """All that has happened to the book, numbered from 1 without gaps. `Accept: text/event-stream` follows it live."""
    if "text/event-stream" in request.headers.get("accept", ""):
        after = max(*window.after(NUMBER, (0,)), last_event_id)
        return await events.stream(api, actor, book, after, lambda: identify(api, bearer))
    return await events.listing(api, actor, book, window)
