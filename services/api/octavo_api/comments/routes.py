"""The routes of comments."""

from octavo_api.comments import service as comments
from octavo_api.web.routing import Router

router = Router("Comments")

router.add("GET /books/{book_id}/comments", comments.list_comments)
router.add("GET /books/{book_id}/pages/{number}/comments", comments.list_page_comments)
router.add("POST /books/{book_id}/pages/{number}/comments", comments.add_comment, status_code=201)
router.add("POST /books/{book_id}/comments/{comment_id}/replies", comments.reply_to_comment, status_code=201)
router.add("PUT /books/{book_id}/comments/{comment_id}", comments.resolve_comment)
router.add("DELETE /books/{book_id}/comments/{comment_id}", comments.delete_comment, status_code=204)
