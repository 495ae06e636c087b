"""Clearing away the uploads that could not be read."""

from fastapi import APIRouter

from octavo_api import commands
from octavo_api.auth import Workspace
from octavo_api.context import Context
from octavo_api.shapes import Resource
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.book_commands import DeleteBook

router = APIRouter(prefix="/v1/rejected-books", tags=["Books"])
_REJECTED = """SELECT id FROM uploads u JOIN pipeline.books_view b USING (id)
               WHERE u.workspace_id = %(workspace)s AND b.state = 'rejected'"""


class Deleted(Resource):
    deleted: int


def count_rejected(tx: Transaction, workspace_id: str) -> int:
    return int(tx.value(f"SELECT count(*) FROM ({_REJECTED}) rejected", workspace=workspace_id))


@router.delete("")
async def delete_rejected_books(api: Context, workspace_id: Workspace) -> Deleted:
    """Delete every book that is `rejected`. None of them was charged, or has a translation."""

    def delete(tx: Transaction) -> Deleted:
        ids = tx.values(f"DELETE FROM uploads WHERE id IN ({_REJECTED}) RETURNING id", workspace=workspace_id)
        for book_id in ids:
            commands.send(tx, DeleteBook(), book_id, workspace_id, derived_id(book_id, "delete"))
        return Deleted(deleted=len(ids))

    return await api.run(delete)
