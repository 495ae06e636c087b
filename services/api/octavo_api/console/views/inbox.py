"""What has happened to the workspace's books and money."""

from decimal import Decimal

from fastapi import APIRouter, Response

from octavo_api.console.visits import Customer
from octavo_api.routes.notifications import list_notifications, mark_notifications_read
from octavo_api.shapes import Window
from octavo_payments.money import micros

router = APIRouter(prefix="/notifications")
_ROWS = 50


@router.get("")
async def inbox(visit: Customer, cursor: str | None = None) -> Response:
    notifications = await list_notifications(visit.api, visit.workspace_id, Window(cursor, _ROWS))
    amounts = {it.id: micros(Decimal(it.data["amount"])) for it in notifications.items if "amount" in it.data}
    return await visit.page("inbox", notifications=notifications, amounts=amounts)


@router.post("/read")
async def mark_read(visit: Customer) -> Response:
    await mark_notifications_read(visit.api, visit.workspace_id)
    return visit.go("/notifications")
