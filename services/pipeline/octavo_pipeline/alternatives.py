"""The text of a paragraph's redo: what the engine is sent, and the alternative that comes back."""

from collections.abc import Sequence

from octavo_database import Transaction, records
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import RedoParagraph
from octavo_pipeline.domain.change import Change
from octavo_pipeline.texts import TextMissing


def begin(tx: Transaction, message: Message[object], command: RedoParagraph) -> None:
    """The page's other paragraphs count as kept, as in a revised edition, so the dispatcher sends only this one."""
    page = tx.first(
        """SELECT translation, hand_segments FROM pages_view JOIN hand_segments_view USING (book_id, number)
           WHERE book_id = %(id)s AND number = %(number)s""",
        id=message.key,
        number=command.page,
    )
    tx.execute(
        """WITH prepared AS (
               UPDATE sources SET note = %(note)s, kept = %(kept)s::json, kept_hand_segments = %(by_hand)s::int[]
               WHERE book_id = %(book)s AND number = %(number)s)
           INSERT INTO alternatives (id, book_id, number, segment, note, old, created_at)
           VALUES (%(id)s, %(book)s, %(number)s, %(segment)s, %(note)s, %(old)s, %(asked)s)""",
        id=message.id,
        book=message.key,
        number=command.page,
        segment=command.segment,
        note=outbox.attachment(tx, "api", message).get("note"),
        old=page.translation[command.segment],
        kept=records(None if index == command.segment else it for index, it in enumerate(page.translation)),
        by_hand=page.hand_segments,  # which would otherwise be inferred from `kept`, for an earlier release's page
        asked=message.time,
    )


def store(tx: Transaction, changes: Sequence[Change]) -> None:
    """Before the dispatches that hold the staged text are removed. It commits with the event that is charged."""
    done = [{"id": redo_id, "turn": turn} for change in changes for redo_id, turn in change.alternatives()]
    stored = done and tx.execute(
        """UPDATE alternatives a SET new = d.segments ->> a.segment
           FROM json_to_recordset(%(done)s::json) done (id uuid, turn int), dispatches d
           WHERE a.id = done.id AND (d.book_id, d.page, d.turn) = (a.book_id, a.number, done.turn)
             AND d.segments ->> a.segment IS NOT NULL""",
        done=records(done),
    )
    if (stored or 0) != len(done):
        raise TextMissing
