"""Sends a command to the service that owns the data, and waits a few seconds for its outcome."""

from collections.abc import Mapping
from contextlib import suppress

from octavo_api.access import activity, actors
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_api.web.request_ids import trace
from octavo_database import Row, Transaction
from octavo_messaging import codec, outbox
from octavo_messaging.envelope import Message, new_trace, owner
from octavo_runtime import faults

_RECORDED = {
    "ProcessBook": "book_started",
    "RetryBook": "book_retried",
    "RedoPage": "pages_redone",
    "RedoPages": "pages_redone",
    "RedoParagraph": "paragraph_redone",
    "ChooseTier": "tier_chosen",
    "CancelBook": "book_cancelled",
    "DeleteBook": "book_deleted",
    "OpenTopUp": "top_up_begun",
    "ResolveTopUp": "top_up_reviewed",
    "RefundTopUp": "refund_requested",
    "RemoveCard": "card_removed",
    "GrantCredit": "credit_granted",
    "SetAutoTopUp": "automatic_top_up_set",
    "EndAutoTopUp": "automatic_top_up_ended",
}
"""The commands that move money or destroy something, and their names in the activity log."""
_SIGNED = ("CorrectPages", "EditPages", "ReplaceSegments")
"""Those that write a page's text. Its history names their sender."""


def send(
    tx: Transaction,
    body: object,
    key: str,
    workspace_id: str,
    command_id: str,
    attachment: Mapping[str, object] | None = None,
) -> None:
    command = Message(body, key, workspace_id, tx.now, command_id, trace=trace.get() or new_trace())
    if attachment is not None and type(body).__name__ in _SIGNED and (actor := actors.current.get()):
        attachment = {**attachment, "author": actor.name}
    outbox.send(tx, command, attachment=attachment)
    if action := _RECORDED.get(type(body).__name__):
        book_id, amount = None if key == workspace_id else key, getattr(body, "amount_micros", None)
        activity.record(tx, workspace_id, action, entry_id=command_id, book_id=book_id, amount_micros=amount)
    faults.point("api.command.before_commit")


async def outcome(api: Api, body: object, key: str, command_id: str) -> bool:
    """True once it is carried out, False if it is still on its way. A refusal is a 409."""
    faults.point("api.command.after_commit")
    query = f"SELECT refusal, detail FROM {owner(codec.topic_of(body))}.outcomes_view WHERE id = %(id)s"

    async def look() -> Row:
        return await api.look_up(query, id=command_id)

    answer = None
    with suppress(Problem):  # the command is safely stored, so an outage now only delays it
        answer = await api.changes.until(key, look, api.settings.outcome_seconds)
    if answer and answer.refusal:
        if type(body).__name__ in _RECORDED:
            await api.run(activity.withdraw, command_id)
        raise Problem(409, answer.refusal, answer.detail)
    return answer is not None


async def ask(
    api: Api, body: object, key: str, workspace_id: str, command_id: str, attachment: Mapping[str, object] | None = None
) -> bool:
    await api.run(send, body, key, workspace_id, command_id, attachment)
    return await outcome(api, body, key, command_id)
