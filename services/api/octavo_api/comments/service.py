"""Writing, answering, resolving and deleting comments."""

from fastapi import Response

from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.comments import store
from octavo_api.comments.domain import limits
from octavo_api.comments.schemas import Comment, CommentState, NewComment, NewReply, Reply, Resolution
from octavo_api.pages import service as pages
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Transaction

_IN_STATE = f"SELECT * FROM ({store.THREADS}) threads WHERE state = coalesce(%(state)s, state)"


@requires(Permission.READ)
async def list_comments(
    api: Context, actor: Caller, book: OwnBook, window: Paging, state: CommentState | None = None
) -> Listing[Comment]:
    """The whole book's, oldest first, each with its replies."""
    return await api.run(window.by_time, _IN_STATE, store.shown, oldest_first=True, book=book.id, state=state)


@requires(Permission.READ)
async def list_page_comments(
    api: Context, actor: Caller, book: OwnBook, number: int, window: Paging, state: CommentState | None = None
) -> Listing[Comment]:
    """One page's, oldest first, each with its replies."""
    if not 0 < number <= book.pages.total:
        raise not_found("page")
    query = f"{_IN_STATE} AND page = %(page)s"
    return await api.run(window.by_time, query, store.shown, oldest_first=True, book=book.id, state=state, page=number)


def _add(tx: Transaction, actor: Actor, book: Book, draft: store.Draft) -> bool:
    stored, refused = store.add(tx, actor, book, [draft])
    if refused:
        detail = (
            f"A page holds {limits.ON_A_PAGE} comments and replies, and a book {limits.IN_A_BOOK:,}. "
            "Delete some that are resolved, then send this again."
        )
        raise Problem(409, "too_many_comments", detail)
    return bool(stored)


@requires(Permission.CORRECT)
async def add_comment(
    api: Context, actor: Caller, book: OwnBook, number: int, comment: NewComment, repeats: Idempotency
) -> Comment:
    """Comment on a paragraph. The workspace gets the notification `comment_added`."""
    page = await api.run(pages.read_page, book, number)
    if comment.segment >= len(page.source):
        detail = f"Page {number} has {len(page.source)} segments, which count from 0. Name one of those."
        raise Problem(422, "no_such_segment", detail)

    def add(tx: Transaction, comment_id: str) -> Comment:
        _add(tx, actor, book, store.Draft(comment_id, number, comment.segment, comment.text))
        return store.thread(tx, book, comment_id)

    async with repeats.identify(book.workspace_id, (store.author_id(actor), comment), derive=True) as comment_id:
        return await api.run(add, comment_id)


def _resolve(tx: Transaction, comment: Comment, by: str | None) -> None:
    tx.execute(
        """UPDATE comments SET resolved_by = %(by)s, resolved_at = CASE WHEN %(resolved)s THEN now() END
           WHERE id = %(id)s AND (resolved_at IS NOT NULL) <> %(resolved)s""",
        id=comment.id,
        by=by,
        resolved=by is not None,
    )


@requires(Permission.CORRECT)
async def reply_to_comment(
    api: Context, actor: Caller, book: OwnBook, comment_id: str, reply: NewReply, repeats: Idempotency
) -> Comment:
    """Gives the comment with all its replies. One that was resolved is open again."""

    def add(tx: Transaction, reply_id: str) -> Comment:
        store.lock(tx, book.id)
        comment = store.thread(tx, book, identifier(comment_id, "comment"))
        if _add(tx, actor, book, store.Draft(reply_id, comment.page, comment.segment, reply.text, comment.id)):
            _resolve(tx, comment, None)
        return store.thread(tx, book, comment.id)

    async with repeats.identify(book.workspace_id, (store.author_id(actor), reply), derive=True) as reply_id:
        return await api.run(add, reply_id)


@requires(Permission.CORRECT)
async def resolve_comment(
    api: Context, actor: Caller, book: OwnBook, comment_id: str, resolution: Resolution
) -> Comment:
    """Mark it as resolved, or as open again."""

    def resolve(tx: Transaction) -> Comment:
        comment = store.thread(tx, book, identifier(comment_id, "comment"))
        _resolve(tx, comment, actor.name if resolution.resolved else None)
        return store.thread(tx, book, comment.id)

    return await api.run(resolve)


def may_delete(actor: Actor, written: Reply) -> bool:
    replies = written.replies if isinstance(written, Comment) else []
    return actor.may(Permission.SPEND) or {it.author_id for it in (written, *replies)} == {store.author_id(actor)}


@requires(Permission.CORRECT)
async def delete_comment(api: Context, actor: Caller, book: OwnBook, comment_id: str) -> Response:
    """A reply, or a comment with its replies. A proofreader can delete only their own words."""

    def delete(tx: Transaction, wanted: str) -> None:
        store.lock(tx, book.id)
        comment = store.thread(tx, book, wanted)
        if not may_delete(actor, next(it for it in (comment, *comment.replies) if it.id == wanted)):
            raise Problem(403, "forbidden", "That would delete somebody else's words. Resolve the comment instead.")
        tx.execute("DELETE FROM comments WHERE id = %(id)s", id=wanted)

    await api.run(delete, identifier(comment_id, "comment"))
    return Response(status_code=204)
