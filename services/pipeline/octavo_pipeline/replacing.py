"""Stores a replacement, or its undo. Only the text changes: no page counts as reviewed for it, or loses a flag."""

import json

from octavo_database import Transaction
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_pipeline import texts
from octavo_pipeline.domain import corrections


def apply(tx: Transaction, message: Message[object]) -> None:
    """Under the book's lock. What it skipped is recorded, unless the book has been deleted."""
    if "changes" not in (attached := outbox.attachment(tx, "api", message)):
        raise texts.TextMissing
    pages = tx.all(
        "SELECT number, translation, kept FROM pages_view WHERE book_id = %(id)s AND number = ANY(%(numbers)s::int[])",
        id=message.key,
        numbers=list({change[0] for change in attached["changes"]}),
    )
    stored = {page.number: page.translation or page.kept or [] for page in pages}
    changed, skipped = corrections.replace(stored, attached["changes"])
    texts.rewrite(tx, message.key, changed, attached["cause"], attached.get("author"))
    tx.execute(
        "INSERT INTO replacements SELECT book_id, %(command)s, %(skipped)s::json FROM details WHERE book_id = %(id)s",
        id=message.key,
        command=message.id,
        skipped=json.dumps(skipped),
    )
