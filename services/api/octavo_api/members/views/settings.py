"""The settings page, with its forms for the sign-in address and API keys."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books import actions
from octavo_api.console.browser import Customer, Visit
from octavo_api.members import api_keys, sign_in, sign_in_address
from octavo_api.members.schemas import Key, NewSignInAddress
from octavo_api.notifications import channels, deliveries
from octavo_api.notifications.schemas import KINDS
from octavo_api.shop import free_work
from octavo_api.web.shapes import Window, identifier

router = APIRouter()
_DELIVERIES = 15


@router.get("/settings")
@requires(Permission.READ)
async def settings_page(visit: Customer) -> Response:
    api = visit.api
    own = {"session": visit.session, "workspaces": await api.run(sign_in.workspaces_of, visit.actor)}
    if not visit.actor.may(Permission.MANAGE):
        return await visit.page("members/settings", **own)
    return await visit.page(
        "members/settings",
        **own,
        books=(await actions.list_books(api, visit.actor, Window())).items,
        kinds=KINDS,
        limits=await free_work.get_limits(api, visit.actor),
        sign_in=await sign_in_address.get_sign_in_address(api, visit.actor),
        mail=await channels.get_notification_settings(api, visit.actor),
        endpoints=(await channels.list_webhook_endpoints(api, visit.actor)).items,
        deliveries=(await deliveries.list_deliveries(api, visit.actor, Window(limit=_DELIVERIES))).items,
        keys=(await api_keys.list_keys(api, visit.actor)).items,
    )


@router.post("/settings/sign-in-address")
@requires(Permission.MANAGE)
async def change_sign_in_address(visit: Customer) -> Response:
    wanted = NewSignInAddress(email=visit.field("email"))
    now = await sign_in_address.change_sign_in_address(visit.api, visit.actor, wanted)
    links = f"Use the link that we sent to {' and the one to '.join(now.waiting_for)}."
    return visit.go("/settings", links if now.waiting_for else "That is your sign-in address already.")


@router.post("/settings/sign-in-address/cancel")
@requires(Permission.MANAGE)
async def cancel_sign_in_address_change(visit: Customer) -> Response:
    await sign_in_address.cancel_sign_in_address_change(visit.api, visit.actor)
    return visit.go("/settings", "The change is cancelled.")


@router.post("/settings/keys/{key_id}/rotate")
@requires(Permission.MANAGE)
async def rotate_key(visit: Customer, key_id: str) -> Response:
    key = await api_keys.rotate_in_session(visit.api, visit.actor, key_id, visit.cookie)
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


@router.post("/settings/keys/{key_id}/revoke")
@requires(Permission.MANAGE)
async def revoke_key(visit: Customer, key_id: str) -> Response:
    for it in (await api_keys.list_keys(visit.api, visit.actor)).items:
        if it.id == identifier(key_id, "key"):
            visit.ask(f"Revoke the key “{it.name}”? {_cost_of_revoking(visit, it)}", "/settings")
    key = await api_keys.revoke_key(visit.api, visit.actor, key_id)
    return visit.go("/settings", f"The key “{key.name}” is revoked.")
