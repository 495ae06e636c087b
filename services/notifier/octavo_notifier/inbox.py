"""Stores each notification once, and in the same transaction a delivery for everyone who wants it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from prometheus_client import Counter

from octavo_database import Transaction, records
from octavo_messaging.envelope import Message
from octavo_notifier import mail_queue
from octavo_notifier.domain.notifications import Notification, notification_for
from octavo_notifier.settings import NotifierSettings

NOTIFICATIONS = Counter("octavo_notifications", "Notifications made", ["kind"])


def follow(settings: NotifierSettings, tx: Transaction, events: list[Message[Any]]) -> None:
    told = [(it, event.trace) for event in events if (it := notification_for(event))]
    if told and (new := store(tx, [it for it, _ in told], {it.id: trace for it, trace in told})):
        tx.execute(
            """INSERT INTO deliveries (notification_id, workspace_id, channel, endpoint_id)
               SELECT n.id, workspace_id, 'webhook', e.id
               FROM notifications n JOIN api.webhook_endpoints_view e USING (workspace_id)
               WHERE n.id = ANY(%(new)s::uuid[]) AND (kinds IS NULL OR kind = ANY(kinds))""",
            new=new,
        )
        if settings.smtp_url:
            mail_queue.add(tx, settings, new)


def store(tx: Transaction, told: Sequence[Notification], traces: Mapping[str, str | None]) -> list[str]:
    """Returns the IDs of those that are new."""
    new = tx.all(
        """INSERT INTO notifications (id, workspace_id, kind, subject, book_id, time, data, trace)
           SELECT id, workspace_id, kind, subject, book_id, time, data, trace
           FROM json_populate_recordset(NULL::notifications, %(rows)s::json) ORDER BY id
           ON CONFLICT DO NOTHING RETURNING id, kind""",
        rows=records({"id": it.id, "trace": traces.get(it.id), **asdict(it)} for it in told),
    )
    for row in new:
        NOTIFICATIONS.labels(row.kind).inc()
    return [row.id for row in new]
