"""What payment providers tell us unasked. It is verified on the raw body, and stored before it is acknowledged."""

import asyncio
import hashlib

from fastapi import Request

from octavo_api import commands
from octavo_api.wallet.schemas import Receipt
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_database import Transaction
from octavo_messaging.envelope import derived_id
from octavo_messaging.messages.wallet_commands import ReportTopUp, RequestPoll
from octavo_payments.model import BadWebhook, Notice, webhook_url
from octavo_payments.providers import from_environment


async def receive(api: Api, request: Request, provider: str) -> Receipt:
    body, sender = await request.body(), request.client.host if request.client else None
    url = webhook_url(api.node.service.settings.public_url, provider)
    try:
        notice = await asyncio.to_thread(
            from_environment().by_name[provider].notice, body, request.headers, url, sender
        )
    except BadWebhook as error:
        raise Problem(400, "bad_webhook", str(error)) from None
    return Receipt(
        stored=await api.run(_store, provider, notice, derived_id(provider, hashlib.sha256(body).hexdigest()))
    )


def _store(tx: Transaction, provider: str, notice: Notice, command_id: str) -> bool:
    """Billing has every top-up before its provider does, so one that cannot be found is not ours."""
    top_up = tx.first(
        """SELECT id, workspace_id FROM billing.top_ups_view
           WHERE provider = %(provider)s AND (reference = %(reference)s OR payment = %(payment)s OR id = %(id)s)
           ORDER BY (reference = %(reference)s OR payment = %(payment)s) IS TRUE DESC LIMIT 1""",
        provider=provider,
        reference=notice.reference,
        payment=notice.payment,
        id=notice.top_up_uuid,
    )
    if top_up is None:
        return False
    command = ReportTopUp(top_up.id, "api") if notice.evidence else RequestPoll(top_up.id)
    evidence = notice.evidence.to_json() if notice.evidence else None
    commands.send(tx, command, top_up.workspace_id, top_up.workspace_id, command_id, evidence)
    return True
