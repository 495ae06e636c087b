"""The sign-in address, mail, webhooks and API keys."""

from typing import get_args

from fastapi import APIRouter, Response

from octavo_api import passes
from octavo_api.console.visits import Customer, Visit
from octavo_api.keys import IssuedKey, Key
from octavo_api.routes import deliveries, keys, sign_in_address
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
        sign_in=await sign_in_address.get_sign_in_address(api, workspace_id),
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
    mail = await channels.set_notification_settings(visit.api, visit.workspace_id, choice)
    if mail.email and not mail.email_confirmed:
        return visit.go(
            "/settings", f"Use the link that we sent to {mail.email}. Notifications go there once you have."
        )
    return visit.go("/settings", f"Mail goes to {mail.email}." if mail.email else "You will get no mail.")


@router.post("/email/confirmation")
async def resend_confirmation(visit: Customer) -> Response:
    mail = await channels.resend_confirmation(visit.api, visit.workspace_id)
    return visit.go("/settings", f"We sent a new link to {mail.email}.")


@router.post("/sign-in-address")
async def change_sign_in_address(visit: Customer) -> Response:
    wanted = sign_in_address.NewSignInAddress(email=visit.field("email"))
    now = await sign_in_address.change_sign_in_address(visit.api, visit.workspace_id, wanted)
    links = f"Use the link that we sent to {' and the one to '.join(now.waiting_for)}."
    return visit.go("/settings", links if now.waiting_for else "That is your sign-in address already.")


@router.post("/sign-in-address/cancel")
async def cancel_sign_in_address_change(visit: Customer) -> Response:
    await sign_in_address.cancel_sign_in_address_change(visit.api, visit.workspace_id)
    return visit.go("/settings", "The change is cancelled.")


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


def _cost_of_revoking(visit: Visit, key: Key) -> str:
    if key.last_way_in:
        return (
            "It is the last way into this workspace: you will be locked out of your books and credit until whoever runs "
            "this service gives you a new one. Make another key, or add a sign-in address, first."
        )
    return (
        "You signed in with it, so this signs you out."
        if key.id == visit.session.key_id
        else "It stops working at once."
    )


@router.post("/keys/{key_id}/revoke")
async def revoke_key(visit: Customer, key_id: str) -> Response:
    for it in (await keys.list_keys(visit.api, visit.workspace_id)).items:
        if it.id == identifier(key_id, "key"):
            visit.ask(f"Revoke the key “{it.name}”? {_cost_of_revoking(visit, it)}", "/settings")
    key = await keys.revoke_key(visit.api, visit.workspace_id, key_id)
    return visit.go("/settings", f"The key “{key.name}” is revoked.")
