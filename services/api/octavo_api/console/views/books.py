"""One book: its price, its progress, and the buttons that move it on."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Response
from fastapi.responses import StreamingResponse

from octavo_api import books, passes, readings
from octavo_api.books import Book
from octavo_api.console.visits import Customer, Visit
from octavo_api.domain.page_map import cells
from octavo_api.problems import Problem
from octavo_api.routes import books as operations
from octavo_api.routes import downloads, events, pages, xliff
from octavo_api.routes.page_map import PageRun, get_page_map
from octavo_api.routes.tiers import list_tier_quotes
from octavo_api.shapes import Window
from octavo_documents import FORMATS

router = APIRouter(prefix="/books/{book_id}")
_MAP_CELLS = 420


async def _own_book(visit: Customer, book_id: str) -> Book:
    return await books.look_up(visit.api, visit.workspace_id, book_id)


OwnBook = Annotated[Book, Depends(_own_book)]


def look(run: PageRun) -> str:
    return "flagged" if run.flagged and run.state == "translated" else run.state


@router.get("")
async def book_page(visit: Customer, book: OwnBook) -> Response:
    api, trial = visit.api, []
    runs = (await get_page_map(api, book)).items
    if book.state == "ready" and book.pages.pending > api.console.trial_pages:
        trial = (await pages.list_pages(api, book, Window(limit=api.console.trial_pages), "pending")).items
    return await visit.page(
        "book",
        book=book,
        chapters=(await pages.list_chapters(api, book)).items,
        cells=cells([(run.first_page, run.last_page, look(run)) for run in runs], _MAP_CELLS),
        flagged=sum(run.last_page - run.first_page + 1 for run in runs if look(run) == "flagged"),
        trial=trial,
        tiers=(await list_tier_quotes(api, book)).items if book.state in ("ready", "failed") else [],
        shows_tier=list(api.catalogue.tiers) != [book.tier],
        formats=FORMATS if book.format in FORMATS else (book.format, *FORMATS),
        reading=await readings.stored(api, book) if book.next_action == "process" else None,
    )


@router.get("/events")
async def follow(
    visit: Customer, book: OwnBook, last_event_id: Annotated[int | None, Header(ge=0, lt=2**31)] = None
) -> StreamingResponse:
    """From the latest event on: the page needs only to know when to look again."""
    query = "SELECT sequence FROM pipeline.streams_view WHERE key = %(id)s"
    latest = await visit.api.look_up(query, id=book.id)
    after = last_event_id or (latest.sequence - 1 if latest else 0)
    return events.stream(visit.api, book.id, after, lambda: passes.look_up(visit.api, "session", visit.cookie))


@router.get("/cover")
async def cover(visit: Customer, book: OwnBook) -> Response:
    return await downloads.get_cover(visit.api, book)


@router.get("/download")
async def download(
    visit: Customer,
    book: OwnBook,
    format: str | None = None,
    bilingual: bool = False,
    layout: downloads.Layout | None = None,
) -> Response:
    if format == "xliff":
        return await xliff.export_xliff(visit.api, book)
    if format == "original":  # the form has one list for formats and layouts
        format, layout = "pdf", "original"
    return await downloads.download_book(visit.api, book, format, bilingual, layout)


def back(visit: Visit, book: Book, outcome: Response, notice: str | None = None, to: str = "") -> Response:
    return visit.go_after(outcome, f"/books/{book.id}{to}", notice)


@router.post("/selection")
async def select(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    ranges = visit.field("pages").replace("–", "-").replace(" - ", "-").replace(",", " ").split()
    chapters = [int(number) for number in visit.fields("chapter") if number.isdecimal() and len(number) < 10]
    try:
        selection = operations.Selection.model_validate({"pages": ranges, "chapters": chapters})
    except ValueError:
        raise Problem(422, "invalid_request", "Write pages as numbers and ranges, such as 1-20, 35.") from None
    await operations.select_pages(visit.api, book, selection, visit.repeats, outcome)
    return back(visit, book, outcome)


@router.post("/start")
async def start(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    if not book.active_job and visit.field("quote") != str(book.quote):
        raise Problem(409, "price_changed", "The price has changed since you saw it. Look at it again, then start.")
    how = operations.Start(review_notes=bool(visit.field("review_notes")))
    if visit.field("trial"):
        how = how.model_copy(update={"batch_size": visit.api.console.trial_pages, "auto_advance": False})
    await operations.process_book(visit.api, book, visit.repeats, outcome, how)
    return back(visit, book, outcome)


@router.post("/pause")
async def pause(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    await operations.pause_book(visit.api, book, visit.repeats, outcome)
    return back(visit, book, outcome, "Paused. The credit that was reserved for this book is free again.")


@router.post("/retry")
async def retry(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    await operations.retry_book(visit.api, book, visit.repeats, outcome, operations.Retry(reset_attempts=True))
    return back(visit, book, outcome)


@router.post("/cancel")
async def cancel(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    await operations.cancel_book(visit.api, book, visit.repeats, outcome)
    return back(visit, book, outcome)


@router.post("/delete")
async def delete(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    await operations.delete_book(visit.api, book, outcome)
    return visit.go("/", "The book is deleted, with all its text and files.")
