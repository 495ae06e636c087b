"""What the views of a book share, whatever their feature."""

from typing import Annotated

from fastapi import Depends, Response

from octavo_api.books import service as books
from octavo_api.books import uploads
from octavo_api.books.schemas import Book
from octavo_api.console.browser import Customer, Visit
from octavo_api.guides import store as guide_store
from octavo_api.pages.schemas import PageRun


async def posted_glossary(visit: Visit, target_language: str) -> dict[str, str] | None:
    if not (file := visit.file("glossary")):
        return None
    return await guide_store.read_upload(file, uploads.language(target_language), visit.api.settings.body_megabytes)


async def _own_book(visit: Customer, book_id: str) -> Book:
    return await books.look_up(visit.api, visit.actor, book_id)


ShownBook = Annotated[Book, Depends(_own_book)]


def look(run: PageRun) -> str:
    return "flagged" if run.flagged and run.state == "translated" else run.state


def back(visit: Visit, book: Book, outcome: Response, notice: str | None = None, to: str = "") -> Response:
    return visit.go_after(outcome, f"/books/{book.id}{to}", notice)
