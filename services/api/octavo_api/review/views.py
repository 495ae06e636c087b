"""A chapter as continuous text. The address names a paragraph, which gets the focus, so each form can lead back to it."""

from collections import Counter
from functools import partial

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books import service as books
from octavo_api.comments.service import may_delete
from octavo_api.console.books import ShownBook, back
from octavo_api.console.browser import Customer
from octavo_api.pages.domain import differences
from octavo_api.review import alternatives, approvals, reading
from octavo_api.review.domain import flow
from octavo_api.review.schemas import Choice, ParagraphRedo
from octavo_api.web.problems import Problem, not_found
from octavo_segments import plain
from octavo_translation import gate

router = APIRouter()


@router.get("/books/{book_id}/review")
@requires(Permission.READ)
async def chapter(
    visit: Customer, book: ShownBook, page: int | None = None, segment: int | None = None, write: bool = False
) -> Response:
    books.require_pages(book)
    progress = await reading.get_review_progress(visit.api, visit.actor, book)
    if page is None:  # the page is put in the address, so that what is shown stays while others approve pages
        number = progress.next_page or 1
        first = number in (it.first_page for it in progress.chapters)
        return visit.go(f"/books/{book.id}/review?page={number}{'' if first else '&segment=0'}")
    if not (shown := next((it for it in progress.chapters if it.first_page <= page <= it.last_page), None)):
        raise not_found("page")
    part = flow.part(shown.first_page, shown.last_page, page)
    earlier, later = flow.around((flow.Place(it.page, it.segment) for it in progress.open), part)
    return await visit.page(
        "review/chapter",
        book=book,
        progress=progress,
        chapter=shown,
        pages=await visit.api.run(reading.read_pages, book, part[0], part[-1]),
        current=(page, segment),
        write=write,
        counts=Counter(it.kind for it in progress.open),
        stops={(it.page, it.segment) for it in progress.open},
        earlier=earlier,
        later=later,
        reasons=gate.REASONS,
        may_delete=partial(may_delete, visit.actor),
        compare=lambda old, new: differences.words(plain(old), plain(new)),
    )


@router.post("/books/{book_id}/pages/{number}/approval")
@requires(Permission.CORRECT)
async def approve(visit: Customer, book: ShownBook, number: int) -> Response:
    if withdrawn := bool(visit.field("withdraw")):
        await approvals.unapprove_page(visit.api, visit.actor, book, number)
    else:
        await approvals.approve_page(visit.api, visit.actor, book, number, visit.field("version") or None)
    following = number if withdrawn else min(number + 1, book.pages.total)
    if visit.field("in_editor"):
        notice = f"Page {number} is {'no longer ' * withdrawn}approved."
        return visit.go(f"/books/{book.id}/pages/{following}", notice)
    return visit.go(f"/books/{book.id}/review?page={following}&segment=0")


@router.post("/books/{book_id}/pages/{number}/paragraphs/{segment}/redo")
@requires(Permission.SPEND)
async def redo(visit: Customer, book: ShownBook, number: int, segment: int, outcome: Response) -> Response:
    paragraphs = (await reading.list_paragraphs(visit.api, visit.actor, book, number)).items
    if any(it.segment == segment and str(it.redo_price) != visit.field("price") for it in paragraphs):
        raise Problem(409, "price_changed", "The price has changed since you saw it. Reload the page, then decide.")
    how = ParagraphRedo(note=visit.field("note") or None)
    await alternatives.redo_paragraph(visit.api, visit.actor, book, number, segment, visit.repeats, outcome, how)
    return back(visit, book, outcome, to=f"/review?page={number}&segment={segment}")


@router.post("/books/{book_id}/alternatives/{alternative_id}/choice")
@requires(Permission.CORRECT)
async def choose(visit: Customer, book: ShownBook, alternative_id: str) -> Response:
    choice, seen = Choice.model_validate({"use": visit.field("use")}), visit.field("version") or None
    chosen = await alternatives.choose_alternative(visit.api, visit.actor, book, alternative_id, choice, seen)
    return visit.go(f"/books/{book.id}/review?page={chosen.page}&segment={chosen.segment}")
