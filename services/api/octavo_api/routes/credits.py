"""A wallet's balance, and the operator's workspaces and credits."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from octavo_api import commands, keys
from octavo_api.auth import OPERATOR, Workspace
from octavo_api.context import Context
from octavo_api.idempotency import Idempotency
from octavo_api.problems import not_found
from octavo_api.shapes import TIME_AND_ID, Body, Listing, Money, Paging, Resource, Text, identifier
from octavo_database import Row, Transaction
from octavo_messaging.messages.wallet_commands import GrantCredit
from octavo_payments.money import micros

router = APIRouter(prefix="/v1")


class Wallet(Resource):
    balance: Money
    held: Money
    """Reserved for open jobs."""
    available: Money


def _wallet(row: Row) -> Wallet:
    balance, held = (row.balance_micros or 0, row.held_micros or 0) if row else (0, 0)
    return Wallet(balance=balance, held=held, available=balance - held)


def read_wallet(tx: Transaction, workspace_id: str) -> Wallet:
    return _wallet(tx.first("SELECT * FROM billing.wallets_view WHERE workspace_id = %(id)s", id=workspace_id))


@router.get("/wallet", tags=["Wallet"])
async def get_wallet(api: Context, workspace_id: Workspace) -> Wallet:
    """What the workspace has, and how much of it is reserved."""
    return await api.run(read_wallet, workspace_id)


class NewWorkspace(Body):
    name: Text = Field(min_length=1, max_length=200, examples=["Harbour Press"])


class CreatedWorkspace(Resource):
    id: str
    name: str
    api_key: str
    """Shown only here."""


@router.post("/admin/workspaces", status_code=201, dependencies=[OPERATOR], tags=["Operator"])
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
    created_at: datetime
    wallet: Wallet


@router.get("/admin/workspaces", dependencies=[OPERATOR], tags=["Operator"])
async def list_workspaces(
    api: Context, window: Paging, search: Annotated[Text, Query(description="Part of a name, or an ID.")] = ""
) -> Listing[WorkspaceSummary]:
    """Newest first."""
    time, last = window.after(TIME_AND_ID, (None, None))
    query = """SELECT w.*, balance_micros, held_micros FROM workspaces w LEFT JOIN billing.wallets_view ON workspace_id = id
               WHERE (%(time)s::timestamptz IS NULL OR (created_at, id) < (%(time)s, %(last)s::uuid))
                 AND (strpos(lower(name), lower(%(search)s)) > 0 OR id::text = %(search)s)
               ORDER BY created_at DESC, id DESC LIMIT %(limit)s"""
    rows = await api.run(lambda tx: tx.all(query, time=time, last=last, search=search, limit=window.limit + 1))
    return window.listing(
        rows,
        lambda row: WorkspaceSummary(id=row.id, name=row.name, created_at=row.created_at, wallet=_wallet(row)),
        lambda row: (row.created_at, row.id),
    )


class Credit(Body):
    amount: Annotated[Decimal, Field(gt=0, le=1_000_000_000, decimal_places=6, examples=["25.00"])]
    reason: Text = Field(min_length=1, max_length=500, examples=["Welcome credit"])


class GrantedCredit(Wallet):
    id: str
    amount: Money


@router.post(
    "/admin/workspaces/{workspace_id}/credits",
    status_code=201,
    dependencies=[OPERATOR],
    tags=["Operator"],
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
