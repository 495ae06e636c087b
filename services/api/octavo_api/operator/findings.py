"""What the reconciler has found, and the operator's requests to it."""

from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import OperatorCaller
from octavo_api.operator.schemas import Audit, Check, Finding, Reconciliation, Remark
from octavo_api.web import tasks
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction


def _finding(row: Row) -> Finding:
    return Finding(check=row.check_name, **row._mapping)


def _find(tx: Transaction, finding_id: str) -> Finding:
    if row := tx.first(
        "SELECT * FROM reconciler.findings_view WHERE id = %(id)s", id=identifier(finding_id, "finding")
    ):
        return _finding(row)
    raise not_found("finding")


@requires(Permission.OPERATE)
async def list_findings(
    api: Context,
    actor: OperatorCaller,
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


@requires(Permission.OPERATE)
async def get_finding(api: Context, actor: OperatorCaller, finding_id: str) -> Finding:
    """One finding, open or closed."""
    return await api.run(_find, finding_id)


async def _result(api: Api, task_id: str, seconds: float, response: Response) -> dict[str, Any] | None:
    query = "SELECT result FROM reconciler.results_view WHERE id = %(id)s"
    result: dict[str, Any] | None = await api.changes.until(
        task_id, lambda: api.run(lambda tx: tx.value(query, id=task_id)), seconds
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
    task_id = await api.run(tasks.enqueue, "reconciler", kind, {"id": finding.id, "note": remark and remark.note})
    await _result(api, task_id, api.settings.outcome_seconds, response)
    return await api.run(_find, finding_id)


@requires(Permission.OPERATE)
async def acknowledge_finding(
    api: Context, actor: OperatorCaller, finding_id: str, response: Response, remark: Remark | None = None
) -> Finding:
    """Say that somebody knows of it. It stays open, and no longer counts towards the alert."""
    return await _settle(api, "acknowledge", finding_id, remark, response)


@requires(Permission.OPERATE)
async def resolve_finding(
    api: Context, actor: OperatorCaller, finding_id: str, response: Response, remark: Remark | None = None
) -> Finding:
    """Close it. If a standing finding's condition still holds, the next run opens a new one."""
    return await _settle(api, "resolve", finding_id, remark, response)


def _checks(tx: Transaction) -> list[Check]:
    return [
        Check(**row._mapping) for row in tx.all("SELECT * FROM reconciler.checks_view ORDER BY cadence IS NULL, name")
    ]


@requires(Permission.OPERATE)
async def list_checks(api: Context, actor: OperatorCaller) -> Listing[Check]:
    """Each check with its last run, and the duties of the other services."""
    return Listing(items=await api.run(_checks), next_cursor=None)


def _known(tx: Transaction, kind: str, task_id: str) -> str:
    query = "SELECT id FROM errands_view WHERE id = %(id)s AND kind = %(kind)s"
    if found := tx.value(query, id=identifier(task_id, "run"), kind=kind):
        return str(found)
    raise not_found("run")


async def _reconciliation(api: Api, run_id: str, seconds: float, response: Response) -> Reconciliation:
    result = await _result(api, run_id, seconds, response)
    return Reconciliation(id=run_id, state="running" if result is None else "done", checks=await api.run(_checks))


async def _audit(api: Api, run_id: str, seconds: float, response: Response) -> Audit:
    result = await _result(api, run_id, seconds, response)
    return Audit(id=run_id, state="running" if result is None else "done", **result or {})


@requires(Permission.OPERATE)
async def reconcile(api: Context, actor: OperatorCaller, response: Response) -> Reconciliation:
    """Ask the payment providers and run every check now, whatever its cadence or back-off. Answers when they have run."""
    run_id = await api.run(tasks.enqueue, "reconciler", "reconcile", {})
    return await _reconciliation(api, run_id, api.settings.reconcile_seconds, response)


@requires(Permission.OPERATE)
async def get_reconciliation(api: Context, actor: OperatorCaller, run_id: str, response: Response) -> Reconciliation:
    """Follow one that was still running, for up to a day."""
    return await _reconciliation(api, await api.run(_known, "reconcile", run_id), 0, response)


@requires(Permission.OPERATE)
async def audit(api: Context, actor: OperatorCaller, response: Response) -> Audit:
    """Check every promise that the data can show, over all of it. It changes nothing."""
    run_id = await api.run(tasks.enqueue, "reconciler", "audit", {})
    return await _audit(api, run_id, api.settings.reconcile_seconds, response)


@requires(Permission.OPERATE)
async def get_audit(api: Context, actor: OperatorCaller, run_id: str, response: Response) -> Audit:
    """Follow one that was still running, for up to a day."""
    return await _audit(api, await api.run(_known, "audit", run_id), 0, response)
