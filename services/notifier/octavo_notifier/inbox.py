"""Stores each notification once."""

from dataclasses import asdict
from typing import Any

from octavo_database import Transaction, records
from octavo_messaging.envelope import Message
from octavo_notifier.domain.notifications import notification_for


def follow(tx: Transaction, events: list[Message[Any]]) -> None:
    if told := [it for it in map(notification_for, events) if it]:
        tx.execute(
            """INSERT INTO notifications (id, workspace_id, kind, subject, book_id, time, data)
               SELECT id, workspace_id, kind, subject, book_id, time, data
               FROM json_populate_recordset(NULL::notifications, %(rows)s::json) ON CONFLICT DO NOTHING""",
            rows=records({"id": it.id, **asdict(it)} for it in told),
        )
