"""The routes of pages."""

from octavo_api.books.schemas import ACCEPTED
from octavo_api.pages import reviews
from octavo_api.pages import service as pages
from octavo_api.pages.schemas import PageText
from octavo_api.web.routing import Router

router = Router("Pages")

router.add("GET /books/{book_id}/pages", pages.list_pages)
router.add("GET /books/{book_id}/chapters", pages.list_chapters)
router.add("GET /books/{book_id}/pages/{number}", pages.get_page)
router.add(
    "PUT /books/{book_id}/pages/{number}",
    pages.correct_page,
    responses={202: {"model": PageText, "description": "Accepted, and not yet stored."}},
)
router.add("POST /books/{book_id}/pages/{number}/redo", pages.redo_page, responses=ACCEPTED)
router.add("GET /books/{book_id}/map", pages.get_page_map)

router.add("GET /books/{book_id}/pages/{number}/review", reviews.get_page_review)
