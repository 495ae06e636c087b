"""Looks at the state for what is due, and tells the books. Nothing here is remembered, so nothing is lost in a crash."""

from prometheus_client import Gauge

from octavo_blobs import Blobs
from octavo_database import Database, Transaction
from octavo_database.leases import Lease
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, derived_id
from octavo_messaging.messages.book_commands import CheckRetention, FinishCancel, ReportCapacity
from octavo_pipeline.settings import BookSettings
from octavo_runtime import faults
from octavo_runtime.service import IDLE, Idle

PAGES_WAITING = Gauge("octavo_pages_waiting", "Funded pages not yet translated, in the whole system")

# Pages that wait for their customer's approval are not the operator's to move, and must raise no alert.
_WAITING = """
    SELECT coalesce(sum(remaining), 0) FROM jobs j WHERE closed_at IS NULL AND NOT EXISTS (
        SELECT FROM notes n JOIN api.guides_view g ON g.id = n.book_id
        WHERE n.book_id = j.book_id AND n.offered_in = j.id AND g.review_notes)
"""
# A book's folder may hold the file of other books. No upload can come to name it once none does, so this cannot race.
UNUSED_FOLDERS = """
    SELECT id FROM purges p WHERE due_at <= now() AND NOT EXISTS (SELECT FROM api.files_view WHERE file_id = p.id)
    ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
"""
_DUE = """
    SELECT id, workspace_id, NULL::uuid AS job_id, 'cancelled' AS what FROM books b
    WHERE state = 'cancelling' AND NOT EXISTS (SELECT FROM dispatches WHERE book_id = b.id AND state = 'open')
    UNION ALL
    SELECT id, workspace_id, job_id, 'starved' FROM books_view b
    WHERE EXISTS (SELECT FROM holdups_view WHERE condition = 'throttled') AND state = 'processing' AND job_funded_at IS NOT NULL
      AND (SELECT condition = 'throttled' FROM book_work_view WHERE id = b.id)
    UNION ALL
    SELECT id, workspace_id, job_id, 'running' FROM books_view b
    WHERE state = 'paused_needs_capacity'
      AND CASE WHEN running OR job_id = (SELECT offered_in FROM notes WHERE book_id = b.id)  -- it waits for approval now
               THEN (SELECT condition = 'ok' FROM book_work_view WHERE id = b.id) END
    UNION ALL
    (SELECT id, workspace_id, NULL, 'retention' FROM books WHERE state <> 'deleted'
     AND (warned AND expires_at <= now() OR NOT warned AND expires_at <= now() + %(warning)s * interval '1 day') LIMIT 500)
"""


def tick(database: Database, settings: BookSettings) -> Idle | None:
    with database.transaction() as tx:
        query = f"SELECT *, (SELECT sequence FROM streams WHERE key = due.id) FROM ({_DUE}) due"
        due = tx.all(query, warning=settings.retention_warning_days)
        outbox.send(tx, *(_command(tx, *row) for row in due))
        PAGES_WAITING.set(tx.value(_WAITING))
        return None if due or tx.value("SELECT true FROM dispatches LIMIT 1") else IDLE


def _command(
    tx: Transaction, book_id: str, workspace_id: str, job_id: str, what: str, sequence: int
) -> Message[object]:
    bodies = {"cancelled": FinishCancel(), "retention": CheckRetention()}
    body = bodies.get(what) or ReportCapacity(job_id, available=what == "running")
    # The same while the book stands still, so that replicas and repeats make one command; but not for ever, as one
    # that changed nothing (replicas may differ in their settings) must be able to come again.
    return Message(
        body, book_id, workspace_id, tx.now, derived_id(book_id, what, sequence, int(tx.now.timestamp()) // 60)
    )


def purge(blobs: Blobs, settings: BookSettings, lease: Lease) -> None:
    faults.point("pipeline.purge.before_delete")
    blobs.delete(f"books/{lease.row.id}/")
    with lease.finish(again_in=settings.purge_again_seconds) as tx:
        tx.execute("DELETE FROM purges WHERE id = %(id)s AND done_once", id=lease.row.id)
        tx.execute("UPDATE purges SET done_once = true WHERE id = %(id)s", id=lease.row.id)
