"""What a workspace has besides its books and its wallet."""

from urllib.parse import quote

import click

from octavo.commands.calls import JSON, REPEAT, YES, Call, argument, flag, group, option
from octavo.commands.editing import Versioned
from octavo.output import say, show

GLOSSARY = "/v1/glossaries/{language}"
WEBHOOK = "/v1/webhook-endpoints/{webhook}"
DELIVERY = "/v1/deliveries/{delivery}"
DELIVERIES = "id created_at kind channel state next_attempt_at"
DELIVERY_STATE = option("--state", "Only those.", type=click.Choice(["pending", "delivered", "failed", "dropped"]))
KIND = "Only this kind of notification. It may be repeated. Default: every kind."
ROLE = click.Choice(["owner", "editor", "proofreader"])
BOOKS = option(
    "--book book_ids", "Only this book. It may be repeated. Default: all, but none for a proofreader.", multiple=True
)
ACCESS = option("--role", "What they may do.", type=ROLE, required=True), BOOKS
MEMBER = "/v1/members/{member}"
ENDPOINT = argument("url"), option("--kind kinds", KIND, multiple=True)


@click.command(params=[argument("key"), YES])
@JSON
def revoke(key: str, yes: bool, as_json: bool) -> None:
    """End one now."""
    from octavo.client.session import Session

    with Session() as api:
        if any(it["id"] == key.lower() and it.get("last_way_in") for it in api.items("/v1/keys")):
            say(
                "Warning: this key is the last way into the workspace. Without it, only the operator can let you in again. "
                "`octavo keys create` and `octavo sign-in-address change` each give you another way."
            )
        if not yes:
            click.confirm("Whatever uses this key will stop. Revoke it?", abort=True, err=True)
        show(api.request("DELETE", f"/v1/keys/{quote(key, safe='')}"), as_json=as_json)


commands = [
    Call("console", "POST /v1/sign-in-links", "A link that signs you in to the web console once."),
    group(
        "members",
        "The workspace's people.",
        [
            Call(
                "invite", "POST /v1/members", "Mail somebody a link with which they join.", argument("email"), *ACCESS
            ),
            Call("resend", f"POST {MEMBER}/invitation", "Mail a new link."),
            Call("change", f"PUT {MEMBER}", "Give them another role, or other books.", *ACCESS),
            Call(
                "remove", f"DELETE {MEMBER}", "Remove them.", confirm="Their sessions and keys will end. Remove them?"
            ),
        ],
        default=Call("list", "GET /v1/members", "Oldest first.", columns="id email role state book_ids"),
    ),
    Call(
        "activity", "GET /v1/activity", "Who did what, newest first.", columns="time actor action subject title amount"
    ),
    group(
        "keys",
        "The workspace's API keys.",
        [
            Call(
                "create",
                "POST /v1/keys",
                "Make one. It is shown only now.",
                argument("name"),
                option("--role", "What it may do. Default: owner.", type=ROLE),
                BOOKS,
                option("--member member_id", "Who holds it. It ends when they are removed."),
            ),
            Call(
                "rotate",
                "POST /v1/keys/{key}/rotate",
                "Replace one.",
                option("--grace-seconds", "How long the old one still works.", type=click.IntRange(0)),
            ),
            revoke,
        ],
        default=Call("list", "GET /v1/keys", "All that work.", columns="id name hint role last_used_at expires_at"),
    ),
    group(
        "notifications",
        "The workspace's inbox.",
        [
            Call("read", "POST /v1/notifications/read", "Mark these as read, or all.", argument("ids", nargs=-1)),
            Call("mail", "GET /v1/notification-settings", "The address that they are mailed to."),
            Call(
                "resend-link", "POST /v1/notification-settings/confirmation", "Mail a new link to confirm that address."
            ),
            Call(
                "set-mail",
                "PUT /v1/notification-settings",
                "Have them mailed to this address, once it confirms. Without one, stop the mail.",
                argument("email", required=False),
                option("--kind email_kinds", KIND, multiple=True),
                nulls=True,
            ),
        ],
        default=Call(
            "list",
            "GET /v1/notifications",
            "Newest first.",
            flag("--unread", "Only those."),
            columns="id time kind book_id",
        ),
    ),
    group(
        "webhooks",
        "The URLs that notifications are posted to.",
        [
            Call("add", "POST /v1/webhook-endpoints", "Add one, and see its signing secret.", *ENDPOINT),
            Call("show", f"GET {WEBHOOK}", "One, with its secret."),
            Call("change", f"PUT {WEBHOOK}", "Replace its URL and kinds.", *ENDPOINT),
            Call("test", f"POST {WEBHOOK}/test", "Send it a test."),
            Call("rotate-secret", f"POST {WEBHOOK}/rotate-secret", "Give it a new secret.", REPEAT),
            Call("remove", f"DELETE {WEBHOOK}", "Remove it, and drop what is waiting for it."),
        ],
        default=Call("list", "GET /v1/webhook-endpoints", "Oldest first.", columns="id url kinds"),
    ),
    group(
        "deliveries",
        "The log of mail and webhooks.",
        [
            Call("show", f"GET {DELIVERY}", "One, with its attempts."),
            Call("redeliver", f"POST {DELIVERY}/redeliver", "Send it again.", REPEAT),
        ],
        default=Call(
            "list",
            "GET /v1/deliveries",
            "Newest first.",
            DELIVERY_STATE,
            option("--notification notification_id", "Only this notification's."),
            columns=DELIVERIES,
        ),
    ),
    Call("languages", "GET /v1/languages", "The pairs of languages on offer."),
    group(
        "glossary",
        "Terms for all of the workspace's books into one language.",
        [
            Versioned("show", f"GET {GLOSSARY}", "Print them as CSV.", media_type="text/csv"),
            Versioned("set", f"PUT {GLOSSARY}", "Replace them with a CSV file.", media_type="text/csv"),
        ],
    ),
]
