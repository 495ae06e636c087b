"""A book's notes: what the pipeline read, under the corrections that are stored here. The dispatcher applies both."""

import asyncio
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from octavo_api.books.schemas import Book
from octavo_api.guides import store as guide_store
from octavo_api.notes.domain.outdated import Change, Entry, Outdated, Translated
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_database import Row, Transaction
from octavo_segments.versions import version
from octavo_translation import notes
from octavo_translation.notes import Entries, Notes

TITLE = "The list of notes"
_CHANGES_KEPT = 50
_PAGES_AT_ONCE = 250


@dataclass(frozen=True)
class Stored:
    """As of one moment. A save works from one of these throughout, since a reading may end while it runs."""

    read: Notes
    """With the notes of the book's series, which outrank what was read."""
    corrections: dict[str, Entry]

    @classmethod
    def load(cls, tx: Transaction, book_id: str) -> "Stored":
        row = tx.first(
            """SELECT (SELECT notes FROM pipeline.notes_view WHERE book_id = %(id)s),
                      (SELECT notes FROM series_guides_view WHERE book_id = %(id)s) AS shared,
                      (SELECT corrections FROM guides WHERE id = %(id)s)""",
            id=book_id,
        )
        return cls(
            notes.corrected(notes.NOTES.validate_python(row.notes or {}), row.shared or {}), row.corrections or {}
        )

    def entries(self) -> Entries:
        return notes.entries(notes.corrected(self.read, self.corrections))


def _part(book_id: str, stored: Stored | None = None) -> guide_store.Part:
    def read(tx: Transaction) -> Entries:
        return (stored or Stored.load(tx, book_id)).entries()

    def write(tx: Transaction, merged: Entries) -> None:
        assert stored, "a save must work from what it read"
        _correct(tx, book_id, stored, merged)

    return guide_store.Part(book_id, True, "notes", TITLE, read, write)


def kind(key: str) -> str:
    return key.partition("\t")[0]


def check_size(before: Entries, merged: Entries) -> None:
    had = Counter(map(kind, before))
    for name, count in Counter(map(kind, merged)).items():
        if count > max(notes.MOST_ENTRIES, had[name]):
            detail = f"`{name}` would have {count:,} entries, and the limit is {notes.MOST_ENTRIES:,}. Remove some."
            raise Problem(422, "too_many_notes", detail)


def _correct(tx: Transaction, book_id: str, stored: Stored, merged: Entries) -> None:
    before, read = stored.entries(), notes.entries(stored.read)
    check_size(before, merged)
    changes = notes.differences(notes.from_entries(before), notes.from_entries(merged))
    # Only what was read needs a mark to keep it removed.
    corrections = {key: it for key, it in (stored.corrections | changes).items() if it or key in read}
    tx.execute("UPDATE guides SET corrections = %(new)s WHERE id = %(id)s", id=book_id, new=corrections)
    _record(tx, book_id, {key: before.get(key) for key in changes}, merged)


def _record(tx: Transaction, book_id: str, replaced: dict[str, Entry], now: Entries) -> None:
    """Remembers which pages were sent the entries that are now replaced."""
    turns = tx.value(
        """SELECT json_object_agg(number, begun_turn) FROM pipeline.page_turns_view
           WHERE book_id = %(id)s AND begun_turn IS NOT NULL""",
        id=book_id,
    )
    if not turns:
        return
    key = {"id": book_id, "version": version(turns)}
    query = "DELETE FROM note_changes WHERE (book_id, turns_version) = (%(id)s, %(version)s) RETURNING replaced"
    replaced = {name: it for name, it in (replaced | (tx.value(query, **key) or {})).items() if it != now.get(name)}
    if replaced:
        statement = "INSERT INTO note_changes VALUES (%(id)s, %(version)s, %(turns)s, %(replaced)s, clock_timestamp())"
        tx.execute(statement, turns=turns, replaced=replaced, **key)
    tx.execute(
        """DELETE FROM note_changes WHERE book_id = %(id)s AND turns_version IN (
               SELECT turns_version FROM note_changes WHERE book_id = %(id)s ORDER BY changed_at DESC OFFSET %(kept)s)""",
        id=book_id,
        kept=_CHANGES_KEPT,
    )


def read(tx: Transaction, book_id: str) -> Entries:
    return Stored.load(tx, book_id).entries()


def read_for_editing(tx: Transaction, book_id: str) -> Entries:
    """Keeps this version to merge against, since a reading that replaces it will not."""
    part = _part(book_id)
    entries = part.lock(tx)
    part.keep(tx, version(entries), entries)
    return entries


def save(
    tx: Transaction, book_id: str, yours: Entries, seen: str | Entries | None, untouched: Collection[str] = ()
) -> None:
    """As `Part.save`. The kinds of entry in `untouched` stay as they are."""
    _part(book_id).lock(tx)
    stored = Stored.load(tx, book_id)
    others = {key: entry for key, entry in stored.entries().items() if kind(key) in untouched}
    _part(book_id, stored).save(tx, yours | others, seen)


def glossary_in_force(tx: Transaction, book: Book) -> dict[str, str]:
    shared, own = (guide_store.get_glossary(tx, owner, book.target_language) for owner in (book.workspace_id, book.id))
    series: dict[str, str] | None = tx.value("SELECT terms FROM series_guides_view WHERE book_id = %(id)s", id=book.id)
    return shared | (series or {}) | own


def outranked(entries: Entries, glossary: Mapping[str, str]) -> dict[str, str]:
    names = (key.partition("\t")[2] for key in entries)
    return {name: glossary[name] for name in names if name in glossary}


@dataclass(frozen=True)
class OutdatedPage:
    number: int
    notes: list[str]
    by_hand: bool
    price: int


async def outdated_pages(api: Api, book: Book) -> list[OutdatedPage]:
    """Reads the book a part at a time, and only if its notes have changed."""

    def changes(tx: Transaction) -> Outdated | None:
        query = "SELECT replaced, turns, changed_at FROM note_changes WHERE book_id = %(id)s ORDER BY changed_at"
        if not (rows := tx.all(query, id=book.id)):
            return None
        return Outdated([Change(*row) for row in rows], read(tx, book.id), glossary_in_force(tx, book))

    def pages(tx: Transaction, first: int) -> Sequence[Row]:
        return tx.all(
            """SELECT number, text_turn, source, corrected_at, by_hand, all_characters,
                      (SELECT character_price_micros FROM pipeline.books_view WHERE id = %(id)s)
               FROM pipeline.pages_view JOIN pipeline.page_turns_view USING (book_id, number)
               WHERE book_id = %(id)s AND number BETWEEN %(first)s AND %(last)s AND state = 'translated' ORDER BY number""",
            id=book.id,
            first=first,
            last=first + _PAGES_AT_ONCE - 1,
        )

    def among(rows: Sequence[Row], outdated: Outdated) -> list[OutdatedPage]:
        return [
            OutdatedPage(it.number, changed, it.by_hand, math.ceil(it.all_characters * it.character_price_micros))
            for it in rows
            if (changed := outdated.notes(Translated(it.number, it.text_turn, it.source, it.corrected_at)))
        ]

    found = []
    async with api.turns.of(book.workspace_id):
        if book.reads and (outdated := await api.run(changes)):
            for first in range(1, book.pages.total + 1, _PAGES_AT_ONCE):
                found += await asyncio.to_thread(among, await api.run(pages, first), outdated)
    return found
