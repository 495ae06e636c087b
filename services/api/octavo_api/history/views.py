"""A page's versions, each as a difference from the one before."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console.books import ShownBook, back
from octavo_api.console.browser import Customer
from octavo_api.history import service as history
from octavo_api.history.schemas import Restore
from octavo_api.web.problems import Problem
from octavo_api.web.versions import EditConflict

router = APIRouter()


@router.get("/books/{book_id}/pages/{number}/history")
@requires(Permission.READ)
async def page_history(visit: Customer, book: ShownBook, number: int) -> Response:
    versions = (await history.get_page_history(visit.api, visit.actor, book, number)).items
    return await visit.page("history/history", book=book, number=number, versions=versions)


@router.post("/books/{book_id}/pages/{number}/restore")
@requires(Permission.CORRECT)
async def restore(visit: Customer, book: ShownBook, number: int, outcome: Response) -> Response:
    wanted, seen = Restore(version=visit.field("version")), visit.field("seen") or None
    try:
        await history.restore_page(visit.api, visit.actor, book, number, wanted, visit.repeats, outcome, seen)
    except EditConflict as conflict:
        detail = "Somebody has changed this page meanwhile, so nothing was restored. Reload its history, then decide."
        raise Problem(412, conflict.code, detail) from None
    return back(visit, book, outcome, f"Page {number} is restored.", f"/pages/{number}/history")
