"""What was read in a book's file, and reading it again."""

from fastapi import APIRouter, Response
from pydantic import Field

from octavo_api import books, readings
from octavo_api.books import Book, OwnBook
from octavo_api.context import Context
from octavo_api.idempotency import Idempotency
from octavo_api.readings import Reading
from octavo_api.routes.books import ACCEPTED
from octavo_api.shapes import Body
from octavo_documents.omissions import INCLUDABLE

router = APIRouter(prefix="/v1/books/{book_id}/reading", tags=["Books"])


class ReadAgain(Body):
    encoding: str | None = Field(None, max_length=100, examples=["windows-1257"])
    """Of a text file. When absent, as before; when empty, guessed."""
    include: list[str] | None = Field(
        None,
        max_length=20,
        examples=[["code"]],
        description=f"Text to translate too: {', '.join(INCLUDABLE)}. When absent, as before.",
    )


@router.get("")
async def get_reading(api: Context, book: OwnBook) -> Reading:
    """The book's first lines as they were read, and whatever will not be translated: what, where and why."""
    return await readings.of(api, book)


@router.post(
    "", status_code=201, responses={200: {"model": Book, "description": "It was read this way before."}, **ACCEPTED}
)
async def read_again(
    api: Context, book: OwnBook, repeats: Idempotency, response: Response, body: ReadAgain | None = None
) -> Book:
    """Read the same file with today's reader, as a new book. It is a revised edition: what is translated is free."""
    body = body or ReadAgain(encoding=None, include=None)
    revised, created = await readings.again(api, repeats, book, body.encoding, body.include)
    if revised.state == "importing":
        books.on_its_way(response, revised.id)
    elif not created:
        response.status_code = 200
    return revised
