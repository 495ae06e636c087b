"""A book's notes, one kind at a time."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books.schemas import Book
from octavo_api.console import drafts, notes_form
from octavo_api.console.books import ShownBook, back
from octavo_api.console.browser import Customer, Visit
from octavo_api.console.notes_form import Kind, Start
from octavo_api.notes import approval
from octavo_api.notes import store as note_store
from octavo_api.notes.schemas import RedoMany
from octavo_api.notes.service import redo_pages
from octavo_api.web.problems import Problem
from octavo_api.web.shapes import Text
from octavo_api.web.versions import EditConflict
from octavo_database import Transaction
from octavo_translation.notes import Entries

router = APIRouter()


def _read(tx: Transaction, book: Book) -> tuple[Entries, dict[str, str]]:
    entries = note_store.read(tx, book.id)
    return entries, note_store.outranked(entries, note_store.glossary_in_force(tx, book))


async def _page(visit: Visit, book: Book, kind: Kind, find: str, start: int, **unsaved: object) -> Response:
    async with visit.api.turns.of(book.workspace_id):
        entries, outranked = await visit.api.run(_read, book)
    context = notes_form.context(entries, outranked, kind, find, start)
    context |= {"book": book, "outdated": await note_store.outdated_pages(visit.api, book)}
    return await visit.page("notes/notes", **context | unsaved)


@router.get("/books/{book_id}/notes")
@requires(Permission.READ)
async def notes_page(
    visit: Customer, book: ShownBook, kind: Kind = "people", find: Text = "", start: Start = 0
) -> Response:
    return await _page(visit, book, kind, find, start)


@router.post("/books/{book_id}/notes")
@requires(Permission.SPEND)
async def save_notes(visit: Customer, book: ShownBook, kind: Kind, find: Text = "", start: Start = 0) -> Response:
    shown, approved = notes_form.shown(visit), bool(visit.field("approve"))

    def save(tx: Transaction) -> None:
        note_store.save(tx, book.id, notes_form.typed(visit, kind, shown), shown)
        if approved:
            approval.approve(tx, book)

    try:
        async with visit.api.turns.of(book.workspace_id):
            await visit.api.run(save)
    except EditConflict as error:
        page = await _page(visit, book, kind, find, start, **notes_form.unsaved(visit, kind, error))
        return drafts.show_again(visit, page, 412)
    if approved:
        return visit.go(f"/books/{book.id}", "The notes are approved, and the translation begins.")
    applied = " They apply to every page from now on." * book.reads
    return visit.go(f"/books/{book.id}/notes{notes_form.query(kind, find, start)}", f"The notes are saved.{applied}")


@router.post("/books/{book_id}/notes/approve")
@requires(Permission.SPEND)
async def approve(visit: Customer, book: ShownBook) -> Response:
    await visit.api.run(approval.approve, book)
    return visit.go(f"/books/{book.id}", "The notes are approved, and the translation begins.")


@router.post("/books/{book_id}/notes/redo")
@requires(Permission.SPEND)
async def redo(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    corrected = bool(visit.field("corrected"))
    pages = [page for page in await note_store.outdated_pages(visit.api, book) if corrected or not page.by_hand]
    if not pages:  # the button was pressed twice
        return back(visit, book, outcome)
    if visit.field("price") != str(sum(page.price for page in pages)):
        raise Problem(409, "price_changed", "The pages have changed since you saw them. Look again, then decide.")
    wanted = RedoMany(pages=[page.number for page in pages], discard_corrections=corrected)
    await redo_pages(visit.api, visit.actor, book, wanted, visit.repeats, outcome)
    return back(visit, book, outcome, "Those pages are being translated again. Each keeps its text until then.")
