"""`octavo admin`"""

import getpass
import sys
import time
from typing import Any

import click

from octavo.commands import costs
from octavo.commands.calls import JSON, PERIOD, REPEAT, Call, argument, group, option
from octavo.commands.wallet import AMOUNT, REFUND
from octavo.commands.workspace import DELIVERIES, DELIVERY_STATE
from octavo.output import show

TOP_UP = "/v1/admin/top-ups/{top_up}"
CUSTOMER = "/v1/admin/workspaces/{workspace}"
SHOWN_REASON = option("--reason", "Why. Its people are shown this.", required=True)
LETTER = "/v1/admin/dead-letters/{letter}"
REASON = option("--reason", "Why. It is kept on record.", required=True)
OPERATOR = option("--operator", "Who decided. Default: your user name.", default=getpass.getuser)
FINDING = "/v1/admin/findings/{finding}"
NOTE = option("--note", "What was found, or done.")
WORKSPACE = option("--workspace workspace_id", "Only this workspace's.")


def _run_to_end(path: str) -> Any:
    from octavo.client.session import Session

    with Session(admin=True) as api:
        run = api.request("POST", path, repeatable=True)
        while run["state"] != "done":
            time.sleep(1)
            run = api.request("GET", f"{path}/{run['id']}")
    return run


@click.command()
@JSON
def audit(as_json: bool) -> None:
    """Check every promise, over all the data.

    It changes nothing, and exits with 0 only if it finds no breach.
    """
    run = _run_to_end("/v1/admin/audit")
    if as_json:
        show(run, as_json=True)
    else:
        for breach in run["breaches"]:
            show(breach, as_json=False)
            click.echo()
        click.echo(f"Breaches: {run['breach_count']}." if run["breach_count"] else "The audit is clean.")
    sys.exit(bool(run["breach_count"]))


@click.command()
@JSON
def reconcile(as_json: bool) -> None:
    """Ask the payment providers and run every check now."""
    run = _run_to_end("/v1/admin/reconcile")
    show(
        run if as_json else {"items": run["checks"]},
        as_json=as_json,
        columns=["name", "candidates", "findings", "error"],
    )
    sys.exit(any(check["error"] for check in run["checks"]))


@click.command(params=[WORKSPACE])
@click.option("--by", type=click.Choice(["day", "workspace", "pair"]), multiple=True, help="Default: all three.")
@click.option("--since", metavar="YYYY-MM-DD", help="Default: 30 days ago.")
@click.option("--until", metavar="YYYY-MM-DD", help="Default: today.")
@JSON
def analytics(as_json: bool, **query: Any) -> None:
    """Pages, revenue and margin."""
    from octavo.client.session import Session

    with Session(admin=True) as api:
        report = api.listing("/v1/admin/analytics", query)
    groups = ("day", "workspace_id", "source_language", "target_language")
    groups_shown = [name for name in groups if any(item[name] for item in report["items"])]
    figures = ["pages", "revenue", "gpu_cost", "margin", "completed_books", "failed_pages", "paid", "refunded"]
    if not as_json and groups_shown:
        report["items"].append(report["total"] | {groups_shown[0]: "total"})
    show(report, as_json=as_json, columns=groups_shown + figures)


admin = group(
    "admin",
    "The operator's routes. They take OCTAVO_ADMIN_KEY.",
    [
        audit,
        reconcile,
        analytics,
        *(costs.engines, costs.cost, costs.margins),
        Call("console", "POST /v1/sign-in-links", "A link that opens the operator's screens once.", admin=True),
        Call(
            "checks",
            "GET /v1/admin/checks",
            "Each check and its last run.",
            columns="name owner cadence last_run_at findings error",
        ),
        Call(
            "deliveries", "GET /v1/admin/deliveries", "What the operator was sent.", DELIVERY_STATE, columns=DELIVERIES
        ),
        group(
            "findings",
            "What the reconciler's checks have found.",
            [
                Call("show", f"GET {FINDING}", "One, with its remedy."),
                Call("acknowledge", f"POST {FINDING}/acknowledge", "Say that somebody knows of it.", NOTE),
                Call("resolve", f"POST {FINDING}/resolve", "Close it.", NOTE),
            ],
            default=Call(
                "list",
                "GET /v1/admin/findings",
                "Those that are open.",
                option("--state", "Others instead.", type=click.Choice(["open", "closed", "all"])),
                option("--check", "Only this check's."),
                WORKSPACE,
                columns="id state check last_seen summary",
            ),
        ),
        Call(
            "create-key", "POST /v1/admin/workspaces/{workspace}/keys", "Give a workspace a new key.", argument("name")
        ),
        Call(
            "workspaces",
            "GET /v1/admin/workspaces",
            "Every workspace.",
            option("--search", "Part of a name or email address, or an ID."),
            columns="id name email wallet",
        ),
        Call("workspace", f"GET {CUSTOMER}", "One, with its people and billing details."),
        Call(
            "books",
            f"GET {CUSTOMER}/books",
            "A workspace's books.",
            columns="id title target_language tier state charged",
        ),
        Call("entries", f"GET {CUSTOMER}/entries", "A workspace's statement.", columns="time kind amount description"),
        Call(
            "suspend", f"PUT {CUSTOMER}/suspension", "Pause a workspace's books, and refuse every change.", SHOWN_REASON
        ),
        Call("restore", f"DELETE {CUSTOMER}/suspension", "End its suspension."),
        Call(
            "takings",
            "GET /v1/admin/takings",
            "Payments, refunds, disputes, cost and margin over time.",
            option("--by", "Default: day.", type=click.Choice(["day", "month"])),
            *PERIOD,
            columns="day paid refunded disputed net revenue cost margin",
        ),
        Call(
            "accounts",
            "GET /v1/admin/accounts?format=zip",
            "Save a period's invoices and totals for an accountant. Default: the last 30 days.",
            *PERIOD,
            saves=True,
        ),
        Call("create-workspace", "POST /v1/admin/workspaces", "Make a workspace and its first key.", argument("name")),
        Call(
            "credit",
            "POST /v1/admin/workspaces/{workspace}/credits",
            "Give a workspace this many dollars.",
            argument("amount"),
            REASON,
            REPEAT,
            ask="Credit cannot be taken back. Give {amount} USD?",
        ),
        Call("refund", f"POST {TOP_UP}/refunds", "Refund a top-up's unspent credit.", AMOUNT, REPEAT, confirm=REFUND),
        Call(
            "refunds",
            "GET /v1/admin/refunds",
            "Every customer's refunds and disputes.",
            option("--since", "Only from this day on.", metavar="YYYY-MM-DD"),
            columns="created_at kind state amount workspace_name top_up_id",
        ),
        group(
            "reviews",
            "Top-ups that need a person's judgement.",
            [
                Call("show", f"GET {TOP_UP}", "One, with its evidence and history."),
                Call("ask", f"POST {TOP_UP}/poll", "Ask the provider about it now."),
                Call(
                    "confirm",
                    f"POST {TOP_UP}/confirm",
                    "Credit it.",
                    REASON,
                    OPERATOR,
                    ask="Credit cannot be taken back. Confirm this top-up?",
                ),
                Call(
                    "expire",
                    f"POST {TOP_UP}/expire",
                    "Close it without credit.",
                    REASON,
                    OPERATOR,
                    ask="The payer will be told. Close it without credit?",
                ),
            ],
            default=Call(
                "list",
                "GET /v1/admin/top-ups",
                "The queue.",
                option("--state", "Those in this state instead."),
                columns="id workspace_id workspace_name state method amount reason",
            ),
        ),
        group(
            "dead-letters",
            "Messages that a service could not handle.",
            [
                Call("show", f"GET {LETTER}", "The message, and why it failed."),
                Call("replay", f"POST {LETTER}/replay", "Deliver it again."),
                Call(
                    "discard",
                    f"DELETE {LETTER}",
                    "Drop it for good.",
                    confirm="It cannot be replayed then. Discard it?",
                ),
            ],
            default=Call("list", "GET /v1/admin/dead-letters", "Oldest first.", columns="id time service topic cause"),
        ),
    ],
)
