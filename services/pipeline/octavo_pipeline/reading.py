"""Moves a book's pages past their wait for its notes. It works from stored state alone, so a crash loses nothing.

In a tier that reads, a funded page begins at the step `notes`. One page of each unread stretch is sent to `read`, and comes
back. When none is left to read, the readings are merged, and all the pages go on to `translate`.
"""

import logging

from octavo_database import Database, Row, Transaction, columns, records, transient
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, derived_id
from octavo_messaging.messages.book_commands import ReportNotes
from octavo_pipeline.dispatch import queue, status
from octavo_pipeline.domain import settling, stretches
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.domain.stretches import Stretch
from octavo_pipeline.settings import DispatchSettings
from octavo_runtime import faults
from octavo_runtime.service import IDLE, Idle
from octavo_translation.catalogue import Catalogue
from octavo_translation.notes import NOTES

log = logging.getLogger(__name__)

_BOOKS = """
    SELECT b.id, b.workspace_id, b.trace, j.id AS job_id, j.funded_at, coalesce(g.review_notes, false) AS review,
           ARRAY(SELECT DISTINCT route FROM dispatches WHERE book_id = b.id AND step = 'read' AND NOT withdrawn) AS being_read
    FROM jobs j JOIN books b ON b.id = j.book_id LEFT JOIN notes n ON n.book_id = b.id
         LEFT JOIN LATERAL (SELECT review_notes FROM api.guides_view WHERE id = b.id) g ON true
    WHERE j.closed_at IS NULL AND j.funded_at IS NOT NULL AND 'read' = ANY(b.steps)
      AND NOT coalesce(n.offered_in = j.id AND g.review_notes, false)
      AND EXISTS (SELECT FROM dispatches WHERE book_id = b.id AND step IN ('notes', 'read') AND NOT withdrawn)"""


def tick(database: Database, catalogue: Catalogue, settings: DispatchSettings) -> Idle | None:
    with database.transaction() as tx:
        tx.keep_to_indexes()
        books = tx.all(_BOOKS)
        statuses = status.read(tx).statuses if books else {}
    for book in books:
        routes = (Route.of("read", key) for key in book.being_read)
        if all(stretches.overdue(catalogue, route, statuses, settings.read_seconds) for route in routes):
            try:
                _attend_to(database, book)
            except Exception as error:
                if transient(error):
                    raise
                log.exception("A book could not move past its reading", extra={"book_id": book.id})
    return None if books else IDLE


def _attend_to(database: Database, book: Row) -> None:
    with database.transaction() as tx:
        tx.keep_to_indexes()
        # The lock keeps out the book's writer and the other replicas, so what was seen before it is read again.
        tx.execute("SELECT FROM books WHERE id = %(id)s FOR UPDATE", id=book.id)
        now = tx.first(f"{_BOOKS} AND b.id = %(id)s", id=book.id)
        if now and set(now.being_read) <= set(book.being_read):
            _move_on(tx, now)
            faults.point("pipeline.reading.before_commit")


def _move_on(tx: Transaction, book: Row) -> None:
    parts = _stretches(tx, book)
    if book.being_read:
        tx.execute(
            """WITH recalled AS (
                   UPDATE dispatches SET step = 'notes', state = 'waiting', remote_id = NULL, running = false, losses = 0,
                                         due_at = now(), route = array_to_string((string_to_array(route, ' '))[:3], ' ')
                   WHERE book_id = %(id)s AND step = 'read' AND NOT withdrawn)
               UPDATE stretches SET failures = %(tries)s, tried_at = now() WHERE book_id = %(id)s AND reading IS NULL""",
            id=book.id,
            tries=stretches.TRIES,
        )
        tx.notify(queue.NOTES_CHANNEL)
        return
    waiting = tx.values("SELECT page FROM dispatches WHERE book_id = %(id)s AND step = 'notes'", id=book.id)
    if readers := stretches.readers(parts, waiting):
        _send(tx, book.id, readers, "read")
        return
    _merge(tx, book)
    if book.review:
        command = ReportNotes(book.job_id)
        outbox.send(
            tx, Message(command, book.id, book.workspace_id, tx.now, derived_id(book.job_id, "notes"), trace=book.trace)
        )
    else:
        _send(tx, book.id, list(waiting), "translate")


def _stretches(tx: Transaction, book: Row) -> list[Stretch]:
    """Made at first need. One that could not be read gets new tries in each job."""
    tx.execute(
        "UPDATE stretches SET failures = 0 WHERE book_id = %(id)s AND failures > 0 AND tried_at < %(funded)s",
        id=book.id,
        funded=book.funded_at,
    )
    query = (
        "SELECT first_page, last_page, reading IS NOT NULL, failures FROM stretches WHERE book_id = %(id)s ORDER BY 1"
    )
    if rows := tx.all(query, id=book.id):
        return [Stretch(*row) for row in rows]
    made = stretches.divide(
        tx.all("SELECT number, chapter, all_characters FROM sources WHERE book_id = %(id)s ORDER BY 1", id=book.id)
    )
    tx.execute(
        """INSERT INTO stretches (book_id, first_page, last_page)
           SELECT %(id)s, * FROM unnest(%(first)s::int[], %(last)s::int[])""",
        id=book.id,
        **columns("first last", ((it.first_page, it.last_page) for it in made)),
    )
    return made


def _send(tx: Transaction, book_id: str, pages: list[int], step: str) -> None:
    tx.execute(
        """UPDATE dispatches SET step = %(step)s, due_at = greatest(due_at, now())
           WHERE book_id = %(id)s AND step = 'notes' AND page = ANY(%(pages)s::int[])""",
        step=step,
        id=book_id,
        pages=pages,
    )
    tx.notify(queue.CHANNEL)


def _merge(tx: Transaction, book: Row) -> None:
    tx.execute(
        """INSERT INTO notes (book_id, offered_in) VALUES (%(id)s, %(job)s)
           ON CONFLICT (book_id) DO UPDATE SET offered_in = excluded.offered_in""",
        id=book.id,
        job=book.job_id if book.review else None,
    )
    if tx.execute(
        "UPDATE stretches SET merged = true WHERE book_id = %(id)s AND reading IS NOT NULL AND NOT merged", id=book.id
    ):
        settled = NOTES.validate_python(tx.value("SELECT notes FROM notes WHERE book_id = %(id)s", id=book.id))
        readings = tx.values(
            "SELECT reading FROM stretches WHERE book_id = %(id)s AND merged ORDER BY first_page", id=book.id
        )
        merged = settling.merge(settled, [NOTES.validate_python(reading) for reading in readings])
        tx.execute(
            "UPDATE notes SET notes = %(notes)s::json -> 0, version = version + 1 WHERE book_id = %(id)s",
            notes=records([merged]),
            id=book.id,
        )
