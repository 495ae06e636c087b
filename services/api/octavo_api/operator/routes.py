"""The routes of the operator."""

from octavo_api.operator import (
    analytics,
    costs,
    customers,
    dead_letters,
    engines,
    findings,
    payments,
    takings,
    workspaces,
)
from octavo_api.operator.schemas import ACCEPTED, Audit, Finding, GrantedCredit, Reconciliation, accepted
from octavo_api.wallet.schemas import REFUND_ACCEPTED
from octavo_api.web.routing import Router

router = Router("Operator")

router.add("POST /admin/workspaces", workspaces.create_workspace, status_code=201)
router.add("GET /admin/workspaces", workspaces.list_workspaces)
router.add("GET /admin/workspaces/{workspace_id}", customers.get_workspace_file)
router.add("GET /admin/workspaces/{workspace_id}/books", customers.list_workspace_books)
router.add("GET /admin/workspaces/{workspace_id}/entries", customers.list_workspace_entries)
router.add("PUT /admin/workspaces/{workspace_id}/suspension", customers.suspend_workspace)
router.add("DELETE /admin/workspaces/{workspace_id}/suspension", customers.restore_workspace)
router.add(
    "POST /admin/workspaces/{workspace_id}/credits",
    workspaces.grant_credit,
    status_code=201,
    responses={202: {"model": GrantedCredit, "description": "Accepted, and not yet in the balance."}},
)

router.add("GET /admin/top-ups", payments.list_top_ups_by_state)
router.add("GET /admin/top-ups/{top_up_id}", payments.get_top_up_file)
router.add("POST /admin/top-ups/{top_up_id}/poll", payments.poll_top_up, responses=ACCEPTED)
router.add("POST /admin/top-ups/{top_up_id}/confirm", payments.confirm_top_up, responses=ACCEPTED)
router.add("POST /admin/top-ups/{top_up_id}/expire", payments.expire_top_up, responses=ACCEPTED)
router.add(
    "POST /admin/top-ups/{top_up_id}/refunds", payments.refund_for_customer, status_code=201, responses=REFUND_ACCEPTED
)
router.add("GET /admin/refunds", payments.list_all_refunds)

router.add("GET /admin/findings", findings.list_findings)
router.add("GET /admin/findings/{finding_id}", findings.get_finding)
router.add("POST /admin/findings/{finding_id}/acknowledge", findings.acknowledge_finding, responses=accepted(Finding))
router.add("POST /admin/findings/{finding_id}/resolve", findings.resolve_finding, responses=accepted(Finding))
router.add("GET /admin/checks", findings.list_checks)
router.add("POST /admin/reconcile", findings.reconcile, responses=accepted(Reconciliation))
router.add("GET /admin/reconcile/{run_id}", findings.get_reconciliation, responses=accepted(Reconciliation))
router.add("POST /admin/audit", findings.audit, responses=accepted(Audit))
router.add("GET /admin/audit/{run_id}", findings.get_audit, responses=accepted(Audit))

router.add("GET /admin/dead-letters", dead_letters.list_dead_letters)
router.add("GET /admin/dead-letters/{letter_id}", dead_letters.get_dead_letter)
router.add("POST /admin/dead-letters/{letter_id}/replay", dead_letters.replay_dead_letter)
router.add("DELETE /admin/dead-letters/{letter_id}", dead_letters.discard_dead_letter)

router.add("GET /admin/analytics", analytics.get_analytics)
router.add("GET /admin/takings", takings.get_takings)

router.add("GET /admin/books/{book_id}/cost", costs.get_book_cost)
router.add("GET /admin/margins", costs.list_margins)

router.add("GET /admin/engines", engines.list_engines)
