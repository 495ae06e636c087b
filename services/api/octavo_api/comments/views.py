"""The forms of comments. Each leads back to its paragraph in the chapter."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books.schemas import Book
from octavo_api.comments import service as comments
from octavo_api.comments import store
from octavo_api.comments.schemas import Comment, NewComment, NewReply, Resolution
from octavo_api.console.books import ShownBook
from octavo_api.console.browser import Customer, Visit
from octavo_api.web.shapes import identifier

router = APIRouter()


def _back(visit: Visit, book: Book, comment: Comment) -> Response:
    return visit.go(f"/books/{book.id}/review?page={comment.page}&segment={comment.segment}")


def _text(visit: Visit) -> str:
    return visit.field("text").replace("\r\n", "\n")  # a browser counts a line break as one character, and sends two


@router.post("/books/{book_id}/pages/{number}/paragraphs/{segment}/comments")
@requires(Permission.CORRECT)
async def add(visit: Customer, book: ShownBook, number: int, segment: int) -> Response:
    new = NewComment(segment=segment, text=_text(visit))
    return _back(visit, book, await comments.add_comment(visit.api, visit.actor, book, number, new, visit.repeats))


@router.post("/books/{book_id}/comments/{comment_id}/replies")
@requires(Permission.CORRECT)
async def reply(visit: Customer, book: ShownBook, comment_id: str) -> Response:
    new = NewReply(text=_text(visit))
    comment = await comments.reply_to_comment(visit.api, visit.actor, book, comment_id, new, visit.repeats)
    return _back(visit, book, comment)


@router.post("/books/{book_id}/comments/{comment_id}")
@requires(Permission.CORRECT)
async def resolve(visit: Customer, book: ShownBook, comment_id: str) -> Response:
    resolution = Resolution(resolved=visit.field("state") == "resolved")
    return _back(visit, book, await comments.resolve_comment(visit.api, visit.actor, book, comment_id, resolution))


@router.post("/books/{book_id}/comments/{comment_id}/delete")
@requires(Permission.CORRECT)
async def delete(visit: Customer, book: ShownBook, comment_id: str) -> Response:
    comment = await visit.api.run(store.thread, book, identifier(comment_id, "comment"))
    await comments.delete_comment(visit.api, visit.actor, book, comment_id)
    return _back(visit, book, comment)
