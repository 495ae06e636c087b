"""The operator makes workspaces, finds them and gives them credit."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import Query, Response

from octavo_api import commands
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.access.domain.roles import Grant
from octavo_api.members import api_keys
from octavo_api.operator.schemas import CreatedWorkspace, Credit, GrantedCredit, NewWorkspace, WorkspaceSummary
from octavo_api.wallet.service import read_wallet, show_wallet
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, Text, identifier
from octavo_database import Row, Transaction
from octavo_messaging.messages.wallet_commands import GrantCredit
from octavo_payments.money import micros

CUSTOMERS = """(SELECT w.id AS workspace_id, w.name AS workspace_name, coalesce(o.email, m.address) AS workspace_email
                FROM workspaces w LEFT JOIN LATERAL (SELECT min(email) AS email FROM owners WHERE workspace_id = w.id) o ON true
                LEFT JOIN mail_settings m ON m.workspace_id = w.id) customers"""
SUMMARIES = f"""SELECT w.*, workspace_email AS email, balance_micros, held_micros
                FROM {CUSTOMERS} JOIN workspaces w ON id = workspace_id LEFT JOIN billing.wallets_view USING (workspace_id)"""


def by_id(tx: Transaction, workspace_ids: Iterable[str | None]) -> dict[str, Row]:
    query = f"SELECT * FROM {CUSTOMERS} WHERE workspace_id = ANY(%(ids)s::uuid[])"
    return {row.workspace_id: row for row in tx.all(query, ids=list(workspace_ids))}


@requires(Permission.OPERATE)
async def create_workspace(
    api: Context, actor: OperatorCaller, workspace: NewWorkspace, repeats: Idempotency
) -> CreatedWorkspace:
    """With an empty wallet. Repeated under an `Idempotency-Key`, it gives the same workspace and another key."""

    def create(tx: Transaction, workspace_id: str) -> CreatedWorkspace:
        statement = "INSERT INTO workspaces (id, name) VALUES (%(id)s, %(name)s) ON CONFLICT DO NOTHING"
        tx.execute(statement, id=workspace_id, name=workspace.name)
        key = api_keys.issue(tx, workspace_id, "First key", Grant())
        return CreatedWorkspace(id=workspace_id, name=workspace.name, api_key=key.api_key)

    async with repeats.identify("operator", workspace) as request_id:
        return await api.run(create, request_id)


def summary(row: Row) -> WorkspaceSummary:
    return WorkspaceSummary(**row._mapping, wallet=show_wallet(row))


@requires(Permission.OPERATE)
async def list_workspaces(
    api: Context,
    actor: OperatorCaller,
    window: Paging,
    search: Annotated[Text, Query(description="Part of a name or of anybody's email address, or an ID.")] = "",
) -> Listing[WorkspaceSummary]:
    """Newest first."""
    query = f"""{SUMMARIES} WHERE id::text = %(search)s OR strpos(lower(concat_ws(' ', name, workspace_email,
                    (SELECT string_agg(email, ' ') FROM members WHERE workspace_id = w.id),
                    (SELECT address FROM mail_settings WHERE workspace_id = w.id),
                    (SELECT details ->> 'name' FROM billing_details WHERE workspace_id = w.id))), lower(%(search)s)) > 0"""
    return await api.run(window.by_time, query, summary, search=search)


@requires(Permission.OPERATE)
async def grant_credit(
    api: Context, actor: OperatorCaller, workspace_id: str, credit: Credit, repeats: Idempotency, response: Response
) -> GrantedCredit:
    """Give credit, which can be spent but not refunded. The same again within a minute is taken as a repeat."""
    key, command = identifier(workspace_id, "workspace"), GrantCredit(micros(credit.amount))
    if not await api.run(lambda tx: tx.value("SELECT true FROM workspaces WHERE id = %(id)s", id=key)):
        raise not_found("workspace")
    async with repeats.identify("operator", (command, credit.reason), derive=True) as command_id:
        if not await commands.ask(api, command, key, key, command_id, {"reason": credit.reason}):
            response.status_code = 202
    return GrantedCredit(**dict(await api.run(read_wallet, key)), id=command_id, amount=command.amount_micros)
