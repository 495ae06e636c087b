"""One upload in all its languages: the total, the start, and each book's progress."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books import languages, readings
from octavo_api.books.tiers import language_choices
from octavo_api.console.books import ShownBook, add_languages, back, posted_languages
from octavo_api.console.browser import Customer
from octavo_api.web.problems import Problem

router = APIRouter()


@router.get("/books/{book_id}/languages")
@requires(Permission.READ)
async def languages_page(visit: Customer, book: ShownBook) -> Response:
    translations = await languages.list_book_languages(visit.api, visit.actor, book)
    taken = {book.source_language, *(it.target_language for it in translations.items if it.state != "cancelled")}
    _, targets = await language_choices(visit.api)
    return await visit.page(
        "books/languages",
        book=book,
        translations=translations,
        reading=await readings.stored(visit.api, book),
        ready=languages.startable(translations),
        targets={tag: name for tag, name in targets.items() if tag not in taken},
    )


@router.post("/books/{book_id}/languages")
@requires(Permission.ADD_BOOKS)
async def add(visit: Customer, book: ShownBook) -> Response:
    if not (more := posted_languages(visit)):
        raise Problem(422, "invalid_request", "Tick at least one language.")
    return await add_languages(visit, book, more)


@router.post("/books/{book_id}/languages/start")
@requires(Permission.SPEND)
async def start(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    ready = languages.startable(await languages.list_book_languages(visit.api, visit.actor, book))
    if ready:  # otherwise the button was pressed twice
        if visit.field("quote") != str(sum(it.quote for it in ready)):
            raise Problem(409, "price_changed", "The price has changed since you saw it. Look at it again, then start.")
        await languages.process_book_languages(visit.api, visit.actor, book, visit.repeats, outcome)
    return back(visit, book, outcome, to="/languages")
