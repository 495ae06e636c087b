"""Reads and writes comments. A reply is a row like its comment's, which names that comment."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from octavo_api import commands
from octavo_api.access.actors import Actor
from octavo_api.books.schemas import Book
from octavo_api.comments.domain import limits
from octavo_api.comments.schemas import Comment
from octavo_api.web.problems import not_found
from octavo_database import Row, Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import AnnounceComment

THREADS = """
    SELECT *, created_at AS time, CASE WHEN resolved_at IS NULL THEN 'open' ELSE 'resolved' END AS state,
           ARRAY(SELECT to_jsonb(r) || jsonb_build_object('time', r.created_at) FROM comments r
                 WHERE r.reply_to = c.id ORDER BY r.created_at) AS replies
    FROM comments c WHERE book_id = %(book)s AND reply_to IS NULL"""


@dataclass(frozen=True)
class Draft:
    id: str
    page: int
    segment: int
    text: str
    reply_to: str | None = None


def author_id(actor: Actor) -> str:
    """A name can change, and two keys can share one."""
    return actor.member_id or actor.key_id or actor.name


def shown(row: Row) -> Comment:
    return Comment(**row._mapping)


def on_pages(tx: Transaction, book: Book, first: int, last: int) -> list[Comment]:
    query = f"{THREADS} AND page BETWEEN %(first)s AND %(last)s ORDER BY created_at"
    return [shown(row) for row in tx.all(query, book=book.id, first=first, last=last)]


def thread(tx: Transaction, book: Book, comment_id: str) -> Comment:
    """The comment with this ID, or the one that has a reply with it."""
    query = f"{THREADS} AND id = (SELECT coalesce(reply_to, id) FROM comments WHERE id = %(id)s)"
    if not (row := tx.first(query, book=book.id, id=comment_id)):
        raise not_found("comment")
    return shown(row)


def lock(tx: Transaction, book_id: str) -> None:
    """Those who write about one book take turns, and it cannot be deleted under them."""
    if not tx.first("SELECT id FROM uploads WHERE id = %(id)s FOR NO KEY UPDATE", id=book_id):
        raise not_found("book")


def add(tx: Transaction, actor: Actor, book: Book, drafts: Iterable[Draft]) -> tuple[Sequence[Draft], Sequence[Draft]]:
    """Gives those that it stored and those that did not fit. One that is there already is in neither.

    The first is announced in the same transaction, so no comment lacks its notification.
    """
    lock(tx, book.id)
    present = tx.all("SELECT id, page FROM comments WHERE book_id = %(id)s", id=book.id)
    known, on_page = {row.id for row in present}, Counter(row.page for row in present)
    stored, refused = [], []
    for draft in drafts:
        if draft.id in known:
            continue
        if on_page[draft.page] < limits.ON_A_PAGE and len(known) < limits.IN_A_BOOK:
            known.add(draft.id)
            on_page[draft.page] += 1
            stored.append(draft)
        else:
            refused.append(draft)
    by = {"book_id": book.id, "author": actor.name, "author_id": author_id(actor)}
    tx.upsert("comments", "id", [vars(draft) | by for draft in stored])
    if stored:
        first = stored[0]
        announcement = AnnounceComment(first.id, first.page, first.segment)
        commands.send(tx, announcement, book.id, book.workspace_id, derived_id(first.id, "announced"))
    return stored, refused
