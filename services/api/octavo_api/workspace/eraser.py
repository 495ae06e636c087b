"""Carries an erasure through. Each pass removes whatever it finds, so a crash or a request that raced changes nothing."""

from functools import partial

from octavo_api import commands
from octavo_api.access import confirmations, keys
from octavo_api.web.context import Api
from octavo_database import Transaction
from octavo_database.leases import Lease, LeasedWork
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import DeleteBook
from octavo_runtime import faults

_BOOKS_AT_ONCE = 200
_UNFINISHED = """
    SELECT EXISTS (SELECT FROM pending_commands_view c JOIN pipeline.books_view b ON b.id::text = c.key
                   WHERE b.workspace_id = %(id)s)
        OR EXISTS (SELECT FROM pipeline.books_view WHERE workspace_id = %(id)s AND state <> 'deleted')
        OR EXISTS (SELECT FROM pipeline.purges_view WHERE workspace_id = %(id)s)
        OR EXISTS (SELECT FROM renderings WHERE workspace_id = %(id)s)
        OR NOT EXISTS (SELECT FROM billing.closings_view WHERE workspace_id = %(id)s AND emptied_at IS NOT NULL)"""


def install(api: Api) -> None:
    LeasedWork(api.node.service, api.node.database, "erasures", partial(_pass, api), concurrency=1, poll_seconds=1)


def forget_people(tx: Transaction, workspace_id: str) -> None:
    """Every way in, and every address. Somebody who is also in another workspace keeps their links to that."""
    addresses = tx.values(
        """SELECT email FROM members WHERE workspace_id = %(id)s
           UNION SELECT address FROM mail_settings WHERE workspace_id = %(id)s
           UNION SELECT unnest(ARRAY[address, sent_to]) FROM confirmations WHERE workspace_id = %(id)s
           EXCEPT SELECT email FROM members WHERE workspace_id <> %(id)s""",
        id=workspace_id,
    )
    tables = (
        "api_keys",
        "members",
        "confirmations",
        "mail_settings",
        "webhook_endpoints",
        "billing_details",
        "activity",
    )
    for statement in (
        *(f"DELETE FROM {table} WHERE workspace_id = %(id)s" for table in tables),
        "DELETE FROM passes WHERE email = ANY(%(addresses)s::text[])",
        "DELETE FROM errands WHERE data ->> 'address' = ANY(%(addresses)s::text[])",
        "UPDATE workspaces SET name = 'An erased workspace', suspension = NULL WHERE id = %(id)s",
    ):
        tx.execute(statement, id=workspace_id, addresses=list(addresses))
    keys.announce_change(tx, workspace_id)


def _delete_books(tx: Transaction, workspace_id: str) -> bool:
    ids = tx.values(
        "DELETE FROM uploads WHERE id IN (SELECT id FROM uploads WHERE workspace_id = %(id)s LIMIT %(most)s) RETURNING id",
        id=workspace_id,
        most=_BOOKS_AT_ONCE,
    )
    for book_id in ids:
        commands.send(tx, DeleteBook(), book_id, workspace_id, derived_id(book_id, "delete"))
    return bool(ids)


def _pass(api: Api, lease: Lease) -> None:
    workspace_id = lease.row.id
    with lease.fenced() as tx:
        confirmations.lock(tx, workspace_id)
        more = _delete_books(tx, workspace_id)
        tx.execute("DELETE FROM series WHERE workspace_id = %(id)s", id=workspace_id)
        tx.execute("DELETE FROM guides WHERE id = %(id)s", id=workspace_id)
        tx.execute("DELETE FROM requests WHERE caller IN (%(id)s, %(id)s || ' with no key')", id=workspace_id)
        forget_people(tx, workspace_id)
        # A request that was let in just before may still write, so the last pass comes after it has ended.
        seconds = (tx.now - lease.row.asked_at).total_seconds()
        done = not more and seconds > api.settings.in_flight_seconds and not tx.value(_UNFINISHED, id=workspace_id)
        faults.point("api.erasure.before_commit")
    with lease.finish(None if done else 0 if more else min(max(1, seconds / 4), 300)) as tx:
        tx.execute("UPDATE erasures SET finished_at = now() WHERE id = %(id)s AND %(done)s", id=workspace_id, done=done)
