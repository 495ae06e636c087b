"""One book: its price, its progress, and the buttons that move it on."""

from typing import Annotated

from fastapi import APIRouter, Header, Response
from fastapi.responses import StreamingResponse

from octavo_api.access import sessions
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.books import actions, events, languages, readings
from octavo_api.books.schemas import Retry, Selection, Start, TierChoice
from octavo_api.books.tiers import choose_tier, list_tier_quotes
from octavo_api.console.books import ShownBook, back, look
from octavo_api.console.browser import Customer
from octavo_api.pages import service as pages
from octavo_api.pages.domain.page_map import cells
from octavo_api.pages.service import get_page_map
from octavo_api.review.reading import get_review_progress
from octavo_api.series.service import get_series
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Window
from octavo_documents import FORMATS

router = APIRouter()
_MAP_CELLS = 420


@router.get("/books/{book_id}")
@requires(Permission.READ)
async def book_page(visit: Customer, book: ShownBook) -> Response:
    api, trial = visit.api, []
    runs = (await get_page_map(api, visit.actor, book)).items
    if book.state == "ready" and book.pages.pending > api.console.trial_pages:
        trial = (await pages.list_pages(api, visit.actor, book, Window(limit=api.console.trial_pages), "pending")).items
    return await visit.page(
        "books/book",
        book=book,
        chapters=(await pages.list_chapters(api, visit.actor, book)).items,
        cells=cells([(run.first_page, run.last_page, look(run)) for run in runs], _MAP_CELLS),
        flagged=sum(run.last_page - run.first_page + 1 for run in runs if look(run) == "flagged"),
        review=await get_review_progress(api, visit.actor, book) if book.pages.translated else None,
        trial=trial,
        translations=(await languages.list_book_languages(api, visit.actor, book)).items,
        series=book.series_id
        and visit.actor.may(Permission.ADD_BOOKS)
        and await get_series(api, visit.actor, book.series_id),
        tiers=(await list_tier_quotes(api, visit.actor, book)).items
        if book.state in ("ready", "failed") and visit.actor.may(Permission.SPEND)
        else [],
        shows_tier=list(api.catalogue.tiers) != [book.tier],
        formats=FORMATS if book.format in FORMATS else (book.format, *FORMATS),
        reading=await readings.stored(api, book) if book.next_action == "process" else None,
    )


@router.get("/books/{book_id}/events")
@requires(Permission.READ)
async def follow(
    visit: Customer, book: ShownBook, last_event_id: Annotated[int | None, Header(ge=0, lt=2**31)] = None
) -> StreamingResponse:
    """From the latest event on: the page needs only to know when to look again."""

    async def recheck() -> Actor | None:
        session = await sessions.look_up(visit.api, "session", visit.cookie)
        return session and sessions.actor_of(session)

    return await events.stream(visit.api, visit.actor, book, last_event_id or None, recheck)


@router.post("/books/{book_id}/selection")
@requires(Permission.SPEND)
async def select(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    ranges = visit.field("pages").replace("–", "-").replace(" - ", "-").replace(",", " ").split()
    chapters = [int(number) for number in visit.fields("chapter") if number.isdecimal() and len(number) < 10]
    try:
        selection = Selection.model_validate({"pages": ranges, "chapters": chapters})
    except ValueError:
        raise Problem(422, "invalid_request", "Write pages as numbers and ranges, such as 1-20, 35.") from None
    await actions.select_pages(visit.api, visit.actor, book, selection, visit.repeats, outcome)
    return back(visit, book, outcome)


@router.post("/books/{book_id}/start")
@requires(Permission.SPEND)
async def start(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    if not book.active_job and visit.field("quote") != str(book.quote):
        raise Problem(409, "price_changed", "The price has changed since you saw it. Look at it again, then start.")
    how = Start(review_notes=bool(visit.field("review_notes")))
    if visit.field("trial"):
        how = how.model_copy(update={"batch_size": visit.api.console.trial_pages, "auto_advance": False})
    await actions.process_book(visit.api, visit.actor, book, visit.repeats, outcome, how)
    return back(visit, book, outcome)


@router.post("/books/{book_id}/pause")
@requires(Permission.SPEND)
async def pause(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    await actions.pause_book(visit.api, visit.actor, book, visit.repeats, outcome)
    return back(visit, book, outcome, "Paused. The credit that was reserved for this book is free again.")


@router.post("/books/{book_id}/retry")
@requires(Permission.SPEND)
async def retry(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    await actions.retry_book(visit.api, visit.actor, book, visit.repeats, outcome, Retry(reset_attempts=True))
    return back(visit, book, outcome)


@router.post("/books/{book_id}/cancel")
@requires(Permission.SPEND)
async def cancel(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    await actions.cancel_book(visit.api, visit.actor, book, visit.repeats, outcome)
    return back(visit, book, outcome)


@router.post("/books/{book_id}/delete")
@requires(Permission.SPEND)
async def delete(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    await actions.delete_book(visit.api, visit.actor, book, outcome)
    return visit.go("/", "The book is deleted, with all its text and files.")


@router.post("/books/{book_id}/tier")
@requires(Permission.SPEND)
async def choose(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    await choose_tier(visit.api, visit.actor, book, TierChoice(tier=visit.field("tier")), visit.repeats, outcome)
    return back(visit, book, outcome)
