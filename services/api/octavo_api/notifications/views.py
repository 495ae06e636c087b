"""The console's inbox, and its forms for mail and webhooks."""

from decimal import Decimal

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, public, requires
from octavo_api.console.browser import Anyone, Customer, Visit
from octavo_api.notifications import channels, deliveries
from octavo_api.notifications.inbox import list_notifications, mark_notifications_read
from octavo_api.notifications.schemas import KINDS, Delivery, EndpointChoice, MailChoice
from octavo_api.web.shapes import Window
from octavo_payments.money import micros

router = APIRouter()


def _kinds(visit: Visit) -> list[str] | None:
    """All of them includes those of later releases."""
    chosen = visit.fields("kind")
    return None if set(chosen) == set(KINDS) else chosen


@router.post("/settings/email")
@requires(Permission.MANAGE)
async def set_email(visit: Customer) -> Response:
    choice = MailChoice.model_validate({"email": visit.field("email") or None, "email_kinds": _kinds(visit)})
    mail = await channels.set_notification_settings(visit.api, visit.actor, choice)
    if mail.email and not mail.email_confirmed:
        return visit.go(
            "/settings", f"Use the link that we sent to {mail.email}. Notifications go there once you have."
        )
    return visit.go("/settings", f"Mail goes to {mail.email}." if mail.email else "You will get no mail.")


@router.post("/settings/email/confirmation")
@requires(Permission.MANAGE)
async def resend_link(visit: Customer) -> Response:
    mail = await channels.resend_confirmation(visit.api, visit.actor)
    return visit.go("/settings", f"We sent a new link to {mail.email}.")


@router.post("/settings/webhooks")
@requires(Permission.MANAGE)
async def add_webhook(visit: Customer) -> Response:
    choice = EndpointChoice.model_validate({"url": visit.field("url"), "kinds": _kinds(visit)})
    endpoint = await channels.add_webhook_endpoint(visit.api, visit.actor, choice)
    return visit.go(f"/settings/webhooks/{endpoint.id}")


@router.get("/settings/webhooks/{endpoint_id}")
@requires(Permission.MANAGE)
async def webhook_secret(visit: Customer, endpoint_id: str) -> Response:
    endpoint = await channels.get_webhook_endpoint(visit.api, visit.actor, endpoint_id)
    return await visit.page("notifications/webhook", endpoint=endpoint)


@router.post("/settings/webhooks/{endpoint_id}/rotate")
@requires(Permission.MANAGE)
async def rotate_webhook_secret(visit: Customer, endpoint_id: str) -> Response:
    endpoint = await channels.rotate_webhook_secret(visit.api, visit.actor, endpoint_id, visit.repeats)
    return visit.go(f"/settings/webhooks/{endpoint.id}", "This secret is new. For a while, the old one signs as well.")


def _outcome(delivery: Delivery) -> str:
    if delivery.state == "delivered":
        return "It was delivered."
    return f"It did not arrive yet: {delivery.attempts[-1].detail}" if delivery.attempts else "It is on its way."


@router.post("/settings/webhooks/{endpoint_id}/test")
@requires(Permission.MANAGE)
async def send_test(visit: Customer, endpoint_id: str, outcome: Response) -> Response:
    sent = await deliveries.send_test_webhook(visit.api, visit.actor, endpoint_id, visit.repeats, outcome)
    return visit.go("/settings", f"A test was sent. {_outcome(sent)}")


@router.post("/settings/webhooks/{endpoint_id}/delete")
@requires(Permission.MANAGE)
async def delete_webhook(visit: Customer, endpoint_id: str) -> Response:
    await channels.delete_webhook_endpoint(visit.api, visit.actor, endpoint_id)
    return visit.go("/settings", "The webhook is deleted.")


@router.post("/settings/deliveries/{delivery_id}/again")
@requires(Permission.MANAGE)
async def redeliver(visit: Customer, delivery_id: str, outcome: Response) -> Response:
    sent = await deliveries.redeliver(visit.api, visit.actor, delivery_id, visit.repeats, outcome)
    return visit.go("/settings", _outcome(sent))


@router.get("/stop-mail/{link}")
@public
async def stop_mail_page(visit: Anyone, link: str) -> Response:
    if found := await visit.api.run(channels.recipient, link):
        return await visit.page("notifications/stop_mail", address=found.address)
    return await visit.page("answered", words="That mail is stopped already.")


@router.post("/stop-mail/{link}")
@public
async def stop_mail(visit: Anyone, link: str) -> Response:
    await visit.api.run(channels.stop_mail, link)
    return await visit.page("answered", words="You will get no more notifications from this workspace.")


_ROWS = 50


@router.get("/notifications")
@requires(Permission.ADD_BOOKS)
async def inbox_page(visit: Customer, cursor: str | None = None) -> Response:
    notifications = await list_notifications(visit.api, visit.actor, Window(cursor, _ROWS))
    amounts = {it.id: micros(Decimal(it.data["amount"])) for it in notifications.items if "amount" in it.data}
    return await visit.page("notifications/inbox", notifications=notifications, amounts=amounts)


@router.post("/notifications/read")
@requires(Permission.ADD_BOOKS)
async def mark_read(visit: Customer) -> Response:
    await mark_notifications_read(visit.api, visit.actor)
    return visit.go("/notifications")
