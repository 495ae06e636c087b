"""What billing does unasked: invoices, automatic top-ups, and emptying closed wallets. It works from stored state alone."""

from dataclasses import replace

from octavo_billing import auto_rules, invoices, top_ups, wallets
from octavo_billing.domain import auto_top_up
from octavo_billing.domain.adjustment import pay_back
from octavo_billing.domain.wallet import Wallet
from octavo_billing.orders import Orders
from octavo_database import Database, Transaction
from octavo_messaging.envelope import new_id
from octavo_messaging.messages.wallet_commands import OpenTopUp
from octavo_runtime import faults
from octavo_runtime.service import IDLE, Idle

_DUE = """
    SELECT NULL::uuid, 'invoices' WHERE EXISTS (SELECT FROM uninvoiced)
    UNION ALL
    SELECT a.workspace_id, 'top_up' FROM auto_top_ups a LEFT JOIN top_ups t ON t.id = a.top_up_id
    WHERE stopped IS NULL AND (a.due_at <= now() OR top_up_id IS NOT NULL)
      AND coalesce(t.state, '') NOT IN ('pending', 'needs_review')
    UNION ALL
    SELECT workspace_id, 'closing' FROM wallets WHERE closed_at IS NOT NULL AND emptied_at IS NULL"""


class Upkeep:
    def __init__(self, database: Database, orders: Orders) -> None:
        self._database, self._orders = database, orders
        self._seller = invoices.seller(orders.shop, orders.providers.settings.support_email)

    def step(self) -> bool | Idle:
        with self._database.transaction() as tx:
            due = tx.all(_DUE)
        more = False
        for workspace_id, what in due:
            with self._database.transaction() as tx:
                if what == "invoices":
                    more = invoices.issue(tx, self._seller)
                    continue
                with wallets.locked(tx, [workspace_id]) as locked:
                    (self._top_up if what == "top_up" else self._empty)(tx, locked[workspace_id])
        return more or IDLE

    def _top_up(self, tx: Transaction, wallet: Wallet) -> None:
        if not (rule := auto_rules.load(tx, wallet)):
            return
        last = top_ups.load(tx, wallet, rule.top_up_id) if rule.top_up_id else None
        query = "SELECT this_month_micros FROM auto_top_ups_view WHERE workspace_id = %(id)s"
        rule, charge = auto_top_up.decide(wallet, rule, last, tx.value(query, id=wallet.workspace_id), tx.now)
        if charge:
            top_up_id, request = new_id(), OpenTopUp(rule.amount_micros, "saved_card", False, rule.card_id)
            refused = self._orders.open(tx, wallet, top_up_id, request, automatic=True)
            rule = auto_top_up.stop(wallet, rule, "not_possible") if refused else replace(rule, top_up_id=top_up_id)
            faults.point("billing.auto_top_up.before_commit")
        auto_rules.store(tx, wallet, rule)

    def _empty(self, tx: Transaction, wallet: Wallet) -> None:
        own = {"id": wallet.workspace_id}
        if wallet.held_micros or not tx.execute(
            "UPDATE wallets SET emptied_at = now() WHERE workspace_id = %(id)s AND emptied_at IS NULL", **own
        ):
            return
        rows = tx.all(
            "SELECT * FROM top_ups WHERE workspace_id = %(id)s AND state = 'confirmed' ORDER BY created_at DESC", **own
        )
        paid = [it for it in map(top_ups.from_row, rows) if self._orders.providers.can_refund(it)]
        for refund in pay_back(wallet, [(it, top_ups.adjustments_of(tx, it)) for it in paid], tx.now):
            top_ups.store_adjustment(tx, wallet, refund)
        faults.point("billing.closing.before_commit")
