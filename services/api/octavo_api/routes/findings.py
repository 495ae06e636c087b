"""What the reconciler has found, and the operator's requests to it."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Response
from pydantic import Field

from octavo_api import errands
from octavo_api.auth import OPERATOR
from octavo_api.context import Api, Context
from octavo_api.problems import Problem, not_found
from octavo_api.shapes import Body, Listing, Paging, Resource, Text, identifier
from octavo_database import Row, Transaction

router = APIRouter(prefix="/v1/admin", tags=["Operator"], dependencies=[OPERATOR])


class Finding(Resource):
    id: str
    check: str
    kind: Literal["standing", "event"]
    """A standing finding clears when its condition does. An event finding stays until it is resolved."""
    workspace_id: str | None
    """Null for the system's own."""
    subject: str
    """The ID of the book, job, wallet, top-up or adjustment, or the name of a part of the system."""
    summary: str
    remedy: str
    state: Literal["open", "acknowledged", "cleared", "resolved"]
    first_seen: datetime
    last_seen: datetime
    count: int
    """How many runs have seen it."""
    closed_at: datetime | None
    note: str | None


def _finding(row: Row) -> Finding:
    return Finding(check=row.check_name, **row._mapping)


def _find(tx: Transaction, finding_id: str) -> Finding:
    if row := tx.first(
        "SELECT * FROM reconciler.findings_view WHERE id = %(id)s", id=identifier(finding_id, "finding")
    ):
        return _finding(row)
    raise not_found("finding")


@router.get("/findings")
async def list_findings(
    api: Context,
    window: Paging,
    state: Literal["open", "closed", "all"] = "open",
    workspace_id: UUID | None = None,
    check: Annotated[str | None, Query(pattern=r"^[a-z_]+$")] = None,
) -> Listing[Finding]:
    """Newest first. An acknowledged finding is still open."""
    in_state = {"open": "closed_at IS NULL", "closed": "closed_at IS NOT NULL", "all": "true"}[state]
    query = f"""SELECT * FROM reconciler.findings_view WHERE {in_state}
                  AND (%(workspace)s::uuid IS NULL OR workspace_id = %(workspace)s)
                  AND (%(check)s::text IS NULL OR check_name = %(check)s)"""
    return await api.run(window.by_time, query, _finding, column="first_seen", workspace=workspace_id, check=check)


@router.get("/findings/{finding_id}")
async def get_finding(api: Context, finding_id: str) -> Finding:
    """One finding, open or closed."""
    return await api.run(_find, finding_id)


class Remark(Body):
    note: Text | None = Field(None, max_length=2000, examples=["Refunded in the dashboard."])


def _accepted(model: type[Resource]) -> dict[int | str, dict[str, Any]]:
    return {202: {"model": model, "description": "The reconciler has not finished yet."}}


async def _result(api: Api, errand_id: str, seconds: float, response: Response) -> dict[str, Any] | None:
    query = "SELECT result FROM reconciler.results_view WHERE id = %(id)s"
    result: dict[str, Any] | None = await api.changes.until(
        errand_id, lambda: api.run(lambda tx: tx.value(query, id=errand_id)), seconds
    )
    if result is None:
        response.status_code = 202
    return result


async def _settle(api: Api, kind: str, finding_id: str, remark: Remark | None, response: Response) -> Finding:
    finding = await api.run(_find, finding_id)
    if finding.closed_at:
        if kind == "resolve":
            return finding
        raise Problem(409, "finding_closed", f"This finding is already {finding.state}, so it needs nothing more.")
    errand_id = await api.run(errands.leave, "reconciler", kind, {"id": finding.id, "note": remark and remark.note})
    await _result(api, errand_id, api.settings.outcome_seconds, response)
    return await api.run(_find, finding_id)


@router.post("/findings/{finding_id}/acknowledge", responses=_accepted(Finding))
async def acknowledge_finding(
    api: Context, finding_id: str, response: Response, remark: Remark | None = None
) -> Finding:
    """Say that somebody knows of it. It stays open, and no longer counts towards the alert."""
    return await _settle(api, "acknowledge", finding_id, remark, response)


@router.post("/findings/{finding_id}/resolve", responses=_accepted(Finding))
async def resolve_finding(api: Context, finding_id: str, response: Response, remark: Remark | None = None) -> Finding:
    """Close it. If a standing finding's condition still holds, the next run opens a new one."""
    return await _settle(api, "resolve", finding_id, remark, response)


class Check(Resource):
    name: str
    description: str
    owner: str
    """A duty of another service than the reconciler is only listed here, and has no figures."""
    cadence: Literal["minute", "five_minutes", "hour", "day"] | None
    remedy: str | None
    last_run_at: datetime | None
    next_run_at: datetime | None
    seconds: float | None
    candidates: int | None
    findings: int | None
    runs: int
    failures: int
    error: str | None
    """Why the last run failed."""


def _checks(tx: Transaction) -> list[Check]:
    return [
        Check(**row._mapping) for row in tx.all("SELECT * FROM reconciler.checks_view ORDER BY cadence IS NULL, name")
    ]


@router.get("/checks")
async def list_checks(api: Context) -> Listing[Check]:
    """Each check with its last run, and the duties of the other services."""
    return Listing(items=await api.run(_checks), next_cursor=None)


class Reconciliation(Resource):
    id: str
    state: Literal["running", "done"]
    checks: list[Check]


class Breach(Resource):
    check: str
    promise: str
    workspace_id: str | None
    subject: str
    summary: str
    remedy: str


class Audit(Resource):
    id: str
    state: Literal["running", "done"]
    breaches: list[Breach] | None = None
    """Null while it runs, and empty if every promise holds."""
    breach_count: int | None = None
    """A very long list is cut short."""
    examined: int | None = None
    events_behind: int | None = None
    """Events that billing or the notifier had yet to apply, which are not audited."""


def _known(tx: Transaction, kind: str, errand_id: str) -> str:
    query = "SELECT id FROM errands_view WHERE id = %(id)s AND kind = %(kind)s"
    if found := tx.value(query, id=identifier(errand_id, "run"), kind=kind):
        return str(found)
    raise not_found("run")


async def _reconciliation(api: Api, run_id: str, seconds: float, response: Response) -> Reconciliation:
    result = await _result(api, run_id, seconds, response)
    return Reconciliation(id=run_id, state="running" if result is None else "done", checks=await api.run(_checks))


async def _audit(api: Api, run_id: str, seconds: float, response: Response) -> Audit:
    result = await _result(api, run_id, seconds, response)
    return Audit(id=run_id, state="running" if result is None else "done", **result or {})


@router.post("/reconcile", responses=_accepted(Reconciliation))
async def reconcile(api: Context, response: Response) -> Reconciliation:
    """Ask the payment providers and run every check now, whatever its cadence or back-off. Answers when they have run."""
    run_id = await api.run(errands.leave, "reconciler", "reconcile", {})
    return await _reconciliation(api, run_id, api.settings.reconcile_seconds, response)


@router.get("/reconcile/{run_id}", responses=_accepted(Reconciliation))
async def get_reconciliation(api: Context, run_id: str, response: Response) -> Reconciliation:
    """Follow one that was still running, for up to a day."""
    return await _reconciliation(api, await api.run(_known, "reconcile", run_id), 0, response)


@router.post("/audit", responses=_accepted(Audit))
async def audit(api: Context, response: Response) -> Audit:
    """Check every promise that the data can show, over all of it. It changes nothing."""
    run_id = await api.run(errands.leave, "reconciler", "audit", {})
    return await _audit(api, run_id, api.settings.reconcile_seconds, response)


@router.get("/audit/{run_id}", responses=_accepted(Audit))
async def get_audit(api: Context, run_id: str, response: Response) -> Audit:
    """Follow one that was still running, for up to a day."""
    return await _audit(api, await api.run(_known, "audit", run_id), 0, response)
