"""Queues the mail for new notifications, within each workspace's limit."""

from datetime import timedelta
from itertools import groupby

from octavo_database import Row, Transaction
from octavo_messaging.envelope import new_id
from octavo_notifier.domain.folding import Mail, goes_alone
from octavo_notifier.settings import NotifierSettings


def add(tx: Transaction, settings: NotifierSettings, notification_ids: list[str]) -> None:
    wanted = tx.all(
        """SELECT n.id, workspace_id, kind, book_id FROM notifications n JOIN api.mail_settings_view USING (workspace_id)
           WHERE n.id = ANY(%(ids)s::uuid[]) AND (kinds IS NULL OR kind = ANY(kinds)) ORDER BY workspace_id, time, n.id""",
        ids=notification_ids,
    )
    for workspace_id, notifications in groupby(wanted, lambda it: it.workspace_id):
        tx.upsert("deliveries", "id", _deliveries(tx, settings, workspace_id, list(notifications)))


def _deliveries(
    tx: Transaction, settings: NotifierSettings, workspace_id: str, notifications: list[Row]
) -> list[dict[str, object]]:
    # A workspace's books are on many partitions, so several replicas may be counting its mail.
    tx.execute("SELECT pg_advisory_xact_lock(hashtext(%(name)s))", name=f"mail of {workspace_id}")
    sent = tx.all(
        """SELECT kind, book_id, now() - d.created_at FROM deliveries d JOIN notifications n ON n.id = notification_id
           WHERE d.workspace_id = %(id)s AND d.created_at > now() - interval '1h' AND channel = 'email'
             AND summary_id IS NULL""",
        id=workspace_id,
    )
    summary_id = tx.value(
        """SELECT id FROM deliveries WHERE workspace_id = %(id)s AND created_at > now() - interval '1h'
           AND summary_id = id AND lease_id IS NULL AND attempts = '[]' FOR UPDATE""",
        id=workspace_id,
    )
    last_hour, wait = [Mail(*row) for row in sent], timedelta(minutes=settings.mail_summary_minutes)
    deliveries = []
    for it in notifications:
        mail, delivery_id = Mail(it.kind, it.book_id), new_id()
        row = {"id": delivery_id, "notification_id": it.id, "workspace_id": workspace_id, "channel": "email"}
        if goes_alone(mail, last_hour, per_hour=settings.mails_per_hour, repeat_within=wait):
            last_hour.append(mail)
            deliveries.append(row | {"summary_id": None, "due_at": tx.now})
        else:
            due_at = None if summary_id else tx.now + wait
            summary_id = summary_id or delivery_id
            deliveries.append(row | {"summary_id": summary_id, "due_at": due_at})
    return deliveries
