"""A workspace's inbox."""

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.notifications.schemas import Notification, ReadMarks, Unread
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging
from octavo_database import Row, Transaction

_INBOX = """FROM notifier.notifications_view n LEFT JOIN read_marks r ON r.notification_id = n.id
            WHERE n.workspace_id = %(workspace)s AND n.kind <> 'test'"""


def _notification(row: Row) -> Notification:
    return Notification(**row._mapping)


@requires(Permission.ADD_BOOKS)
async def list_notifications(
    api: Context, actor: Caller, window: Paging, unread: bool = False
) -> Listing[Notification]:
    """Newest first. Every outcome has exactly one."""
    query = f"""SELECT n.*, r.notification_id IS NOT NULL AS read,
                       (SELECT coalesce(title, file_name) FROM pipeline.books_view b WHERE b.id = n.book_id) AS title
                {_INBOX} AND (NOT %(unread)s OR r.notification_id IS NULL)"""
    return await api.run(
        window.by_time, query, _notification, column="time", workspace=actor.workspace_id, unread=unread
    )


def count_unread(tx: Transaction, workspace_id: str, among_newest: int | None = None) -> int:
    query = f"""SELECT count(*) FROM (SELECT r.notification_id {_INBOX} ORDER BY n.time DESC LIMIT %(most)s) newest
                WHERE notification_id IS NULL"""
    return int(tx.value(query, workspace=workspace_id, most=among_newest))


@requires(Permission.ADD_BOOKS)
async def mark_notifications_read(api: Context, actor: Caller, marks: ReadMarks | None = None) -> Unread:
    """Mark some as read, or all."""
    ids = None if marks is None or marks.ids is None else list(set(marks.ids))

    def mark(tx: Transaction) -> Unread:
        found = tx.value(
            f"""WITH own AS (SELECT n.id {_INBOX} AND (%(ids)s::uuid[] IS NULL OR n.id = ANY(%(ids)s::uuid[]))),
                     marked AS (INSERT INTO read_marks SELECT id FROM own ORDER BY id ON CONFLICT DO NOTHING)
                SELECT count(*) FROM own""",
            workspace=actor.workspace_id,
            ids=ids,
        )
        if ids and found < len(ids):
            raise not_found("notification")
        return Unread(unread=count_unread(tx, actor.workspace_id))

    return await api.run(mark)
