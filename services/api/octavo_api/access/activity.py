"""Writes the log of who did what. An entry commits with the change that it tells of."""

from octavo_api.access import actors
from octavo_database import Transaction
from octavo_messaging.envelope import new_id


def record(
    tx: Transaction,
    workspace_id: str,
    action: str,
    subject: str | None = None,
    *,
    entry_id: str | None = None,
    book_id: str | None = None,
    amount_micros: int | None = None,
    by: str | None = None,
) -> None:
    """By the request's actor, unless another is named. The same `entry_id` is recorded once."""
    actor = actors.current.get()
    tx.execute(
        """INSERT INTO activity (id, workspace_id, actor, action, subject, book_id, amount_micros)
           VALUES (%(id)s, %(workspace)s, %(actor)s, %(action)s, %(subject)s, %(book)s, %(amount)s) ON CONFLICT DO NOTHING""",
        id=entry_id or new_id(),
        workspace=workspace_id,
        actor=by or (actor.name if actor else "Octavo"),
        action=action,
        subject=subject,
        book=book_id,
        amount=amount_micros,
    )


def withdraw(tx: Transaction, entry_id: str) -> None:
    tx.execute("DELETE FROM activity WHERE id = %(id)s", id=entry_id)
