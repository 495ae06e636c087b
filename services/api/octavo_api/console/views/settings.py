"""Email, webhooks and API keys."""

from typing import get_args

from fastapi import APIRouter, Response

from octavo_api import passes
from octavo_api.console.visits import Customer, Visit
from octavo_api.keys import IssuedKey
from octavo_api.routes import deliveries, keys
from octavo_api.routes import notification_settings as channels
from octavo_api.routes.notifications import Kind
from octavo_api.shapes import Window, identifier
from octavo_database import Transaction

router = APIRouter(prefix="/settings")
_KINDS = get_args(Kind)
_DELIVERIES = 15


@router.get("")
async def settings_page(visit: Customer) -> Response:
    api, workspace_id = visit.api, visit.workspace_id
    return await visit.page(
        "settings",
        session=visit.session,
        kinds=_KINDS,
        mail=await channels.get_notification_settings(api, workspace_id),
        endpoints=(await channels.list_webhook_endpoints(api, workspace_id)).items,
        deliveries=(await deliveries.list_deliveries(api, workspace_id, Window(limit=_DELIVERIES))).items,
        keys=(await keys.list_keys(api, workspace_id)).items,
    )


def _kinds(visit: Visit) -> list[str] | None:
    """All of them includes those of later releases."""
    chosen = visit.fields("kind")
    return None if set(chosen) == set(_KINDS) else chosen


@router.post("/email")
async def set_email(visit: Customer) -> Response:
    choice = channels.MailChoice.model_validate({"email": visit.field("email") or None, "email_kinds": _kinds(visit)})
    await channels.set_notification_settings(visit.api, visit.workspace_id, choice)
    return visit.go("/settings", f"Mail goes to {choice.email}." if choice.email else "You will get no mail.")


@router.post("/webhooks")
async def add_webhook(visit: Customer) -> Response:
    choice = channels.EndpointChoice.model_validate({"url": visit.field("url"), "kinds": _kinds(visit)})
    endpoint = await channels.add_webhook_endpoint(visit.api, visit.workspace_id, choice)
    return visit.go(f"/settings/webhooks/{endpoint.id}")


@router.get("/webhooks/{endpoint_id}")
async def webhook_secret(visit: Customer, endpoint_id: str) -> Response:
    endpoint = await channels.get_webhook_endpoint(visit.api, visit.workspace_id, endpoint_id)
    return await visit.page("webhook", endpoint=endpoint)


@router.post("/webhooks/{endpoint_id}/rotate")
async def rotate_webhook_secret(visit: Customer, endpoint_id: str) -> Response:
    endpoint = await channels.rotate_webhook_secret(visit.api, visit.workspace_id, endpoint_id, visit.repeats)
    return visit.go(f"/settings/webhooks/{endpoint.id}", "This secret is new. For a while, the old one signs as well.")


def _outcome(delivery: deliveries.Delivery) -> str:
    if delivery.state == "delivered":
        return "It was delivered."
    return f"It did not arrive yet: {delivery.attempts[-1].detail}" if delivery.attempts else "It is on its way."


@router.post("/webhooks/{endpoint_id}/test")
async def send_test(visit: Customer, endpoint_id: str, outcome: Response) -> Response:
    sent = await deliveries.send_test_webhook(visit.api, visit.workspace_id, endpoint_id, visit.repeats, outcome)
    return visit.go("/settings", f"A test was sent. {_outcome(sent)}")


@router.post("/webhooks/{endpoint_id}/delete")
async def delete_webhook(visit: Customer, endpoint_id: str) -> Response:
    await channels.delete_webhook_endpoint(visit.api, visit.workspace_id, endpoint_id)
    return visit.go("/settings", "The webhook is deleted.")


@router.post("/deliveries/{delivery_id}/again")
async def redeliver(visit: Customer, delivery_id: str, outcome: Response) -> Response:
    sent = await deliveries.redeliver(visit.api, visit.workspace_id, delivery_id, visit.repeats, outcome)
    return visit.go("/settings", _outcome(sent))


@router.post("/keys")
async def create_key(visit: Customer) -> Response:
    key = await keys.create_key(visit.api, visit.workspace_id, keys.NewKey(name=visit.field("name")))
    return await visit.page("new_key", name=key.name, key=key.api_key, back="/settings")


@router.post("/keys/{key_id}/rotate")
async def rotate_key(visit: Customer, key_id: str) -> Response:
    def rotate(tx: Transaction) -> IssuedKey:
        key = keys.rotate(tx, visit.workspace_id, key_id)
        passes.move(tx, visit.cookie, identifier(key_id, "key"), key.id)  # whoever rotates it stays signed in
        return key

    key = await visit.api.run(rotate)
    return await visit.page("new_key", name=key.name, key=key.api_key, back="/settings")


@router.post("/keys/{key_id}/revoke")
async def revoke_key(visit: Customer, key_id: str) -> Response:
    key = await keys.revoke_key(visit.api, visit.workspace_id, key_id)
    return visit.go("/settings", f"The key “{key.name}” is revoked.")
