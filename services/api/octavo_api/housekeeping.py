"""Removes what the API keeps of books that expired, of uploads that died half-way, and whatever else has lapsed."""

from datetime import UTC, datetime, timedelta

from octavo_api.web.context import Api
from octavo_database.leases import Lease, LeasedWork


def install(api: Api) -> None:
    service, database = api.node.service, api.node.database
    checked_until = datetime.fromtimestamp(0, UTC)

    def sweep() -> None:
        nonlocal checked_until
        with database.transaction() as tx:
            tx.execute(
                """DELETE FROM uploads u USING pipeline.streams_view s, pipeline.books_view b
                   WHERE s.changed_at >= %(since)s AND b.id = s.key AND b.state = 'deleted' AND u.id = b.id""",
                since=checked_until,
            )
            tx.execute(
                """UPDATE renderings SET due_at = now() WHERE id IN (
                       SELECT id FROM renderings WHERE book_id IS NULL AND lease_id IS NULL FOR UPDATE SKIP LOCKED)"""
            )
            tx.execute("DELETE FROM requests WHERE expires_at < now()")
            tx.execute("DELETE FROM passes WHERE expires_at < now()")
            tx.execute("DELETE FROM api_keys WHERE expires_at < now()")
            tx.execute(
                "DELETE FROM buckets WHERE name IN (SELECT name FROM buckets WHERE empty_at < now() FOR UPDATE SKIP LOCKED)"
            )
            until = tx.now - timedelta(seconds=2 * database.settings.statement_seconds)
        checked_until = until

    def remove_file(lease: Lease) -> None:
        api.blobs.delete(f"books/{lease.row.id}/")
        with lease.finish() as tx:
            tx.execute("DELETE FROM stagings WHERE id = %(id)s", id=lease.row.id)

    sweeping = service.on_demand("housekeeping", sweep, every=api.node.kafka.resend_seconds)
    api.node.listener.on("api_outbox", sweeping.alert)  # a book may have been deleted
    LeasedWork(service, database, "stagings", remove_file, concurrency=1, poll_seconds=5)
