"""Carries out the API's tasks: mailed links, tests and redeliveries. Each becomes a delivery with the task's ID."""

from octavo_database import Database
from octavo_notifier import inbox
from octavo_notifier.domain.notifications import Kind, Notification


def make_deliveries(database: Database) -> None:
    with database.transaction() as tx:
        requested = tx.all("""
            SELECT id, kind, created_at, data - 'link' - 'address' AS data FROM api.errands_view e
            WHERE service = 'notifier' AND NOT EXISTS (SELECT FROM deliveries d WHERE d.id = e.id) ORDER BY id""")
        for task in requested:
            target = {
                "notification_id": None,
                "workspace_id": None,
                "channel": "email",
                "endpoint_id": None,
            } | task.data
            if task.kind == "test":
                test = Notification(target["workspace_id"], Kind.TEST, task.id, None, task.created_at, {})
                inbox.store(tx, [test], {})
                target["notification_id"] = test.id
            tx.execute(
                """INSERT INTO deliveries (id, notification_id, workspace_id, channel, endpoint_id)
                   VALUES (%(id)s, %(notification_id)s, %(workspace_id)s, %(channel)s, %(endpoint_id)s)
                   ON CONFLICT DO NOTHING""",
                id=task.id,
                **target,
            )
            tx.notify("changes", task.id)
