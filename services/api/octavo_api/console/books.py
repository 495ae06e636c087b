"""What the views of a book share, whatever their feature."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import Depends, Response

from octavo_api.books import languages, uploads
from octavo_api.books import service as books
from octavo_api.books.schemas import Book, MoreLanguages
from octavo_api.console.browser import Customer, Visit
from octavo_api.guides import store as guide_store
from octavo_api.pages.schemas import PageRun
from octavo_translation.languages import name as language_name


async def posted_glossary(visit: Visit, target_language: str) -> dict[str, str] | None:
    if not (file := visit.file("glossary")):
        return None
    return await guide_store.read_upload(file, uploads.language(target_language), visit.api.settings.body_megabytes)


def posted_languages(visit: Visit) -> MoreLanguages | None:
    return MoreLanguages(target_languages=ticked) if (ticked := visit.fields("more_languages")) else None


async def add_languages(visit: Visit, book: Book, more: MoreLanguages) -> Response:
    added = await languages.add_book_languages(visit.api, visit.actor, book, more, Response())
    apart = ", ".join(language_name(it.target_language) for it in added.items if it.file_id != book.file_id)
    notice = apart and f"You have uploaded this book before for {apart}. Find that in your library."
    return visit.go(f"/books/{book.id}/languages", notice)


def titles(listed: Iterable[Book]) -> list[list[Book]]:
    """The books of each upload together, in the order in which the uploads first occur."""
    by_file: dict[str, list[Book]] = {}
    for book in listed:
        by_file.setdefault(book.file_id, []).append(book)
    return list(by_file.values())


async def _own_book(visit: Customer, book_id: str) -> Book:
    return await books.look_up(visit.api, visit.actor, book_id)


ShownBook = Annotated[Book, Depends(_own_book)]


def look(run: PageRun) -> str:
    return "flagged" if run.flagged and run.state == "translated" else run.state


def back(visit: Visit, book: Book, outcome: Response, notice: str | None = None, to: str = "") -> Response:
    return visit.go_after(outcome, f"/books/{book.id}{to}", notice)
