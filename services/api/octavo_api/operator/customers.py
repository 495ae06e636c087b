"""One customer as the operator sees them: their people, books and money, but no text of a book."""

from octavo_api import commands
from octavo_api.access import activity, keys
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.books import service as books
from octavo_api.books.schemas import Book
from octavo_api.invoices.service import read_details
from octavo_api.operator.schemas import Suspension, WorkspaceFile
from octavo_api.operator.workspaces import SUMMARIES, summary
from octavo_api.shop.free_work import read_limits
from octavo_api.wallet import auto_top_ups, statement
from octavo_api.wallet.schemas import StatementEntry
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import new_id
from octavo_messaging.messages.book_commands import PauseBook


def _find(tx: Transaction, workspace_id: str) -> Row:
    if not (row := tx.first(f"{SUMMARIES} WHERE id = %(id)s", id=identifier(workspace_id, "workspace"))):
        raise not_found("workspace")
    return row


def _file(tx: Transaction, api: Api, workspace_id: str) -> WorkspaceFile:
    row = _find(tx, workspace_id)
    return WorkspaceFile(
        **dict(summary(row)),
        people=list(tx.values("SELECT email FROM members WHERE workspace_id = %(id)s ORDER BY created_at", id=row.id)),
        billing_details=read_details(tx, row.id),
        limits=read_limits(tx, api, row.id),
        auto_top_up=auto_top_ups.read(tx, row.id),
    )


@requires(Permission.OPERATE)
async def get_workspace_file(api: Context, actor: OperatorCaller, workspace_id: str) -> WorkspaceFile:
    """With its people, billing details and limits."""
    return await api.run(_file, api, workspace_id)


@requires(Permission.OPERATE)
async def list_workspace_books(api: Context, actor: OperatorCaller, workspace_id: str, window: Paging) -> Listing[Book]:
    """Newest first."""
    owner = actor.acting_for((await api.run(_find, workspace_id)).id)
    return await api.run(books.newest_first, owner, window, api.default_tier)


@requires(Permission.OPERATE)
async def list_workspace_entries(
    api: Context, actor: OperatorCaller, workspace_id: str, window: Paging
) -> Listing[StatementEntry]:
    """Its statement, newest first."""
    return await api.run(statement.read, (await api.run(_find, workspace_id)).id, window)


def _suspend(tx: Transaction, api: Api, workspace_id: str, reason: str | None) -> WorkspaceFile:
    own = _find(tx, workspace_id).id
    if tx.execute(
        """UPDATE workspaces SET suspension = %(reason)s
           WHERE id = %(id)s AND erased_at IS NULL AND suspension IS DISTINCT FROM %(reason)s""",
        id=own,
        reason=reason,
    ):
        activity.record(tx, own, "workspace_suspended" if reason else "workspace_restored", reason)
        keys.announce_change(tx, own)
    if reason:
        running = """SELECT id FROM uploads u JOIN pipeline.books_view USING (id)
                     WHERE u.workspace_id = %(id)s AND job_id IS NOT NULL"""
        for book_id in tx.values(running, id=own):
            commands.send(tx, PauseBook(), book_id, own, new_id())
    return _file(tx, api, own)


@requires(Permission.OPERATE)
async def suspend_workspace(api: Context, actor: OperatorCaller, workspace_id: str, why: Suspension) -> WorkspaceFile:
    """Pause its books, and refuse every change. Its people can still read, download and export."""
    return await api.run(_suspend, api, workspace_id, why.reason)


@requires(Permission.OPERATE)
async def restore_workspace(api: Context, actor: OperatorCaller, workspace_id: str) -> WorkspaceFile:
    """End a suspension. Its people start their books again themselves."""
    return await api.run(_suspend, api, workspace_id, None)
