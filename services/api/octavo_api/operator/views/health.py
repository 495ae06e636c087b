"""The operator's pages: how the service is doing, and what needs a person."""

from datetime import timedelta
from typing import Literal

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console.browser import Operator
from octavo_api.operator import dead_letters, findings, payments, workspaces
from octavo_api.operator.analytics import get_analytics
from octavo_api.operator.engines import list_engines
from octavo_api.operator.schemas import Remark, Ruling
from octavo_api.web.shapes import Window
from octavo_payments.money import usd

router = APIRouter()
_ROWS, _RECENT = 50, 5


@router.get("/operator")
@requires(Permission.OPERATE)
async def overview(visit: Operator, cursor: str | None = None) -> Response:
    figures = await get_analytics(visit.api, visit.actor, Window(), ["day"])
    days = [figures.since + timedelta(days=n) for n in range((figures.until - figures.since).days + 1)]
    found = {item.day: item for item in figures.items}
    series = {
        name: {day: getattr(found[day], name) if day in found else 0 for day in days} for name in ("pages", "revenue")
    }
    open_findings = await findings.list_findings(visit.api, visit.actor, Window(cursor, _ROWS))
    return await visit.page(
        "operator/overview",
        figures=figures,
        series=series,
        findings=open_findings,
        customers=await visit.api.run(workspaces.by_id, [it.workspace_id for it in open_findings.items]),
        refunds=await payments.list_all_refunds(visit.api, visit.actor, Window(limit=_RECENT), figures.since),
    )


@router.get("/operator/refunds")
@requires(Permission.OPERATE)
async def refunds_page(visit: Operator, cursor: str | None = None) -> Response:
    return await visit.page(
        "operator/refunds", refunds=await payments.list_all_refunds(visit.api, visit.actor, Window(cursor, _ROWS))
    )


@router.post("/operator/findings/{finding_id}")
@requires(Permission.OPERATE)
async def settle_finding(visit: Operator, finding_id: str, outcome: Response) -> Response:
    settle = findings.resolve_finding if visit.field("resolve") else findings.acknowledge_finding
    finding = await settle(visit.api, visit.actor, finding_id, outcome, Remark(note=visit.field("note") or None))
    return visit.go_after(outcome, "/operator", f"The finding is {finding.state}.")


@router.get("/operator/reviews")
@requires(Permission.OPERATE)
async def reviews_page(visit: Operator, cursor: str | None = None) -> Response:
    queue = await payments.list_top_ups_by_state(visit.api, visit.actor, Window(cursor, _ROWS))
    return await visit.page("operator/reviews", queue=queue)


@router.get("/operator/reviews/{top_up_id}")
@requires(Permission.OPERATE)
async def review(visit: Operator, top_up_id: str) -> Response:
    return await visit.page("operator/review", top_up=await payments.get_top_up_file(visit.api, visit.actor, top_up_id))


@router.post("/operator/reviews/{top_up_id}/poll")
@requires(Permission.OPERATE)
async def ask_provider(visit: Operator, top_up_id: str, outcome: Response) -> Response:
    top_up = await payments.poll_top_up(visit.api, visit.actor, top_up_id, outcome)
    return visit.go_after(outcome, f"/operator/reviews/{top_up.id}", "The provider was asked.")


@router.post("/operator/reviews/{top_up_id}/rule/{verdict}")
@requires(Permission.OPERATE)
async def rule(visit: Operator, top_up_id: str, verdict: Literal["confirm", "expire"], outcome: Response) -> Response:
    ruling = Ruling(reason=visit.field("reason"), operator=visit.field("operator"))
    top_up = await payments.get_top_up_file(visit.api, visit.actor, top_up_id)
    if top_up.state == "needs_review":  # otherwise no ruling moves money
        amount, customer = usd(top_up.amount), f"“{top_up.workspace_name}”"
        questions = {
            "confirm": f"Credit {amount} to {customer}? Credit cannot be taken back.",
            "expire": f"Close this top-up of {amount} with no credit? {customer} will be told so.",
        }
        visit.ask(questions[verdict], f"/operator/reviews/{top_up.id}")
    decide = payments.confirm_top_up if verdict == "confirm" else payments.expire_top_up
    top_up = await decide(visit.api, visit.actor, top_up_id, ruling, visit.repeats, outcome)
    return visit.go_after(outcome, f"/operator/reviews/{top_up.id}", "The review is closed.")


@router.get("/operator/checks")
@requires(Permission.OPERATE)
async def checks(visit: Operator) -> Response:
    return await visit.page("operator/checks", checks=(await findings.list_checks(visit.api, visit.actor)).items)


@router.post("/operator/checks")
@requires(Permission.OPERATE)
async def run_checks(visit: Operator, outcome: Response) -> Response:
    run = await findings.reconcile(visit.api, visit.actor, outcome)
    return visit.go("/operator/checks", "Every check has run." if run.state == "done" else "The checks are running.")


@router.get("/operator/dead-letters")
@requires(Permission.OPERATE)
async def letters(visit: Operator, cursor: str | None = None) -> Response:
    found = await dead_letters.list_dead_letters(visit.api, visit.actor, Window(cursor, _ROWS))
    return await visit.page("operator/dead_letters", letters=found)


@router.post("/operator/dead-letters/{letter_id}/replay")
@requires(Permission.OPERATE)
async def replay(visit: Operator, letter_id: str) -> Response:
    await dead_letters.replay_dead_letter(visit.api, visit.actor, letter_id)
    return visit.go("/operator/dead-letters", "It was sent again. If it fails again, it comes back here.")


@router.post("/operator/dead-letters/{letter_id}/discard")
@requires(Permission.OPERATE)
async def discard(visit: Operator, letter_id: str) -> Response:
    await dead_letters.discard_dead_letter(visit.api, visit.actor, letter_id)
    return visit.go("/operator/dead-letters", "It is discarded.")


@router.get("/operator/engines")
@requires(Permission.OPERATE)
async def engines_page(visit: Operator) -> Response:
    return await visit.page("operator/engines", engines=(await list_engines(visit.api, visit.actor)).items)
