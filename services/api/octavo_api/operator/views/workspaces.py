"""The operator's pages about customers."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console.amounts import typed_micros
from octavo_api.console.browser import Operator
from octavo_api.members import api_keys
from octavo_api.members.schemas import NewKey
from octavo_api.operator import customers, workspaces
from octavo_api.operator.schemas import Credit, NewWorkspace, Suspension
from octavo_api.web.shapes import Window, identifier
from octavo_payments.money import dollars, usd

router = APIRouter()
_ROWS, _RECENT = 50, 20


@router.get("/operator/workspaces")
@requires(Permission.OPERATE)
async def workspaces_page(visit: Operator, cursor: str | None = None, search: str = "") -> Response:
    found = await workspaces.list_workspaces(
        visit.api, visit.actor, Window(cursor, _ROWS), search.replace("\0", "").strip()
    )
    return await visit.page("operator/workspaces", workspaces=found, search=search)


@router.post("/operator/workspaces")
@requires(Permission.OPERATE)
async def create_workspace(visit: Operator) -> Response:
    made = await workspaces.create_workspace(
        visit.api, visit.actor, NewWorkspace(name=visit.field("name")), visit.repeats
    )
    return await visit.page("new_key", name=made.name, key=made.api_key, back="/operator/workspaces")


@router.post("/operator/workspaces/{workspace_id}/keys")
@requires(Permission.OPERATE)
async def create_key(visit: Operator, workspace_id: str) -> Response:
    key = await api_keys.create_workspace_key(visit.api, visit.actor, workspace_id, NewKey(name="From the operator"))
    return await visit.page("new_key", name=key.name, key=key.api_key, back="/operator/workspaces")


@router.post("/operator/workspaces/{workspace_id}/credits")
@requires(Permission.OPERATE)
async def grant(visit: Operator, workspace_id: str, outcome: Response) -> Response:
    amount, known = typed_micros(visit.field("amount")), identifier(workspace_id, "workspace")
    credit = Credit.model_validate({"amount": dollars(amount), "reason": visit.field("reason")})
    if customer := (await visit.api.run(workspaces.by_id, [known])).get(known):
        question = f"Give {usd(amount)} to “{customer.workspace_name}”? Credit cannot be taken back."
        visit.ask(question, "/operator/workspaces")
    await workspaces.grant_credit(visit.api, visit.actor, known, credit, visit.repeats, outcome)
    return visit.go_after(outcome, "/operator/workspaces", f"{usd(amount)} is credited.")


@router.get("/operator/workspaces/{workspace_id}")
@requires(Permission.OPERATE)
async def workspace_page(
    visit: Operator, workspace_id: str, cursor: str | None = None, entries: str | None = None
) -> Response:
    api, actor = visit.api, visit.actor
    return await visit.page(
        "operator/workspace",
        it=await customers.get_workspace_file(api, actor, workspace_id),
        books=await customers.list_workspace_books(api, actor, workspace_id, Window(cursor, _RECENT)),
        entries=await customers.list_workspace_entries(api, actor, workspace_id, Window(entries, _RECENT)),
    )


@router.post("/operator/workspaces/{workspace_id}/suspension")
@requires(Permission.OPERATE)
async def suspend(visit: Operator, workspace_id: str) -> Response:
    it = await customers.suspend_workspace(
        visit.api, visit.actor, workspace_id, Suspension(reason=visit.field("reason"))
    )
    return visit.go(f"/operator/workspaces/{it.id}", "It is suspended, and its books are being paused.")


@router.post("/operator/workspaces/{workspace_id}/restore")
@requires(Permission.OPERATE)
async def restore(visit: Operator, workspace_id: str) -> Response:
    it = await customers.restore_workspace(visit.api, visit.actor, workspace_id)
    return visit.go(f"/operator/workspaces/{it.id}", "It is restored.")
