"""The operator's pages: how the service is doing, and what needs a person."""

from datetime import timedelta
from typing import Literal

from fastapi import APIRouter, Response

from octavo_api import customers
from octavo_api.console.amounts import typed_micros
from octavo_api.console.visits import Operator
from octavo_api.domain.chart import ceiling
from octavo_api.routes import admin_payments, dead_letters, findings, keys, refunds, workspaces
from octavo_api.routes.analytics import get_analytics
from octavo_api.shapes import Window, identifier
from octavo_payments.money import dollars, usd

router = APIRouter(prefix="/operator")
_ROWS, _RECENT = 50, 5


@router.get("")
async def overview(visit: Operator, cursor: str | None = None) -> Response:
    figures = await get_analytics(visit.api, Window(), ["day"])
    days = [figures.since + timedelta(days=n) for n in range((figures.until - figures.since).days + 1)]
    found = {item.day: item for item in figures.items}
    series = {
        name: {day: getattr(found[day], name) if day in found else 0 for day in days} for name in ("pages", "revenue")
    }
    open_findings = await findings.list_findings(visit.api, Window(cursor, _ROWS))
    return await visit.page(
        "operator/overview",
        figures=figures,
        charts=[(name, values, ceiling(max(values.values()))) for name, values in series.items()],
        findings=open_findings,
        customers=await visit.api.run(customers.by_id, [it.workspace_id for it in open_findings.items]),
        refunds=await refunds.list_all_refunds(visit.api, Window(limit=_RECENT), figures.since),
    )


@router.get("/refunds")
async def refunds_page(visit: Operator, cursor: str | None = None) -> Response:
    return await visit.page(
        "operator/refunds", refunds=await refunds.list_all_refunds(visit.api, Window(cursor, _ROWS))
    )


@router.post("/findings/{finding_id}")
async def settle_finding(visit: Operator, finding_id: str, outcome: Response) -> Response:
    settle = findings.resolve_finding if visit.field("resolve") else findings.acknowledge_finding
    finding = await settle(visit.api, finding_id, outcome, findings.Remark(note=visit.field("note") or None))
    return visit.go_after(outcome, "/operator", f"The finding is {finding.state}.")


@router.get("/reviews")
async def reviews(visit: Operator, cursor: str | None = None) -> Response:
    queue = await admin_payments.list_top_ups_by_state(visit.api, Window(cursor, _ROWS))
    return await visit.page("operator/reviews", queue=queue)


@router.get("/reviews/{top_up_id}")
async def review(visit: Operator, top_up_id: str) -> Response:
    return await visit.page("operator/review", top_up=await admin_payments.get_top_up_file(visit.api, top_up_id))


@router.post("/reviews/{top_up_id}/poll")
async def ask_provider(visit: Operator, top_up_id: str, outcome: Response) -> Response:
    top_up = await admin_payments.poll_top_up(visit.api, top_up_id, outcome)
    return visit.go_after(outcome, f"/operator/reviews/{top_up.id}", "The provider was asked.")


@router.post("/reviews/{top_up_id}/rule/{verdict}")
async def rule(visit: Operator, top_up_id: str, verdict: Literal["confirm", "expire"], outcome: Response) -> Response:
    ruling = admin_payments.Ruling(reason=visit.field("reason"), operator=visit.field("operator"))
    top_up = await admin_payments.get_top_up_file(visit.api, top_up_id)
    if top_up.state == "needs_review":  # otherwise no ruling moves money
        amount, customer = usd(top_up.amount), f"“{top_up.workspace_name}”"
        questions = {
            "confirm": f"Credit {amount} to {customer}? Credit cannot be taken back.",
            "expire": f"Close this top-up of {amount} with no credit? {customer} will be told so.",
        }
        visit.ask(questions[verdict], f"/operator/reviews/{top_up.id}")
    decide = admin_payments.confirm_top_up if verdict == "confirm" else admin_payments.expire_top_up
    top_up = await decide(visit.api, top_up_id, ruling, visit.repeats, outcome)
    return visit.go_after(outcome, f"/operator/reviews/{top_up.id}", "The review is closed.")


@router.get("/checks")
async def checks(visit: Operator) -> Response:
    return await visit.page("operator/checks", checks=(await findings.list_checks(visit.api)).items)


@router.post("/checks")
async def run_checks(visit: Operator, outcome: Response) -> Response:
    run = await findings.reconcile(visit.api, outcome)
    return visit.go("/operator/checks", "Every check has run." if run.state == "done" else "The checks are running.")


@router.get("/dead-letters")
async def letters(visit: Operator, cursor: str | None = None) -> Response:
    found = await dead_letters.list_dead_letters(visit.api, Window(cursor, _ROWS))
    return await visit.page("operator/dead_letters", letters=found)


@router.post("/dead-letters/{letter_id}/replay")
async def replay(visit: Operator, letter_id: str) -> Response:
    await dead_letters.replay_dead_letter(visit.api, letter_id)
    return visit.go("/operator/dead-letters", "It was sent again. If it fails again, it comes back here.")


@router.post("/dead-letters/{letter_id}/discard")
async def discard(visit: Operator, letter_id: str) -> Response:
    await dead_letters.discard_dead_letter(visit.api, letter_id)
    return visit.go("/operator/dead-letters", "It is discarded.")


@router.get("/workspaces")
async def workspaces_page(visit: Operator, cursor: str | None = None, search: str = "") -> Response:
    found = await workspaces.list_workspaces(visit.api, Window(cursor, _ROWS), search.replace("\0", "").strip())
    return await visit.page("operator/workspaces", workspaces=found, search=search)


@router.post("/workspaces")
async def create_workspace(visit: Operator) -> Response:
    made = await workspaces.create_workspace(
        visit.api, workspaces.NewWorkspace(name=visit.field("name")), visit.repeats
    )
    return await visit.page("new_key", name=made.name, key=made.api_key, back="/operator/workspaces")


@router.post("/workspaces/{workspace_id}/keys")
async def create_key(visit: Operator, workspace_id: str) -> Response:
    key = await keys.create_workspace_key(visit.api, workspace_id, keys.NewKey(name="From the operator"))
    return await visit.page("new_key", name=key.name, key=key.api_key, back="/operator/workspaces")


@router.post("/workspaces/{workspace_id}/credits")
async def grant(visit: Operator, workspace_id: str, outcome: Response) -> Response:
    amount, known = typed_micros(visit.field("amount")), identifier(workspace_id, "workspace")
    credit = workspaces.Credit.model_validate({"amount": dollars(amount), "reason": visit.field("reason")})
    if customer := (await visit.api.run(customers.by_id, [known])).get(known):
        question = f"Give {usd(amount)} to “{customer.workspace_name}”? Credit cannot be taken back."
        visit.ask(question, "/operator/workspaces")
    await workspaces.grant_credit(visit.api, known, credit, visit.repeats, outcome)
    return visit.go_after(outcome, "/operator/workspaces", f"{usd(amount)} is credited.")
