"""Source and translation side by side. The pages that need an eye come first."""

from fastapi import APIRouter, Response

from octavo_api import books
from octavo_api.books import Book
from octavo_api.console.views.books import OwnBook, back, look
from octavo_api.console.visits import Customer, Visit
from octavo_api.routes import pages
from octavo_api.routes.page_map import get_page_map
from octavo_translation import gate

router = APIRouter(prefix="/books/{book_id}")


async def _pages_that_look(visit: Visit, book: Book, *looks: str) -> list[int]:
    runs = (await get_page_map(visit.api, book)).items
    return [number for run in runs if look(run) in looks for number in range(run.first_page, run.last_page + 1)]


@router.get("/pages")
async def proofread(visit: Customer, book: OwnBook, number: int | None = None) -> Response:
    books.require_pages(book)
    first = [number] if number else await _pages_that_look(visit, book, "failed", "flagged")
    first = first or await _pages_that_look(visit, book, "translated") or [1]
    return visit.go(f"/books/{book.id}/pages/{first[0]}")


@router.get("/pages/{number}")
async def page(visit: Customer, book: OwnBook, number: int) -> Response:
    text = await pages.get_page(visit.api, book, number)
    chapters = (await pages.list_chapters(visit.api, book)).items
    return await visit.page(
        "page",
        book=book,
        page=text,
        chapter=next(chapter for chapter in chapters if chapter.number == text.chapter),
        doubtful=await _pages_that_look(visit, book, "failed", "flagged"),
        reasons=[gate.REASONS.get(flag, flag) for flag in text.flags],
    )


@router.post("/pages/{number}")
async def correct(visit: Customer, book: OwnBook, number: int, outcome: Response) -> Response:
    segments = [" ".join(segment.splitlines()) for segment in visit.fields("segment")]
    doubtful = await _pages_that_look(visit, book, "failed", "flagged")
    await pages.correct_page(visit.api, book, number, pages.Correction(translation=segments), visit.repeats, outcome)
    if number in doubtful and len(doubtful) > 1:
        following = doubtful[(doubtful.index(number) + 1) % len(doubtful)]
        return back(
            visit, book, outcome, f"Page {number} is saved. This is the next to look at.", f"/pages/{following}"
        )
    return back(visit, book, outcome, f"Page {number} is saved.", f"/pages/{number}")


@router.post("/pages/{number}/redo")
async def redo(visit: Customer, book: OwnBook, number: int, outcome: Response) -> Response:
    how = pages.Redo(note=visit.field("note") or None, discard_correction=bool(visit.field("discard_correction")))
    await pages.redo_page(visit.api, book, number, visit.repeats, outcome, how)
    return back(visit, book, outcome, to=f"/pages/{number}")
