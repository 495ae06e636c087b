"""A book's life: upload, choose, start, steer, delete."""

from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Field, StrictBool, StrictInt, StringConstraints
from starlette.datastructures import UploadFile

from octavo_api import approval, books, commands, guides, uploads
from octavo_api.auth import Workspace
from octavo_api.books import Book, OwnBook
from octavo_api.context import Context
from octavo_api.idempotency import Idempotency
from octavo_api.problems import Problem
from octavo_api.shapes import Body, Listing, Paging
from octavo_database import Transaction
from octavo_documents.omissions import INCLUDABLE
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import (
    CancelBook,
    DeleteBook,
    PauseBook,
    ProcessBook,
    RetryBook,
    SelectPages,
)

router = APIRouter(prefix="/v1/books", tags=["Books"])
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Book, "description": "Accepted; the outcome is on its way."}
}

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
        "encoding": {"type": "string", "description": "Of a text file, such as windows-1257. Guessed when absent."},
        "include": {"type": "string", "description": f"Text to translate too, with commas: {', '.join(INCLUDABLE)}."},
        "tier": {"type": "string", "description": "When absent, the first that has the book's languages."},
    },
}


@router.post(
    "",
    status_code=201,
    responses={200: {"model": Book, "description": "The same upload was made before."}, **ACCEPTED},
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
async def upload_book(
    api: Context, workspace_id: Workspace, repeats: Idempotency, request: Request, response: Response
) -> Book:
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
            await guides.read_upload(form.get("glossary"), language, api.settings.body_megabytes),
            text.get("previous_book_id"),
            text.get("tier"),
            text.get("encoding"),
            [kind for given in form.getlist("include") for kind in str(given).replace(",", " ").split()],
        )
        book, created = await uploads.accept(api, repeats, workspace_id, upload)
    if book.state == "importing":
        books.on_its_way(response, book.id)
    elif not created:
        response.status_code = 200
    return book


@router.get("")
async def list_books(api: Context, workspace_id: Workspace, window: Paging) -> Listing[Book]:
    """Newest first."""
    return await api.run(books.newest_first, workspace_id, window, api.default_tier)


@router.get("/{book_id}")
async def get_book(book: OwnBook) -> Book:
    """Its state, price and progress, and what happens next."""
    return book


@router.delete("/{book_id}", responses=ACCEPTED)
async def delete_book(api: Context, book: OwnBook, response: Response) -> Book:
    """Stop all work, and remove the book's text and files. Its charges stay on the statement."""
    command_id = derived_id(book.id, "delete")

    def forget(tx: Transaction) -> None:
        tx.execute("DELETE FROM uploads WHERE id = %(id)s", id=book.id)
        commands.send(tx, DeleteBook(), book.id, book.workspace_id, command_id)

    await api.run(forget)
    if not await commands.outcome(api, DeleteBook(), book.id, command_id):
        response.status_code = 202
    nothing = dict.fromkeys(("blocked_on", "waiting_on", "next_action", "active_job", "seconds_left"))
    return book.model_copy(update={"state": "deleted", "message": "The book is deleted.", **nothing})


class Selection(Body):
    pages: list[StrictInt | Annotated[str, StringConstraints(pattern=r"^[0-9]{1,9}(-[0-9]{1,9})?$")]] = Field(
        [], max_length=100_000, examples=[[1, 2, "7-12"]]
    )
    """Numbers, or ranges such as "7-12"."""
    chapters: list[Annotated[StrictInt, Field(ge=1, lt=2**31)]] = Field([], max_length=100_000, examples=[[]])


def _numbers(tx: Transaction, book: Book, selection: Selection) -> list[int]:
    chosen = bytearray(book.pages.total + 1)
    for item in set(selection.pages):
        first, last = (item, item) if isinstance(item, int) else (int(item.split("-")[0]), int(item.split("-")[-1]))
        if not 1 <= first <= last <= book.pages.total:
            raise Problem(422, "no_such_page", f"There is no page {item}: this book has pages 1 to {book.pages.total}.")
        chosen[first : last + 1] = b"\1" * (last - first + 1)
    if wanted := set(selection.chapters):
        query = "SELECT number, chapter FROM pipeline.pages_view WHERE book_id = %(id)s AND chapter = ANY(%(chapters)s)"
        rows = tx.all(query, id=book.id, chapters=list(wanted))
        if missing := wanted - {row.chapter for row in rows}:
            raise Problem(
                422, "no_such_chapter", f"There is no chapter {min(missing)}. See /v1/books/{book.id}/chapters."
            )
        for row in rows:
            chosen[row.number] = 1
    if not any(chosen):
        raise Problem(
            422, "empty_selection", "Select at least one page or chapter. To stop the book, pause or cancel it."
        )
    return [number for number, included in enumerate(chosen) if included]


@router.put("/{book_id}/selection", responses=ACCEPTED)
async def select_pages(
    api: Context, book: OwnBook, selection: Selection, repeats: Idempotency, response: Response
) -> Book:
    """Translate only these. The others are excluded and cost nothing; pages already translated stay so."""
    books.require_pages(book)
    return await books.command(api, repeats, response, book, SelectPages(await api.run(_numbers, book, selection)))


class Start(Body):
    batch_size: Annotated[StrictInt, Field(ge=1, lt=2**31)] | None = None
    """Pages to a job. All that are left, when absent."""
    auto_advance: StrictBool = True
    """Whether the next batch follows by itself."""
    review_notes: StrictBool = False
    """Stop after the reading until the notes are approved. It costs time, not money: the credit stays reserved meanwhile."""


@router.post("/{book_id}/process", responses=ACCEPTED)
async def process_book(
    api: Context, book: OwnBook, repeats: Idempotency, response: Response, start: Start | None = None
) -> Book:
    """Start translating. While a job is open, this gives that job."""
    books.require_pages(book)
    start = start or Start()
    await approval.before_start(api, book, review=start.review_notes)
    return await books.command(api, repeats, response, book, ProcessBook(start.auto_advance, start.batch_size))


@router.post("/{book_id}/pause", responses=ACCEPTED)
async def pause_book(api: Context, book: OwnBook, repeats: Idempotency, response: Response) -> Book:
    """Close the job and free its hold. `process` goes on from there."""
    return await books.command(api, repeats, response, book, PauseBook())


@router.post("/{book_id}/cancel", responses=ACCEPTED)
async def cancel_book(api: Context, book: OwnBook, repeats: Idempotency, response: Response) -> Book:
    """Stop for good. The pages that were paid for can still be downloaded."""
    return await books.command(api, repeats, response, book, CancelBook())


class Retry(Body):
    reset_attempts: StrictBool = False
    """Also try the pages that have spent all their attempts."""


@router.post("/{book_id}/retry", responses=ACCEPTED)
async def retry_book(
    api: Context, book: OwnBook, repeats: Idempotency, response: Response, retry: Retry | None = None
) -> Book:
    """Try now the pages that are backing off."""
    return await books.command(api, repeats, response, book, RetryBook(bool(retry and retry.reset_attempts)))
