"""Sets the pages that are already translated in the book's present style of punctuation.

A request is a leased row. It passes over the book a batch at a time, waits for the pages that were at an engine with the
old style, and passes once more. Each batch is a lease of its own, so books take turns and a crash repeats one at most.
"""

from collections.abc import Sequence

from octavo_database import Jsonb, Row, Transaction
from octavo_database.leases import Lease
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import TypesetBook
from octavo_pipeline import texts
from octavo_pipeline.dispatch import leasing
from octavo_pipeline.domain import corrections
from octavo_pipeline.domain.change import Change
from octavo_pipeline.domain.corrections import PageText
from octavo_pipeline.domain.transitions import State
from octavo_runtime import faults
from octavo_translation import typography

CHANNEL = "pipeline_typesettings"
_BATCH_PAGES = 20
"""Few, since the book's commands wait meanwhile."""
_WAIT_SECONDS = 1


def request(tx: Transaction, accepted: Sequence[Message[object]], changes: Sequence[Change]) -> None:
    """It only adds rows. To change one would wait for its lease, whose holder may be waiting for the book's lock."""
    ids = {message.key for message in accepted if isinstance(message.body, TypesetBook)}
    ids.update(change.after.id for change in changes if _may_mix_styles(change))
    if ids:
        tx.execute("INSERT INTO typesettings (book_id) SELECT unnest(%(ids)s::uuid[])", ids=list(ids))
        tx.notify(CHANNEL)


def _may_mix_styles(change: Change) -> bool:
    """A revised edition has taken over text, or a book from before there were tiers has got one, and with it a style."""
    if change.import_ended:
        return change.after.previous_book_id is not None
    return bool(change.before.translated and change.after.tier and not change.before.tier)


def work(lease: Lease) -> None:
    row = lease.row
    with lease.finish(again_in=0) as tx:
        if tx.value("SELECT max(id) FROM typesettings WHERE book_id = %(book)s", book=row.book_id) > row.id:
            _end(tx, row)  # a later request starts from the first page anyway
        elif row.in_flight and row.next_page == 1 and _still_in_flight(tx, row):
            _wait(tx, row)
        elif row.next_page <= _last_page(tx, row.book_id):
            _next_batch(tx, row)
        elif row.in_flight is None:
            _begin_second_pass(tx, row)
        else:
            _end(tx, row)
        faults.point("pipeline.typeset.before_commit")


def _end(tx: Transaction, row: Row) -> None:
    tx.execute("DELETE FROM typesettings WHERE id = %(id)s", id=row.id)


def _wait(tx: Transaction, row: Row) -> None:
    statement = "UPDATE typesettings SET due_at = now() + %(seconds)s * interval '1s' WHERE id = %(id)s"
    tx.execute(statement, id=row.id, seconds=_WAIT_SECONDS)


def _last_page(tx: Transaction, book_id: str) -> int:
    """0 for a deleted book, and for one that is still being imported: the end of its import makes its own request."""
    return tx.value("SELECT max(number) FROM pages WHERE book_id = %(id)s", id=book_id) or 0


def _begin_second_pass(tx: Transaction, row: Row) -> None:
    leasing.lock(tx)  # whatever is leased after this reads the new style, and the kept paragraphs as they are now
    query = "SELECT page, turn FROM dispatches WHERE book_id = %(id)s AND state <> 'waiting' AND NOT withdrawn"
    in_flight = [dict(it._mapping) for it in tx.all(query, id=row.book_id)]
    statement = "UPDATE typesettings SET next_page = 1, in_flight = %(in_flight)s WHERE id = %(id)s"
    tx.execute(statement, id=row.id, in_flight=Jsonb(in_flight))


def _still_in_flight(tx: Transaction, row: Row) -> bool:
    query = """SELECT true FROM dispatches JOIN jsonb_to_recordset(%(in_flight)s) f (page int, turn int) USING (page, turn)
               WHERE book_id = %(id)s AND state <> 'waiting' AND NOT withdrawn LIMIT 1"""
    return bool(tx.value(query, id=row.book_id, in_flight=Jsonb(row.in_flight)))


def _next_batch(tx: Transaction, row: Row) -> None:
    book = tx.first("SELECT * FROM books WHERE id = %(id)s FOR UPDATE", id=row.book_id)
    if book.state == State.DELETED:
        return
    chosen = tx.value(
        """SELECT coalesce((SELECT typography FROM api.guides_view WHERE id = %(id)s),
                           (SELECT typography FROM api.guides_view WHERE id = %(workspace)s))""",
        id=book.id,
        workspace=book.workspace_id,
    )
    style, following = typography.in_force(chosen, book.tier), row.next_page + _BATCH_PAGES
    pages = tx.all(
        """SELECT number, source, translation, kept, hand_segments
           FROM (SELECT * FROM pages_view WHERE book_id = %(id)s AND number >= %(first)s AND number < %(following)s) p
                JOIN hand_segments_view USING (book_id, number)""",
        id=book.id,
        first=row.next_page,
        following=following,
    )
    changed = {}
    for page in pages:
        if stored := page.translation or page.kept:
            text = corrections.typeset(PageText(stored, page.hand_segments), page.source, book.target_language, style)
            if text != stored:
                changed[page.number] = text
    texts.rewrite(tx, book.id, changed, "typography")
    tx.execute("UPDATE typesettings SET next_page = %(next)s WHERE id = %(id)s", id=row.id, next=following)
