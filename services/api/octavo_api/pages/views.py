"""Source and translation side by side. The pages that need an eye come first."""

from fastapi import APIRouter, Response
from pydantic import TypeAdapter

from octavo_api.access.actors import Permission, requires
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.comments import store as comment_store
from octavo_api.console import drafts
from octavo_api.console.books import ShownBook, back, look
from octavo_api.console.browser import Customer, Visit
from octavo_api.pages import reviews
from octavo_api.pages import service as pages
from octavo_api.pages.schemas import Correction, Redo
from octavo_api.pages.service import get_page_map
from octavo_api.review import approvals
from octavo_api.search.service import list_name_changes
from octavo_api.web.problems import RETRY_SOON, Problem
from octavo_api.web.versions import EditConflict
from octavo_translation import gate

router = APIRouter()
_INDEXES = TypeAdapter(list[int])


async def _pages_that_look(visit: Visit, book: Book, *looks: str) -> list[int]:
    runs = (await get_page_map(visit.api, visit.actor, book)).items
    return [number for run in runs if look(run) in looks for number in range(run.first_page, run.last_page + 1)]


@router.get("/books/{book_id}/pages")
@requires(Permission.READ)
async def proofread(visit: Customer, book: ShownBook, number: int | None = None) -> Response:
    books.require_pages(book)
    first = [number] if number else await _pages_that_look(visit, book, "failed", "flagged")
    first = first or await _pages_that_look(visit, book, "translated") or [1]
    return visit.go(f"/books/{book.id}/pages/{first[0]}")


async def _show(visit: Visit, book: Book, number: int, unsaved: EditConflict | None = None) -> Response:
    text = await visit.api.run(pages.read_page, book, number)
    chapters = (await pages.list_chapters(visit.api, visit.actor, book)).items
    review = await reviews.get_page_review(visit.api, visit.actor, book, number)
    return await visit.page(
        "pages/page",
        comments=await visit.api.run(comment_store.on_pages, book, number, number),
        approval=(await visit.api.run(approvals.on_pages, book, number, number)).get(number),
        doubts=review.doubts,
        edits={edit.segment: edit for edit in review.edits},
        dismissed=visit.fields("dismiss") if unsaved else [],
        name_changes=(await list_name_changes(visit.api, visit.actor, book, number)).items,
        book=book,
        page=text,
        segments=unsaved.merged if unsaved else text.segments,
        version=unsaved.version if unsaved else text.version,
        conflicts={it.key: it.theirs for it in unsaved.conflicts} if unsaved else {},
        chapter=next(chapter for chapter in chapters if chapter.number == text.chapter),
        doubtful=await _pages_that_look(visit, book, "failed", "flagged"),
        reasons=[gate.REASONS.get(flag, flag) for flag in text.flags],
    )


@router.get("/books/{book_id}/pages/{number}")
@requires(Permission.READ)
async def page(visit: Customer, book: ShownBook, number: int) -> Response:
    return await _show(visit, book, number)


async def _typed(visit: Visit, book: Book, number: int, seen: str | None) -> Correction:
    segments = [" ".join(segment.splitlines()) for segment in visit.fields("segment")]
    text = await visit.api.run(pages.read_page, book, number)
    shown = await visit.api.run(pages.segments_at, book, text, seen or text.version) or text.segments
    if len(shown) == len(segments):
        segments = list(map(drafts.as_shown, segments, shown))
    return Correction(translation=segments, dismiss_doubts=_INDEXES.validate_python(visit.fields("dismiss")))


@router.post("/books/{book_id}/pages/{number}")
@requires(Permission.CORRECT)
async def correct(visit: Customer, book: ShownBook, number: int, outcome: Response) -> Response:
    seen = visit.field("version") or None
    typed = await _typed(visit, book, number, seen)
    doubtful = await _pages_that_look(visit, book, "failed", "flagged")
    try:
        saved = await pages.correct_page(visit.api, visit.actor, book, number, typed, visit.repeats, outcome, seen)
    except EditConflict as conflict:
        return drafts.show_again(visit, await _show(visit, book, number, conflict), 412)
    if outcome.status_code == 202:  # it may yet meet a conflict, and then this form has the only copy
        detail = "Saving is taking longer than usual. Keep this page open, and save again in a moment to be sure."
        raise Problem(503, "unconfirmed_save", detail, RETRY_SOON)
    if visit.field("approve") and saved.version == seen:  # once anything is typed, the button only saves
        await approvals.approve_page(visit.api, visit.actor, book, number, seen)
    if "doubtful_meaning" in saved.flags:
        notice = f"Page {number} is saved. A doubt is still open: correct its paragraph, or say that it is right."
        return back(visit, book, outcome, notice, f"/pages/{number}")
    offered = saved.version != seen and (await list_name_changes(visit.api, visit.actor, book, number)).items
    if number in doubtful and len(doubtful) > 1 and not offered:
        following = doubtful[(doubtful.index(number) + 1) % len(doubtful)]
        return back(
            visit, book, outcome, f"Page {number} is saved. This is the next to look at.", f"/pages/{following}"
        )
    return back(visit, book, outcome, f"Page {number} is saved.", f"/pages/{number}")


@router.post("/books/{book_id}/pages/{number}/redo")
@requires(Permission.SPEND)
async def redo(visit: Customer, book: ShownBook, number: int, outcome: Response) -> Response:
    how = Redo(note=visit.field("note") or None, discard_correction=bool(visit.field("discard_correction")))
    await pages.redo_page(
        visit.api, visit.actor, book, number, visit.repeats, outcome, how, visit.field("version") or None
    )
    return back(visit, book, outcome, to=f"/pages/{number}")
