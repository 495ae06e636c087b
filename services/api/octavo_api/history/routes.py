"""The routes of a page's history."""

from octavo_api.history import service as history
from octavo_api.pages.schemas import PageText
from octavo_api.web.routing import Router

router = Router("Pages")

router.add("GET /books/{book_id}/pages/{number}/history", history.get_page_history)
router.add(
    "POST /books/{book_id}/pages/{number}/restore",
    history.restore_page,
    responses={202: {"model": PageText, "description": "Accepted, and not yet stored."}},
)
