"""The routes of a book's notes."""

from octavo_api.books.schemas import ACCEPTED
from octavo_api.notes import service as notes
from octavo_api.notes.schemas import Notes
from octavo_api.web.routing import Router

router = Router("Notes")

router.add("GET /books/{book_id}/notes", notes.get_notes, response_model=Notes)
router.add("PUT /books/{book_id}/notes", notes.set_notes, response_model=Notes)
router.add("POST /books/{book_id}/notes/approve", notes.approve_notes)
router.add("GET /books/{book_id}/notes/outdated", notes.list_outdated_pages)
router.add("POST /books/{book_id}/redo", notes.redo_pages, responses=ACCEPTED)
