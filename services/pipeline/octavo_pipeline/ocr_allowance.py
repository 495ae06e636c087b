"""OCR is free and slow, so a workspace has only so many pages of it in 24 hours."""

from itertools import accumulate

from octavo_database import Database, Row
from octavo_documents.model import Unreadable
from octavo_payments.settings import FreeWorkSettings


def take(database: Database, settings: FreeWorkSettings, book: Row, pages: int) -> None:
    """Counts them before they are read, whatever becomes of the book. Another try at the same book counts once."""
    own = {"workspace": book.workspace_id, "book": book.id}
    with database.transaction() as tx:
        tx.execute("SELECT pg_advisory_xact_lock(hashtext('ocr for ' || %(workspace)s))", **own)
        tx.execute(
            "DELETE FROM ocr_use WHERE workspace_id = %(workspace)s AND (book_id = %(book)s OR used_at < now() - interval '1 day')",
            **own,
        )
        paid = tx.value("SELECT true FROM billing.payers_view WHERE workspace_id = %(workspace)s", **own)
        most = settings.paid_ocr_pages_per_day if paid else settings.free_ocr_pages_per_day
        used = tx.all(
            """SELECT pages, used_at + interval '1 day' AS ends_at FROM ocr_use
               WHERE workspace_id = %(workspace)s ORDER BY used_at""",
            **own,
        )
        if (over := sum(it.pages for it in used) + pages - most) <= 0:
            tx.execute("INSERT INTO ocr_use VALUES (%(book)s, %(workspace)s, %(pages)s)", pages=pages, **own)
            return
    room_at = (it.ends_at for it, freed in zip(used, accumulate(it.pages for it in used), strict=True) if freed >= over)
    when = next((f"Upload it again after {time:%Y-%m-%d %H:%M} UTC" for time in room_at), "Split it into volumes")
    higher = "" if paid else f", or top up, which raises the limit to {settings.paid_ocr_pages_per_day:,}"
    message = f"This book has {pages:,} scanned pages, and we read {most:,} a day for your workspace. {when}{higher}."
    raise Unreadable("ocr_limit", message)
