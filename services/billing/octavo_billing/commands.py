"""The wallet's commands."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from octavo_billing import top_ups, wallets
from octavo_billing.domain.adjustment import request_refund
from octavo_billing.domain.top_up import TopUp, resolve
from octavo_billing.domain.wallet import Wallet
from octavo_database import Transaction
from octavo_messaging import outbox
from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages.wallet_commands import (
    GrantCredit,
    OpenTopUp,
    RefundTopUp,
    RemoveCard,
    ReportTopUp,
    RequestPoll,
    ResolveTopUp,
    ResumeAdjustment,
)
from octavo_payments.model import PROVIDER_OF, Evidence
from octavo_payments.providers import Providers

FORGETTABLE = (ReportTopUp, RequestPoll, ResumeAdjustment)
_REPORTERS = ("api", "reconciler")


@dataclass(frozen=True)
class Commands:
    providers: Providers
    public_url: str

    def handle(self, tx: Transaction, commands: list[Message[Any]]) -> dict[str, Refusal]:
        with wallets.locked(tx, (c.key for c in commands), traces={c.key: c.trace for c in commands}) as locked:
            outcomes = {command.id: self._carry_out(tx, locked[command.key], command) for command in commands}
        return {id: refusal for id, refusal in outcomes.items() if refusal}

    def _carry_out(self, tx: Transaction, wallet: Wallet, command: Message[Any]) -> Refusal | None:
        match body := command.body:
            case GrantCredit():
                if body.amount_micros <= 0:
                    return Refusal("bad_amount", "A credit must be more than zero.")
                wallet.grant(body.amount_micros, command.id, outbox.attachment(tx, "api", command).get("reason"))
            case OpenTopUp():
                return self._open(tx, wallet, command)
            case RemoveCard():
                _remove_card(tx, wallet, body.card_id)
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
                provider = self.providers.by_name[top_up.provider]
                if provider.missing or provider.live != top_up.live:  # the credit would leave, and the money never
                    return Refusal("not_refundable", "The account that took this payment is not set up here any more.")
                earlier = top_ups.adjustments_of(tx, top_up)
                refund = request_refund(wallet, top_up, earlier, command.id, body.amount_micros, tx.now)
                if isinstance(refund, Refusal):
                    return refund
                top_ups.store_adjustment(tx, wallet, refund)
        return None

    def _open(self, tx: Transaction, wallet: Wallet, command: Message[OpenTopUp]) -> Refusal | None:
        request, settings = command.body, self.providers.settings
        if problem := self.providers.amount_problem(request.amount_micros):
            return Refusal("bad_amount", problem)
        if problem := self.providers.method_problem(request.method):
            return Refusal("method_not_configured", problem)
        unpaid = "SELECT count(*) FROM top_ups WHERE workspace_id = %(id)s AND state = 'pending'"
        if tx.value(unpaid, id=wallet.workspace_id) >= settings.open_top_ups_max:
            detail = f"{settings.open_top_ups_max} top-ups are waiting to be paid. Pay one of those, or let it expire."
            return Refusal("too_many_top_ups", detail)
        card = None
        if request.method == "saved_card":
            card = tx.first(
                """SELECT customer, payment_method FROM cards
                   WHERE workspace_id = %(workspace)s AND removed_at IS NULL AND id = coalesce(%(id)s::uuid, id)
                   ORDER BY created_at DESC LIMIT 1""",
                workspace=wallet.workspace_id,
                id=request.card_id,
            )
            if card is None:
                return Refusal("no_saved_card", "There is no such saved card. Pay by card once, and choose to keep it.")
        provider = self.providers.by_name[PROVIDER_OF[request.method]]
        deadline = tx.now + timedelta(seconds=settings.top_up_seconds)
        top_up = TopUp(
            id=command.id,
            workspace_id=wallet.workspace_id,
            method=request.method,
            provider=provider.name,
            flow="card" if card else "checkout",
            amount_micros=request.amount_micros,
            live=provider.live,
            public_url=self.public_url.rstrip("/"),
            save_card=request.save_card and request.method == "stripe",
            customer=card and card.customer,
            payment_method=card and card.payment_method,
            created_at=tx.now,
            deadline=deadline,
            review_at=deadline + timedelta(seconds=settings.top_up_grace_seconds),
            step_at=tx.now,
        )
        top_ups.add(tx, top_up)
        return None


def _remove_card(tx: Transaction, wallet: Wallet, card_id: str) -> None:
    tx.execute(
        """UPDATE cards SET removed_at = now(), due_at = now(), brand = NULL, last4 = NULL, expires = NULL
           WHERE id = %(id)s AND workspace_id = %(workspace)s AND removed_at IS NULL""",
        id=card_id,
        workspace=wallet.workspace_id,
    )


def _resume(tx: Transaction, wallet: Wallet, adjustment_id: str) -> None:
    """A refund that the provider may not have is sent now. Any other step is the provider's, so it is asked."""
    if top_up_id := tx.value(
        """UPDATE adjustments SET due_at = CASE WHEN state = 'requested' AND lease_id IS NULL THEN now() ELSE due_at END
           WHERE id = %(id)s AND workspace_id = %(workspace)s RETURNING top_up_id""",
        id=adjustment_id,
        workspace=wallet.workspace_id,
    ):
        top_ups.request_poll(tx, top_up_id)
