"""A workspace's inbox."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from fastapi import APIRouter
from pydantic import Field

from octavo_api.auth import Workspace
from octavo_api.context import Context
from octavo_api.problems import not_found
from octavo_api.shapes import Body, Listing, Paging, Resource
from octavo_database import Row, Transaction

router = APIRouter(prefix="/v1/notifications", tags=["Notifications"])

Kind = Literal[
    "book_complete",
    "book_failed",
    "book_rejected",
    "book_cancelled",
    "batch_finished",
    "notes_ready",
    "needs_credit",
    "needs_capacity",
    "book_expiring",
    "top_up_confirmed",
    "top_up_in_review",
    "top_up_failed",
    "top_up_not_credited",
    "refund_succeeded",
    "refund_failed",
    "payment_reversed",
    "payment_restored",
]
_INBOX = """FROM notifier.notifications_view n LEFT JOIN read_marks r ON r.notification_id = n.id
            WHERE n.workspace_id = %(workspace)s AND n.kind <> 'test'"""


class Notification(Resource):
    id: str
    """The same in the inbox, in the mail's `Message-ID` and in a webhook's `webhook-id`."""
    kind: str = Field(examples=["book_complete"])
    book_id: str | None
    title: str | None
    """The book's, until it is deleted."""
    time: datetime
    read: bool
    data: dict[str, Any]
    """The figures of its kind."""


def _notification(row: Row) -> Notification:
    return Notification(**row._mapping)


@router.get("")
async def list_notifications(
    api: Context, workspace_id: Workspace, window: Paging, unread: bool = False
) -> Listing[Notification]:
    """Newest first. Every outcome has exactly one."""
    query = f"""SELECT n.*, r.notification_id IS NOT NULL AS read,
                       (SELECT coalesce(title, file_name) FROM pipeline.books_view b WHERE b.id = n.book_id) AS title
                {_INBOX} AND (NOT %(unread)s OR r.notification_id IS NULL)"""
    return await api.run(window.by_time, query, _notification, column="time", workspace=workspace_id, unread=unread)


class ReadMarks(Body):
    ids: list[UUID] | None = Field(None, max_length=1000)
    """Leave it out to mark them all."""


class Unread(Resource):
    unread: int


def count_unread(tx: Transaction, workspace_id: str) -> int:
    return int(tx.value(f"SELECT count(*) {_INBOX} AND r.notification_id IS NULL", workspace=workspace_id))


@router.post("/read")
async def mark_notifications_read(api: Context, workspace_id: Workspace, marks: ReadMarks | None = None) -> Unread:
    """Mark some as read, or all."""
    ids = None if marks is None or marks.ids is None else list(set(marks.ids))

    def mark(tx: Transaction) -> Unread:
        found = tx.value(
            f"""WITH own AS (SELECT n.id {_INBOX} AND (%(ids)s::uuid[] IS NULL OR n.id = ANY(%(ids)s::uuid[]))),
                     marked AS (INSERT INTO read_marks SELECT id FROM own ORDER BY id ON CONFLICT DO NOTHING)
                SELECT count(*) FROM own""",
            workspace=workspace_id,
            ids=ids,
        )
        if ids and found < len(ids):
            raise not_found("notification")
        return Unread(unread=count_unread(tx, workspace_id))

    return await api.run(mark)
