"""Comments as the notes of an XLIFF file, and an editor's new notes as comments."""

import json
from pathlib import Path

from octavo_api.access.actors import Actor
from octavo_api.books.schemas import Book
from octavo_api.comments import store
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id

_AS_NOTE = "c.author || ': ' || c.text"
OF_PAGE = f"""(
    SELECT json_agg(json_build_array(c.segment, c.id, CASE WHEN t.resolved_at IS NULL THEN 'open' ELSE 'resolved' END,
                                     {_AS_NOTE}) ORDER BY t.created_at, t.id, c.created_at)
    FROM comments c JOIN comments t ON t.id = coalesce(c.reply_to, c.id) WHERE (c.book_id, c.page) = (p.book_id, p.number))"""
"""The notes of the page `p`, each with the fields of `xliff.Note`. A reply follows its comment."""


def add(tx: Transaction, actor: Actor, book: Book, file: Path) -> tuple[int, int]:
    """How many became comments, and how many did not fit. An ID follows from the note, so a repeat adds nothing."""
    if not (notes := json.loads(file.read_bytes())):
        return 0, 0
    drafts = (store.Draft(derived_id(book.id, "note", *note), *note) for note in notes)
    stored, refused = store.add(tx, actor, book, drafts)
    return len(stored), len(refused)
