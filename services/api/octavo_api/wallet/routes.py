"""The routes of the wallet."""

from typing import Any

from fastapi import Request

from octavo_api.access.actors import public
from octavo_api.wallet import auto_top_ups, provider_webhooks, statement, top_ups
from octavo_api.wallet import service as wallet
from octavo_api.wallet.schemas import REFUND_ACCEPTED, AutoTopUp, Card, Receipt, StatementEntry, TopUp
from octavo_api.web.context import Context
from octavo_api.web.problems import ProblemBody
from octavo_api.web.routing import Router
from octavo_api.web.shapes import Listing

router = Router("Wallet")

router.add("GET /wallet", wallet.get_wallet)
router.add(
    "GET /wallet/entries",
    statement.list_entries,
    response_model=Listing[StatementEntry],
    responses={200: {"content": {"text/csv": {}}}},
)
router.add("GET /wallet/methods", wallet.get_payment_methods)
router.add("GET /wallet/cards", wallet.list_cards)
router.add(
    "DELETE /wallet/cards/{card_id}", wallet.remove_card, responses={202: {"model": Card, "description": "Accepted."}}
)

_ON_ITS_WAY = {202: {"model": AutoTopUp, "description": "Accepted. This is the rule so far."}}
router.add("GET /wallet/auto-top-up", auto_top_ups.get_auto_top_up)
router.add("PUT /wallet/auto-top-up", auto_top_ups.set_auto_top_up, responses=_ON_ITS_WAY)
router.add("DELETE /wallet/auto-top-up", auto_top_ups.end_auto_top_up, responses=_ON_ITS_WAY)

router.add(
    "POST /top-ups",
    top_ups.create_top_up,
    status_code=201,
    responses={202: {"model": TopUp, "description": "Accepted. Its link, or its card's answer, is on its way."}},
)
router.add("GET /top-ups", top_ups.list_top_ups)
router.add("GET /top-ups/{top_up_id}", top_ups.get_top_up)
router.add("POST /top-ups/{top_up_id}/refunds", top_ups.refund_top_up, status_code=201, responses=REFUND_ACCEPTED)
router.add("GET /refunds/{refund_id}", top_ups.get_refund)
router.add("GET /top-ups/{top_up_id}/refunds", top_ups.list_refunds)

_REFUSED: dict[int | str, dict[str, Any]] = {400: {"model": ProblemBody, "description": "A bad or stale signature."}}


@router.post("/webhooks/stripe", tags=["Payment providers"], responses=_REFUSED)
@public
async def receive_stripe_webhook(api: Context, request: Request) -> Receipt:
    """For Stripe, signed with `OCTAVO_STRIPE_WEBHOOK_SECRET`."""
    return await provider_webhooks.receive(api, request, "stripe")


@router.post("/webhooks/coinpayments", tags=["Payment providers"], responses=_REFUSED)
@public
async def receive_coinpayments_webhook(api: Context, request: Request) -> Receipt:
    """For CoinPayments, signed with `OCTAVO_COINPAYMENTS_CLIENT_SECRET`."""
    return await provider_webhooks.receive(api, request, "coinpayments")
