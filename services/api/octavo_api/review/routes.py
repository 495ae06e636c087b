"""The routes of a review."""

from octavo_api.books.schemas import ACCEPTED
from octavo_api.review import alternatives, approvals, reading
from octavo_api.web.routing import Router

router = Router("Review")

router.add("GET /books/{book_id}/review", reading.get_review_progress)
router.add("GET /books/{book_id}/chapters/{number}", reading.read_chapter)
router.add("PUT /books/{book_id}/pages/{number}/approval", approvals.approve_page)
router.add("DELETE /books/{book_id}/pages/{number}/approval", approvals.unapprove_page, status_code=204)
router.add("GET /books/{book_id}/pages/{number}/paragraphs", reading.list_paragraphs)
router.add(
    "POST /books/{book_id}/pages/{number}/paragraphs/{segment}/redo", alternatives.redo_paragraph, responses=ACCEPTED
)
router.add("GET /books/{book_id}/alternatives", alternatives.list_alternatives)
router.add("PUT /books/{book_id}/alternatives/{alternative_id}/choice", alternatives.choose_alternative)
