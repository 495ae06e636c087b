"""Tells the operator of each new finding."""

from octavo_database import Database
from octavo_notifier import inbox
from octavo_notifier.domain.notifications import Kind, Notification
from octavo_notifier.settings import NotifierSettings

_BATCH = 500


def tell_operator(database: Database, settings: NotifierSettings) -> bool:
    with database.transaction() as tx:
        # Those that closed again before they were told count too, or a short outage of ours would hide them.
        rows = tx.all(
            """SELECT * FROM reconciler.findings_view f WHERE (closed_at IS NULL OR first_seen > now() - interval '1h')
               AND NOT EXISTS (SELECT FROM notifications WHERE (subject, kind) = (f.id::text, 'finding') OFFSET 0)
               ORDER BY first_seen LIMIT %(limit)s""",
            limit=_BATCH,
        )
        if not rows:
            return False
        told = []
        for row in rows:
            facts = {name: getattr(row, name) for name in ("workspace_id", "subject", "summary", "remedy")}
            data = {"finding_id": row.id, "check": row.check_name, **facts}
            told.append(Notification(None, Kind.FINDING, row.id, None, row.first_seen, data))
        tx.execute(
            """WITH new AS (SELECT id, data ->> 'check' AS check_name FROM notifications WHERE id = ANY(%(new)s::uuid[])),
                    mailed AS (SELECT data ->> 'check' AS check_name, count(*) AS mails
                               FROM deliveries d JOIN notifications n ON n.id = notification_id
                               WHERE d.workspace_id IS NULL AND channel = 'email' AND d.created_at > now() - interval '1h'
                               GROUP BY 1)
               INSERT INTO deliveries (notification_id, channel)
               SELECT id, 'webhook' FROM new WHERE %(webhook)s
               UNION ALL
               SELECT id, 'email' FROM (SELECT id, coalesce(mails, 0) + row_number() OVER (PARTITION BY check_name) AS place
                                        FROM new LEFT JOIN mailed USING (check_name)) numbered
               WHERE %(mail)s AND place <= %(most)s""",
            new=inbox.store(tx, told, {}),
            webhook=settings.operator_webhook_url is not None,
            mail=settings.operator_email is not None,
            most=settings.finding_mails_per_hour,
        )
    return len(rows) == _BATCH
