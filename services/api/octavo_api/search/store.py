"""A replacement is a row for each of its books, with the paragraphs as they were when it was planned."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import pydantic_core

from octavo_api.access.actors import Actor
from octavo_api.books.schemas import Book
from octavo_api.search.domain.plans import Paragraph
from octavo_api.search.schemas import HitState, NewReplacement, ReplacementSummary, State
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Window
from octavo_database import Row, Transaction

_PREVIEWS_KEPT, _APPLIED_KEPT = 20, 50
_FROM = """replacements r LEFT JOIN pipeline.replacements_view applied ON (applied.book_id, applied.id) = (r.book_id, r.apply_id)
                          LEFT JOIN pipeline.replacements_view undone ON (undone.book_id, undone.id) = (r.book_id, r.undo_id)"""
_SUMMARY = """r.id, find, replace, in_series, author, r.created_at,
              CASE WHEN undone.id IS NOT NULL THEN 'undone' WHEN undo_id IS NOT NULL THEN 'undoing'
                   WHEN applied.id IS NOT NULL THEN 'applied' WHEN apply_id IS NOT NULL THEN 'applying'
                   ELSE 'preview' END AS state"""


@dataclass(frozen=True)
class Part:
    """One book's share of a replacement."""

    id: str
    find: str
    replace: str
    in_series: bool
    author: str
    created_at: datetime
    state: State
    book_id: str
    term: str | None
    paragraphs: list[Paragraph]
    unticked: set[int]
    not_applied: set[tuple[int, int]]
    """The page and index of each paragraph that the pipeline found changed."""
    not_undone: set[tuple[int, int]]

    def hits(self) -> Iterator[tuple[Paragraph, tuple[int, int, int, str], HitState]]:
        states: dict[State, HitState] = {"applied": "replaced", "undoing": "replaced", "undone": "undone"}
        skipped = self.not_applied | self.not_undone
        for paragraph in self.paragraphs:
            state = "skipped" if paragraph[:2] in skipped else states.get(self.state, "proposed")
            for hit in paragraph.hits:
                yield paragraph, hit, "unticked" if hit[0] in self.unticked else state


def _part(row: Row) -> Part:
    parsed = {
        "paragraphs": [Paragraph(*it) for it in row.paragraphs],
        "unticked": set(row.unticked),
        "not_applied": set(map(tuple, row.not_applied or ())),
        "not_undone": set(map(tuple, row.not_undone or ())),
    }
    return Part(**{**row._mapping, **parsed})


def find(tx: Transaction, actor: Actor, book: Book, replacement_id: str) -> list[Part]:
    """The parts in the books that the actor has, in the order of their hits. None unless one is this book's."""
    rows = tx.all(
        f"""SELECT {_SUMMARY}, r.book_id, term, paragraphs, unticked,
                   applied.skipped AS not_applied, undone.skipped AS not_undone
            FROM {_FROM}
            WHERE r.id = %(id)s AND (%(books)s::uuid[] IS NULL OR r.book_id = ANY(%(books)s::uuid[]))
              AND EXISTS (SELECT FROM replacements WHERE (book_id, id) = (%(book)s, %(id)s))
              AND EXISTS (SELECT FROM pipeline.books_view WHERE id = r.book_id AND state <> 'deleted')
            ORDER BY position""",
        id=replacement_id,
        book=book.id,
        books=actor.grant.books,
    )
    return [_part(row) for row in rows]


def get(tx: Transaction, actor: Actor, book: Book, replacement_id: str) -> list[Part]:
    if not (parts := find(tx, actor, book, replacement_id)):
        raise not_found("replacement")
    return parts


def newest_first(tx: Transaction, book: Book, window: Window) -> Listing[ReplacementSummary]:
    query = f"SELECT {_SUMMARY} FROM {_FROM} WHERE r.book_id = %(book)s AND apply_id IS NOT NULL"
    return window.by_time(tx, query, lambda row: ReplacementSummary(**row._mapping), book=book.id)


def add(
    tx: Transaction,
    actor: Actor,
    replacement_id: str,
    asked: NewReplacement,
    term: str | None,
    planned: Mapping[str, Sequence[Paragraph]],
) -> None:
    for position, (book_id, paragraphs) in enumerate(planned.items()):
        tx.execute(
            """INSERT INTO replacements (book_id, id, position, find, replace, in_series, term, author, paragraphs)
               SELECT id, %(id)s, %(position)s, %(find)s, %(replace)s, %(in_series)s, %(term)s, %(author)s, %(paragraphs)s::json
               FROM uploads WHERE id = %(book)s FOR KEY SHARE ON CONFLICT DO NOTHING""",
            book=book_id,
            id=replacement_id,
            position=position,
            term=term,
            author=actor.name,
            paragraphs=pydantic_core.to_json(paragraphs).decode(),
            **asked.model_dump(include={"find", "replace", "in_series"}),
        )
        for applied, kept in ((False, _PREVIEWS_KEPT), (True, _APPLIED_KEPT)):
            tx.execute(
                """DELETE FROM replacements WHERE book_id = %(book)s AND id IN (
                       SELECT id FROM replacements WHERE book_id = %(book)s AND (apply_id IS NOT NULL) = %(applied)s
                       ORDER BY created_at DESC OFFSET %(kept)s)""",
                book=book_id,
                applied=applied,
                kept=kept,
            )


def begin_apply(tx: Transaction, part: Part, command_id: str, actor: Actor, unticked: set[int]) -> bool:
    """False if another request was first."""
    statement = """UPDATE replacements SET apply_id = %(command)s, unticked = %(unticked)s::int[], author = %(author)s,
                                           created_at = now()
                   WHERE (book_id, id) = (%(book)s, %(id)s) AND apply_id IS NULL"""
    values = {"command": command_id, "unticked": sorted(unticked), "author": actor.name}
    return bool(tx.execute(statement, book=part.book_id, id=part.id, **values))


def begin_undo(tx: Transaction, part: Part, command_id: str) -> bool:
    statement = (
        "UPDATE replacements SET undo_id = %(command)s WHERE (book_id, id) = (%(book)s, %(id)s) AND undo_id IS NULL"
    )
    return bool(tx.execute(statement, book=part.book_id, id=part.id, command=command_id))


def volumes(tx: Transaction, book: Book) -> Sequence[str]:
    """The books of its series in its language, oldest first. It is empty for a book in no series."""
    return tx.values(
        """SELECT v.id FROM uploads u JOIN uploads v USING (workspace_id, series_id, target_language)
                JOIN pipeline.books_view b ON b.id = v.id
           WHERE u.id = %(id)s AND b.state <> 'deleted' ORDER BY v.created_at, v.id""",
        id=book.id,
    )


def unticked(tx: Transaction, part: Part) -> set[int]:
    """As it is stored now."""
    query = "SELECT unticked FROM replacements WHERE (book_id, id) = (%(book)s, %(id)s)"
    return set(tx.value(query, book=part.book_id, id=part.id) or ())
