"""Loads books, and stores what changed in them: a fixed number of statements for any number of books."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from octavo_database import Transaction, columns
from octavo_messaging.envelope import Message
from octavo_pipeline.domain.book import Book, Job, Page, PageState, ParagraphRedo
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.transitions import State

_BOOK, _JOB, _PAGE = ([it.name for it in fields(kind) if it.name != "job"] for kind in (Book, Job, Page))
_BOOK.remove("pages")


def lock_books(tx: Transaction, firsts: Mapping[str, Message[object]]) -> dict[str, Book]:
    """The row lock fences a consumer that has lost its partition without knowing.

    A book's first command need not be its import, if messages were reordered, so any command makes the row.
    """
    rows = tx.all(
        f"""INSERT INTO books (id, workspace_id, created_at)
            SELECT *, now() FROM unnest(%(id)s::uuid[], %(workspace)s::uuid[])
            ON CONFLICT (id) DO UPDATE SET trace = books.trace RETURNING {", ".join(_BOOK)}""",
        **columns("id workspace", sorted((key, message.workspace_id) for key, message in firsts.items())),
    )
    books = {row.id: Book(**{**row._mapping, "state": State(row.state)}) for row in rows}
    jobs = f"SELECT book_id, {', '.join(_JOB)} FROM jobs WHERE book_id = ANY(%(ids)s::uuid[]) AND closed_at IS NULL"
    for book_id, *values in tx.all(jobs, ids=list(books)):
        books[book_id].job = Job(*values)
    return books


def load_pages(tx: Transaction, books: Mapping[str, Book], needed: Mapping[str, set[int] | None]) -> None:
    names = ", ".join(_PAGE)
    rows = tx.all(
        f"""SELECT book_id, {names} FROM pages WHERE book_id = ANY(%(whole)s::uuid[]) UNION ALL
            SELECT book_id, {names} FROM unnest(%(id)s::uuid[], %(number)s::int[]) asked (id, n),
                   LATERAL (SELECT * FROM pages WHERE book_id = id AND number = n OFFSET 0) found""",
        whole=[book_id for book_id, numbers in needed.items() if numbers is None],
        **columns("id number", ((book_id, n) for book_id, numbers in needed.items() for n in numbers or ())),
    )
    for book_id, number, characters, all_characters, price, state, *rest, paragraph in rows:
        rest.append(paragraph and ParagraphRedo(**paragraph))
        books[book_id].pages[number] = Page(number, characters, all_characters, price, PageState(state), *rest)


def staged_pages(tx: Transaction, book_id: str) -> dict[int, Page]:
    rows = tx.all(
        """SELECT number, characters, all_characters, kept_by_hand, t.number IS NOT NULL AS whole
           FROM sources s LEFT JOIN translations t USING (book_id, number) WHERE book_id = %(id)s""",
        id=book_id,
    )
    return {
        r.number: Page(
            r.number, r.characters, r.all_characters, text_turn=0 if r.whole else None, by_hand=r.kept_by_hand
        )
        for r in rows
    }


def save(tx: Transaction, changes: Sequence[Change]) -> None:
    tx.upsert("books", "id", [{name: getattr(change.after, name) for name in _BOOK} for change in changes])
    # Closed jobs go first, or the index that allows one open job would refuse their successors.
    jobs = [(change.after.id, job) for change in changes for job in change.closed_jobs]
    jobs += [(it.after.id, it.after.job) for it in changes if it.after.job and it.after.job != it.before.job]
    tx.upsert("jobs", "id", [{"book_id": book_id, **vars(job)} for book_id, job in jobs])
    pages = [{"book_id": change.after.id, **vars(page)} for change in changes for _, page in change.pages]
    tx.upsert("pages", "book_id, number", pages)
