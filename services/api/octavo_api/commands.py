"""Sends a command to the service that owns the data, and waits a few seconds for its outcome."""

from collections.abc import Mapping
from contextlib import suppress

from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_api.web.request_ids import trace
from octavo_database import Row, Transaction
from octavo_messaging import codec, outbox
from octavo_messaging.envelope import Message, new_trace, owner
from octavo_runtime import faults


def send(
    tx: Transaction,
    body: object,
    key: str,
    workspace_id: str,
    command_id: str,
    attachment: Mapping[str, object] | None = None,
) -> None:
    command = Message(body, key, workspace_id, tx.now, command_id, trace=trace.get() or new_trace())
    outbox.send(tx, command, attachment=attachment)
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
        raise Problem(409, answer.refusal, answer.detail)
    return answer is not None


async def ask(
    api: Api, body: object, key: str, workspace_id: str, command_id: str, attachment: Mapping[str, object] | None = None
) -> bool:
    await api.run(send, body, key, workspace_id, command_id, attachment)
    return await outcome(api, body, key, command_id)
