"""Finds the top-ups that were begun after the backup which the database was restored from.

Billing stores a top-up before its provider hears of it, so one that only the provider has was lost here. How far a
listing was read is restored too, so nobody need say that there was a restore.
"""

import logging
from datetime import datetime

from octavo_database import Transaction, columns
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, derived_id
from octavo_messaging.messages.wallet_commands import RecoverTopUp
from octavo_payments.model import ORDER, Order
from octavo_payments.provider import CLOCK_SKEW, Provider

log = logging.getLogger(__name__)
EVERY_SECONDS = 300


def listed(provider: Provider, read_until: datetime) -> dict[str, Order]:
    return {order.id: order for order in provider.orders_since(read_until - CLOCK_SKEW) if order}


def report_lost(tx: Transaction, orders: dict[str, Order], public_url: str) -> None:
    """Another Octavo may share the provider's account, so each must name a workspace of ours, or our address."""
    lost = tx.all(
        """SELECT id, EXISTS (SELECT FROM api.workspaces_view w WHERE w.id = workspace_id) AS known
           FROM unnest(%(id)s::uuid[], %(workspace)s::uuid[]) listed (id, workspace_id)
           WHERE NOT EXISTS (SELECT FROM billing.top_ups_view t WHERE t.id = listed.id)""",
        **columns("id workspace", ((it.id, it.workspace_id) for it in orders.values())),
    )
    for top_up_id, known in lost:
        if known or orders[top_up_id].public_url == public_url.rstrip("/"):
            log.warning("A provider has a top-up that the database lacks", extra={"top_up": top_up_id})
            key, command_id = orders[top_up_id].workspace_id, derived_id(top_up_id, "recover")
            command = Message(RecoverTopUp(top_up_id, known), key, key, tx.now, command_id)
            outbox.send(tx, command, attachment=ORDER.dump_python(orders[top_up_id], mode="json"))
