"""The wallet's commands."""

from dataclasses import dataclass, replace
from typing import Any

from octavo_billing import auto_rules, top_ups, wallets
from octavo_billing.domain.adjustment import request_refund
from octavo_billing.domain.auto_top_up import Rule
from octavo_billing.domain.top_up import TopUp, resolve
from octavo_billing.domain.wallet import Wallet
from octavo_billing.orders import CLOSED, NO_CARD, Orders, saved_card
from octavo_database import Transaction
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages.wallet_commands import (
    CloseWallet,
    EndAutoTopUp,
    GrantCredit,
    OpenTopUp,
    RecoverTopUp,
    RefundTopUp,
    RemoveCard,
    ReportTopUp,
    RequestPoll,
    ResolveTopUp,
    ResumeAdjustment,
    SetAutoTopUp,
)
from octavo_payments.model import ORDER, Evidence
from octavo_payments.providers import Providers

FORGETTABLE = (ReportTopUp, RequestPoll, ResumeAdjustment)
_REPORTERS = ("api", "reconciler")


@dataclass(frozen=True)
class Commands:
    providers: Providers
    orders: Orders

    def handle(self, tx: Transaction, commands: list[Message[Any]]) -> dict[str, Refusal]:
        with wallets.locked(tx, (c.key for c in commands), traces={c.key: c.trace for c in commands}) as locked:
            outcomes = {command.id: self._carry_out(tx, locked[command.key], command) for command in commands}
        return {id: refusal for id, refusal in outcomes.items() if refusal}

    def _carry_out(self, tx: Transaction, wallet: Wallet, command: Message[Any]) -> Refusal | None:
        match body := command.body:
            case GrantCredit() | SetAutoTopUp() if wallet.closed:
                return CLOSED
            case GrantCredit():
                if body.amount_micros <= 0:
                    return Refusal("bad_amount", "A credit must be more than zero.")
                wallet.grant(body.amount_micros, command.id, outbox.attachment(tx, "api", command).get("reason"))
            case OpenTopUp():
                return self.orders.open(tx, wallet, command.id, body)
            case RemoveCard():
                _remove_cards(tx, wallet, body.card_id)
                auto_rules.stop(tx, wallet, "card_removed", body.card_id)
            case SetAutoTopUp():
                return _set_rule(tx, wallet, body)
            case EndAutoTopUp():
                auto_rules.remove(tx, wallet)
            case CloseWallet():
                _close(tx, wallet)
            case RecoverTopUp():
                if attached := outbox.attachment(tx, "reconciler", command):
                    if not body.workspace_known:
                        _close(tx, wallet)
                    self.orders.recover(tx, ORDER.validate_python(attached))
            case ResumeAdjustment():
                _resume(tx, wallet, body.adjustment_id)
            case _:
                if (top_up := top_ups.load(tx, wallet, body.top_up_id)) is None:
                    return Refusal("not_found", "This workspace has no such top-up.")
                return self._change(tx, wallet, top_up, command)
        return None

    def _change(self, tx: Transaction, wallet: Wallet, top_up: TopUp, command: Message[Any]) -> Refusal | None:
        match body := command.body:
            case ReportTopUp() if body.sender in _REPORTERS:
                # The attachment goes once the report is answered, so a replay of the topic finds none.
                if attached := outbox.attachment(tx, body.sender, command):
                    evidence = Evidence.from_json(attached)
                    top_ups.weigh(tx, wallet, top_up, evidence, command.time, self.providers.settings)
                    if evidence.from_webhook:  # a poll sees more: refunds, disputes and the card
                        top_ups.request_poll(tx, top_up.id)
            case RequestPoll():
                top_ups.request_poll(tx, top_up.id)
            case ResolveTopUp():
                if not top_up.in_review:
                    return Refusal("not_in_review", f"This top-up is {top_up.state}, so there is nothing to decide.")
                if top_up.state == "confirmed" and not body.confirm:
                    return Refusal("already_credited", "It was credited. Settle the other payment, then confirm it.")
                ruling = outbox.attachment(tx, "api", command)
                resolved = resolve(top_up, confirm=body.confirm)
                top_ups.store(tx, wallet, top_up, resolved, ruling["operator"], ruling["reason"])
            case RefundTopUp():
                if not self.providers.can_refund(top_up):
                    return Refusal("not_refundable", "The account that took this payment is not set up here any more.")
                earlier = top_ups.adjustments_of(tx, top_up)
                refund = request_refund(wallet, top_up, earlier, command.id, body.amount_micros, tx.now)
                if isinstance(refund, Refusal):
                    return refund
                top_ups.store_adjustment(tx, wallet, refund)
        return None


def _remove_cards(tx: Transaction, wallet: Wallet, card_id: str | None = None) -> None:
    tx.execute(
        """UPDATE cards SET removed_at = now(), due_at = now(), brand = NULL, last4 = NULL, expires = NULL
           WHERE id = coalesce(%(id)s::uuid, id) AND workspace_id = %(workspace)s AND removed_at IS NULL""",
        id=card_id,
        workspace=wallet.workspace_id,
    )


def _set_rule(tx: Transaction, wallet: Wallet, wanted: SetAutoTopUp) -> Refusal | None:
    if not (card := saved_card(tx, wallet, wanted.card_id)):
        return NO_CARD
    # A charge that is under way answers this shortfall, whether or not its rule was removed meanwhile.
    under_way = tx.value(
        "SELECT id FROM top_ups WHERE workspace_id = %(id)s AND automatic AND state IN ('pending', 'needs_review')",
        id=wallet.workspace_id,
    )
    rule = Rule(wanted.below_micros, wanted.amount_micros, wanted.monthly_limit_micros, card.id, top_up_id=under_way)
    before = auto_rules.load(tx, wallet)
    if not before or replace(before, due_at=None, top_up_id=under_way) != rule:
        auto_rules.store(tx, wallet, rule if under_way else replace(rule, due_at=tx.now))
        tx.notify(wallets.UPKEEP)
    return None


def _close(tx: Transaction, wallet: Wallet) -> None:
    """Its balance is paid back later, once its books have given up their holds."""
    wallet.closed = True
    auto_rules.remove(tx, wallet)
    _remove_cards(tx, wallet)
    for statement in (
        "UPDATE wallets SET closed_at = now() WHERE workspace_id = %(id)s AND closed_at IS NULL",
        """UPDATE top_ups SET deadline = least(deadline, now()), step_at = now(),
               due_at = CASE WHEN lease_id IS NULL THEN now() ELSE due_at END
           WHERE workspace_id = %(id)s AND state = 'pending' AND step_at IS NOT NULL""",
    ):
        tx.execute(statement, id=wallet.workspace_id)
    tx.notify(wallets.UPKEEP)


def _resume(tx: Transaction, wallet: Wallet, adjustment_id: str) -> None:
    """A refund that the provider may not have is sent now. Any other step is the provider's, so it is asked."""
    if top_up_id := tx.value(
        """UPDATE adjustments SET due_at = CASE WHEN state = 'requested' AND lease_id IS NULL THEN now() ELSE due_at END
           WHERE id = %(id)s AND workspace_id = %(workspace)s RETURNING top_up_id""",
        id=adjustment_id,
        workspace=wallet.workspace_id,
    ):
        top_ups.request_poll(tx, top_up_id)
