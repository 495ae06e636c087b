"""Approving pages. An approval names the text that it was given for, so any change ends it, whoever makes that."""

from fastapi import Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.comments.store import lock
from octavo_api.pages import service as pages
from octavo_api.review.schemas import Approval
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.versions import IfMatch
from octavo_database import Transaction, records
from octavo_documents.publication import Review

# Through jsonb, since writers differ in how they space and escape the same JSON.
STANDING = """SELECT a.* FROM approvals a WHERE book_id = %(book)s AND digest = (
                  SELECT md5(translation::jsonb::text) FROM pipeline.pages_view p
                  WHERE (p.book_id, p.number) = (a.book_id, a.page))"""


def on_pages(tx: Transaction, book: Book, first: int, last: int) -> dict[int, Approval]:
    rows = tx.all(f"{STANDING} AND page BETWEEN %(first)s AND %(last)s", book=book.id, first=first, last=last)
    return {row.page: Approval(**row._mapping) for row in rows}


def extent_of_review(tx: Transaction, book_id: str) -> Review:
    """All, if every translated page is approved. Part, if any is, or has been corrected by hand."""
    row = tx.first(
        f"""SELECT count(*) AS pages, bool_or(by_hand) AS corrected, (SELECT count(*) FROM ({STANDING}) a) AS approved
            FROM pipeline.pages_view WHERE book_id = %(book)s AND translation IS NOT NULL""",
        book=book_id,
    )
    return "all" if row.approved >= row.pages > 0 else "part" if row.approved or row.corrected else "none"


@requires(Permission.CORRECT)
async def approve_page(api: Context, actor: Caller, book: OwnBook, number: int, seen: IfMatch = None) -> Approval:
    """It stands until the page's text changes. With `If-Match`, a page that has changed since you read it is refused."""

    def approve(tx: Transaction) -> Approval:
        lock(tx, book.id)
        page = pages.read_page(tx, book, number)
        if page.translation is None:
            raise Problem(409, "not_translated", f"Page {number} has no translation yet. Translate or write it first.")
        if seen not in (None, page.version):
            detail = f"Page {number} has changed since you read it, and is not approved. Read it again, then decide."
            raise Problem(412, "edit_conflict", detail)
        tx.execute(
            """INSERT INTO approvals AS a (book_id, page, digest, approved_by)
               VALUES (%(book)s, %(page)s, md5(%(text)s::jsonb::text), %(by)s)
               ON CONFLICT (book_id, page) DO UPDATE
               SET digest = excluded.digest, approved_by = excluded.approved_by, approved_at = now()
               WHERE a.digest <> excluded.digest""",
            book=book.id,
            page=number,
            text=records(page.translation),
            by=actor.name,
        )
        stored = tx.first("SELECT * FROM approvals WHERE (book_id, page) = (%(book)s, %(n)s)", book=book.id, n=number)
        return Approval(**stored._mapping)

    return await api.run(approve)


@requires(Permission.CORRECT)
async def unapprove_page(api: Context, actor: Caller, book: OwnBook, number: int) -> Response:
    """Take the page's approval back, if it has one."""
    if not 0 < number <= book.pages.total:
        raise not_found("page")
    statement = "DELETE FROM approvals WHERE (book_id, page) = (%(book)s, %(page)s)"
    await api.run(lambda tx: tx.execute(statement, book=book.id, page=number))
    return Response(status_code=204)
