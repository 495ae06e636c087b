"""The wish to approve a book's notes. The pipeline holds a job's pages after the reading for as long as it is set."""

from octavo_api.books.schemas import Book
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_database import Transaction


async def before_start(api: Api, book: Book, *, review: bool) -> None:
    """Each start says afresh whether to stop. One that only repeats the open job changes nothing, so it cannot approve."""
    if review and not book.reads:
        detail = "This book's tier does not read it first, so it has no notes to approve. Choose a tier that does."
        raise Problem(409, "tier_does_not_read", detail)
    if review and book.active_job and not book.review_notes and not await api.run(_approved_in_job, book):
        detail = "This book is under way already. To stop for its notes, pause it and start it again."
        raise Problem(409, "job_open", detail)
    if book.reads and book.pages.pending and not book.active_job:
        await api.run(_ask, book.id, review)


def _approved_in_job(tx: Transaction, book: Book) -> bool:
    query = """SELECT notes_approved_at >= job_funded_at FROM guides JOIN pipeline.books_view USING (id)
               WHERE id = %(id)s"""
    return bool(tx.value(query, id=book.id))


def _ask(tx: Transaction, book_id: str, review: bool) -> None:
    tx.execute(
        """INSERT INTO guides (id, book_id, review_notes) VALUES (%(id)s, %(id)s, %(review)s)
           ON CONFLICT (id) DO UPDATE SET review_notes = excluded.review_notes""",
        id=book_id,
        review=review,
    )


def approve(tx: Transaction, book: Book) -> None:
    """The time is kept so that the wait can be left out of the book's pace."""
    statement = "UPDATE guides SET review_notes = false, notes_approved_at = now() WHERE id = %(id)s AND review_notes"
    tx.execute(statement, id=book.id)
