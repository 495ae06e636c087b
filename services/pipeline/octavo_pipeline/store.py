"""Loads books, and stores what changed in them: a fixed number of statements for any number of books."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from octavo_database import Transaction, columns, records
from octavo_messaging.envelope import Message
from octavo_pipeline.domain.book import Book, Job, Page, PageState, ParagraphRedo
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.transitions import State

_BOOK = [it.name for it in fields(Book) if it.name not in ("job", "pages")]
_STATES = {state.value: state for state in PageState}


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
    jobs = (
        f"SELECT book_id, {', '.join(Job._fields)} FROM jobs WHERE book_id = ANY(%(ids)s::uuid[]) AND closed_at IS NULL"
    )
    for book_id, *values in tx.all(jobs, ids=list(books)):
        books[book_id].job = Job(*values)
    return books


def load_pages(tx: Transaction, books: Mapping[str, Book], needed: Mapping[str, set[int] | PageState | None]) -> None:
    names = ", ".join(Page._fields)
    rows = tx.all(
        f"""SELECT book_id, {names} FROM unnest(%(whole)s::uuid[], %(state)s::text[]) asked (id, only_state),
                   LATERAL (SELECT * FROM pages WHERE book_id = id AND state = coalesce(only_state, state) OFFSET 0) found
            UNION ALL
            SELECT book_id, {names} FROM unnest(%(id)s::uuid[], %(number)s::int[]) asked (id, n),
                   LATERAL (SELECT * FROM pages WHERE book_id = id AND number = n OFFSET 0) found""",
        **columns("whole state", ((id, it and it.value) for id, it in needed.items() if not isinstance(it, set))),
        **columns("id number", ((id, n) for id, it in needed.items() if isinstance(it, set) for n in it)),
    )
    for book_id, number, characters, all_characters, price, state, *rest, paragraph in rows:
        rest.append(paragraph and ParagraphRedo(**paragraph))
        books[book_id].pages[number] = Page(number, characters, all_characters, price, _STATES[state], *rest)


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
    tx.upsert("jobs", "id", [{"book_id": book_id, **job._asdict()} for book_id, job in jobs])
    pages = [(change.after.id, was, page) for change in changes for was, page in change.pages]
    tx.upsert("pages", "book_id, number", [{"book_id": id, **page._asdict()} for id, was, page in pages if not was])
    if changed := [(id, was, page) for id, was, page in pages if was and was != page]:
        _update_pages(tx, *zip(*changed, strict=True))


def _update_pages(tx: Transaction, books: Sequence[str], before: Sequence[Page], after: Sequence[Page]) -> None:
    """Sends only the columns in which some page differs, as a job changes few of them."""
    old, new = (dict(zip(Page._fields, zip(*pages, strict=True), strict=True)) for pages in (before, after))
    names = [name for name in Page._fields if old[name] != new[name]]
    keys, rows = ["book_id", "number", *names], zip(books, new["number"], *(new[name] for name in names), strict=True)
    tx.execute(
        f"""UPDATE pages p SET {", ".join(f"{name} = n.{name}" for name in names)}
            FROM json_populate_recordset(NULL::pages, %(rows)s::json) n WHERE (p.book_id, p.number) = (n.book_id, n.number)""",
        rows=records(dict(zip(keys, row, strict=True)) for row in rows),
    )
