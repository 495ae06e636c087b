"""Checks a person's command against the text as it is stored, under the book's lock, and stores their corrections."""

from collections.abc import Iterator

from octavo_database import Transaction, records
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages.book_commands import (
    BookCommand,
    CorrectPages,
    EditPages,
    RedoPage,
    RedoParagraph,
    ReplaceSegments,
)
from octavo_pipeline import replacing
from octavo_pipeline.domain import corrections
from octavo_pipeline.domain.corrections import PageText
from octavo_pipeline.texts import TextMissing
from octavo_segments.versions import version

Batch = list[Message[BookCommand]]


def split(batch: Batch) -> Iterator[Batch]:
    """Cuts a batch so that a command which reads a book's text finds all earlier changes to that book stored."""
    part: Batch = []
    books: set[str] = set()
    for message in batch:
        if message.key in books and isinstance(
            message.body, CorrectPages | EditPages | ReplaceSegments | RedoPage | RedoParagraph
        ):
            yield part
            part, books = [], set()
        part.append(message)
        books.add(message.key)
    yield part


def apply(tx: Transaction, message: Message[BookCommand]) -> Refusal | None:
    """For a command that the book's rules allow. A refusal here overrules them, and has changed nothing."""
    match command := message.body:
        case RedoPage() if seen := outbox.attachment(tx, "api", message).get("version"):
            stored = _stored(tx, message.key, [command.page])[command.page]
            return None if version(stored.segments) == seen else _conflict(command.page)
        case CorrectPages() | EditPages():
            return _correct(tx, message, command)
        case ReplaceSegments():
            replacing.apply(tx, message)
    return None


def _correct(tx: Transaction, message: Message[BookCommand], command: CorrectPages | EditPages) -> Refusal | None:
    attached, rows, dismissals = outbox.attachment(tx, "api", message), [], []
    query = "SELECT number, doubts FROM page_reviews_view WHERE book_id = %(id)s AND number = ANY(%(numbers)s::int[])"
    doubted = {row.number: row.doubts for row in tx.all(query, id=message.key, numbers=command.pages)}
    for number, stored in _stored(tx, message.key, command.pages).items():
        if (sent := attached.get(str(number))) is None:
            raise TextMissing
        yours, base = (sent["translation"], sent["base"]) if isinstance(command, EditPages) else (sent, stored.segments)
        if (text := corrections.correct(stored, yours, base)) is None:
            return _conflict(number)
        doubts = doubted.get(number, [])
        if indexes := attached.get(f"{number} dismissed"):
            doubts = corrections.dismiss(doubts, indexes, yours, text)
            dismissals.append({"number": number, "doubts": doubts})
        row = {"book_id": message.key, "number": number, "flags": corrections.flags_left(doubts, text)}
        row |= {"change_id": message.id, "cause": "correction", "author": attached.get("author")}
        rows.append(row | {"correction_id": message.id, **vars(text)})
    tx.upsert("translations", "book_id, number", rows)
    if dismissals:
        tx.execute(
            """UPDATE drafts d SET doubts = new.doubts
               FROM json_to_recordset(%(pages)s::json) new (number int, doubts json) JOIN pages p USING (number)
               WHERE p.book_id = %(id)s AND (d.book_id, d.number, d.turn) = (p.book_id, p.number, p.text_turn)""",
            id=message.key,
            pages=records(dismissals),
        )
    return None


def _stored(tx: Transaction, book_id: str, numbers: list[int]) -> dict[int, PageText]:
    rows = tx.all(
        """SELECT number, coalesce(translation, kept), json_array_length(source), hand_segments
           FROM pages_view JOIN hand_segments_view USING (book_id, number)
           WHERE book_id = %(id)s AND number = ANY(%(numbers)s::int[]) ORDER BY number""",
        id=book_id,
        numbers=numbers,
    )
    return {number: PageText(segments or [None] * count, by_hand) for number, segments, count, by_hand in rows}


def _conflict(number: int) -> Refusal:
    return Refusal("edit_conflict", f"Page {number} has changed since you read it. Read it again, then decide.")
