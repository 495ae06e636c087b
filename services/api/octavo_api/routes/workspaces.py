"""The operator makes workspaces, finds them and gives them credit."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from octavo_api import commands, keys
from octavo_api.auth import OPERATOR
from octavo_api.context import Context
from octavo_api.customers import CUSTOMERS
from octavo_api.idempotency import Idempotency
from octavo_api.problems import not_found
from octavo_api.routes.wallet import Wallet, read_wallet, show_wallet
from octavo_api.shapes import Body, Listing, Money, Paging, Resource, Text, identifier
from octavo_database import Row, Transaction
from octavo_messaging.messages.wallet_commands import GrantCredit
from octavo_payments.money import micros

router = APIRouter(prefix="/v1/admin/workspaces", tags=["Operator"], dependencies=[OPERATOR])


class NewWorkspace(Body):
    name: Text = Field(min_length=1, max_length=200, examples=["Harbour Press"])


class CreatedWorkspace(Resource):
    id: str
    name: str
    api_key: str
    """Shown only here."""


@router.post("", status_code=201)
async def create_workspace(api: Context, workspace: NewWorkspace, repeats: Idempotency) -> CreatedWorkspace:
    """With an empty wallet. Repeated under an `Idempotency-Key`, it gives the same workspace and another key."""

    def create(tx: Transaction, workspace_id: str) -> CreatedWorkspace:
        statement = "INSERT INTO workspaces (id, name) VALUES (%(id)s, %(name)s) ON CONFLICT DO NOTHING"
        tx.execute(statement, id=workspace_id, name=workspace.name)
        key = keys.issue(tx, workspace_id, "First key")
        return CreatedWorkspace(id=workspace_id, name=workspace.name, api_key=key.api_key)

    async with repeats.identify("operator", workspace) as request_id:
        return await api.run(create, request_id)


class WorkspaceSummary(Resource):
    id: str
    name: str
    email: str | None
    """The address that signs in, or else the one that gets its mail."""
    created_at: datetime
    wallet: Wallet


def _summary(row: Row) -> WorkspaceSummary:
    return WorkspaceSummary(**row._mapping, wallet=show_wallet(row))


@router.get("")
async def list_workspaces(
    api: Context,
    window: Paging,
    search: Annotated[Text, Query(description="Part of a name or email address, or an ID.")] = "",
) -> Listing[WorkspaceSummary]:
    """Newest first."""
    query = f"""SELECT w.*, workspace_email AS email, balance_micros, held_micros
                FROM {CUSTOMERS} JOIN workspaces w ON id = workspace_id LEFT JOIN billing.wallets_view USING (workspace_id)
                WHERE strpos(lower(concat_ws(' ', name, workspace_email)), lower(%(search)s)) > 0 OR id::text = %(search)s"""
    return await api.run(window.by_time, query, _summary, search=search)


class Credit(Body):
    amount: Annotated[Decimal, Field(gt=0, le=1_000_000_000, decimal_places=6, examples=["25.00"])]
    reason: Text = Field(min_length=1, max_length=500, examples=["Welcome credit"])


class GrantedCredit(Wallet):
    id: str
    amount: Money


@router.post(
    "/{workspace_id}/credits",
    status_code=201,
    responses={202: {"model": GrantedCredit, "description": "Accepted, and not yet in the balance."}},
)
async def grant_credit(
    api: Context, workspace_id: str, credit: Credit, repeats: Idempotency, response: Response
) -> GrantedCredit:
    """Give credit, which can be spent but not refunded. The same again within a minute is taken as a repeat."""
    key, command = identifier(workspace_id, "workspace"), GrantCredit(micros(credit.amount))
    if not await api.run(lambda tx: tx.value("SELECT true FROM workspaces WHERE id = %(id)s", id=key)):
        raise not_found("workspace")
    async with repeats.identify("operator", (command, credit.reason), derive=True) as command_id:
        if not await commands.ask(api, command, key, key, command_id, {"reason": credit.reason}):
            response.status_code = 202
    return GrantedCredit(**dict(await api.run(read_wallet, key)), id=command_id, amount=command.amount_micros)
