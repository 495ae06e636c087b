"""The log of mail and webhooks, and requests to send one again or as a test."""

from typing import Any
from uuid import UUID

from fastapi import Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller, OperatorCaller
from octavo_api.notifications.channels import find_endpoint
from octavo_api.notifications.schemas import Delivery, State
from octavo_api.web import rate_limits, tasks
from octavo_api.web.context import Api, Context
from octavo_api.web.domain.buckets import Allowance
from octavo_api.web.idempotency import Idempotency, Repeats
from octavo_api.web.problems import not_found
from octavo_api.web.shapes import Listing, Paging, Window, identifier
from octavo_database import Row, Transaction

_LOG = "SELECT *, due_at AS next_attempt_at FROM notifier.deliveries_view"


def _delivery(row: Row) -> Delivery:
    return Delivery(**row._mapping)


async def _list(
    api: Api, workspace_id: str | None, window: Window, state: State | None, notification_id: UUID | None = None
) -> Listing[Delivery]:
    query = f"""{_LOG} WHERE {"workspace_id = %(workspace)s" if workspace_id else "workspace_id IS NULL"}
                AND (%(state)s::text IS NULL OR state = %(state)s)
                AND (%(told)s::uuid IS NULL OR notification_id = %(told)s)"""
    return await api.run(window.by_time, query, _delivery, workspace=workspace_id, state=state, told=notification_id)


@requires(Permission.MANAGE)
async def list_deliveries(
    api: Context,
    actor: Caller,
    window: Paging,
    state: State | None = None,
    notification_id: UUID | None = None,
) -> Listing[Delivery]:
    """Newest first, each with its attempts."""
    return await _list(api, actor.workspace_id, window, state, notification_id)


@requires(Permission.OPERATE)
async def list_operator_deliveries(
    api: Context, actor: OperatorCaller, window: Paging, state: State | None = None
) -> Listing[Delivery]:
    """What the operator was sent, and mailed links, which have no notification."""
    return await _list(api, None, window, state)


def _find(tx: Transaction, workspace_id: str, delivery_id: str) -> Delivery:
    query = f"{_LOG} WHERE id = %(id)s AND workspace_id = %(workspace)s"
    if row := tx.first(query, id=identifier(delivery_id, "delivery"), workspace=workspace_id):
        return _delivery(row)
    raise not_found("delivery")


@requires(Permission.MANAGE)
async def get_delivery(api: Context, actor: Caller, delivery_id: str) -> Delivery:
    """One delivery, with its attempts."""
    return await api.run(_find, actor.workspace_id, delivery_id)


async def _send(api: Api, workspace_id: str, like: dict[str, Any], repeats: Repeats, response: Response) -> Delivery:
    """Answers with the first attempt, if that comes in time."""
    task = "redeliver" if like["notification_id"] else "test"

    def leave(tx: Transaction, task_id: str) -> None:
        if like["channel"] == "email" and not tx.value("SELECT true FROM errands WHERE id = %(id)s", id=task_id):
            most, refusal = (
                api.settings.mail_redeliveries_per_hour,
                "Too many mails were sent again. The inbox has them all.",
            )
            rate_limits.take(tx, f"redeliveries for {workspace_id}", Allowance(most / 3600, most), refusal)
        tasks.enqueue(tx, "notifier", task, like | {"workspace_id": workspace_id}, task_id=task_id)

    async with repeats.identify(workspace_id, None, derive=task == "redeliver") as task_id:
        await api.run(leave, task_id)
    query = f"{_LOG} WHERE id = %(id)s AND attempts <> '[]'"
    row = await api.changes.until(
        task_id, lambda: api.run(lambda tx: tx.first(query, id=task_id)), api.settings.outcome_seconds
    )
    if row:
        return _delivery(row)
    response.status_code, now = 202, await api.run(lambda tx: tx.now)
    return Delivery(id=task_id, state="pending", attempts=[], created_at=now, next_attempt_at=now, **like)


@requires(Permission.MANAGE)
async def redeliver(
    api: Context, actor: Caller, delivery_id: str, repeats: Idempotency, response: Response
) -> Delivery:
    """A new delivery of the same notification, under the same ID. The same again within a minute is taken as a repeat."""
    first = await api.run(_find, actor.workspace_id, delivery_id)
    like = first.model_dump(include={"notification_id", "kind", "channel", "endpoint_id"})
    return await _send(api, actor.workspace_id, like, repeats, response)


@requires(Permission.MANAGE)
async def send_test_webhook(
    api: Context, actor: Caller, endpoint_id: str, repeats: Idempotency, response: Response
) -> Delivery:
    """Send it a notification of the kind `test`, which is not kept in the inbox."""
    endpoint = await api.run(find_endpoint, actor.workspace_id, endpoint_id)
    like = {"notification_id": None, "kind": "test", "channel": "webhook", "endpoint_id": endpoint.id}
    return await _send(api, actor.workspace_id, like, repeats, response)
