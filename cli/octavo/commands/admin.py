"""`octavo admin`"""

import getpass

from octavo.commands.calls import REPEAT, Call, argument, group, option
from octavo.commands.wallet import AMOUNT, REFUND

TOP_UP = "/v1/admin/top-ups/{top_up}"
LETTER = "/v1/admin/dead-letters/{letter}"
REASON = option("--reason", "Why. It is kept on record.", required=True)
OPERATOR = option("--operator", "Who decided. Default: your user name.", default=getpass.getuser)

admin = group(
    "admin",
    "The operator's routes. They take OCTAVO_ADMIN_KEY.",
    [
        Call("workspaces", "GET /v1/admin/workspaces", "Every workspace.", columns="id name wallet"),
        Call("create-workspace", "POST /v1/admin/workspaces", "Make a workspace and its first key.", argument("name")),
        Call(
            "credit",
            "POST /v1/admin/workspaces/{workspace}/credits",
            "Give a workspace this many dollars.",
            argument("amount"),
            REASON,
            REPEAT,
        ),
        Call("refund", f"POST {TOP_UP}/refunds", "Refund a top-up's unspent credit.", AMOUNT, REPEAT, confirm=REFUND),
        group(
            "reviews",
            "Top-ups that need a person's judgement.",
            [
                Call("show", f"GET {TOP_UP}", "One, with its evidence and history."),
                Call("ask", f"POST {TOP_UP}/poll", "Ask the provider about it now."),
                Call("confirm", f"POST {TOP_UP}/confirm", "Credit it.", REASON, OPERATOR),
                Call("expire", f"POST {TOP_UP}/expire", "Close it without credit.", REASON, OPERATOR),
            ],
            default=Call(
                "list",
                "GET /v1/admin/top-ups",
                "The queue.",
                option("--state", "Those in this state instead."),
                columns="id workspace_id state method amount reason",
            ),
        ),
        group(
            "dead-letters",
            "Messages that a service could not handle.",
            [
                Call("show", f"GET {LETTER}", "The message, and why it failed."),
                Call("replay", f"POST {LETTER}/replay", "Deliver it again."),
            ],
            default=Call("list", "GET /v1/admin/dead-letters", "Oldest first.", columns="id time service topic cause"),
        ),
    ],
)
