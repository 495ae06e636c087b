"""Refunds and disputes. The ledger follows the provider: credit is out of the wallet while the money is out of our hands."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, get_args

from octavo_billing.domain.ledger import Entry, Kind
from octavo_billing.domain.top_up import TopUp
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.envelope import Refusal, derived_id
from octavo_messaging.messages.wallet_events import PaymentRestored, PaymentReversed, RefundFailed, RefundSucceeded
from octavo_payments.model import Reversal
from octavo_payments.money import CENT, share, usd

State = Literal["requested", "processing", "succeeded", "failed"]
_STATES: dict[str, State] = {"pending": "processing", "taken": "succeeded", "returned": "failed"}
_STEPS = get_args(State)


@dataclass(frozen=True)
class Adjustment:
    id: str
    """Also the idempotency key of our own refund, and the name that it carries at the provider."""
    top_up_id: str
    kind: Literal["refund", "provider_refund", "dispute"]
    state: State
    amount_micros: int
    seen_at: datetime
    """When the provider was asked for the answer that this state rests on."""
    reference: str | None = None
    debited_micros: int = 0
    moves: int = 0
    tax_micros: int = 0
    """Goes back to the payer with the amount, and never touches the wallet."""

    @property
    def total_micros(self) -> int:
        return self.amount_micros + self.tax_micros


def request_refund(
    wallet: Wallet, top_up: TopUp, earlier: list[Adjustment], refund_id: str, amount_micros: int | None, now: datetime
) -> Adjustment | Refusal:
    """The credit leaves the wallet before the provider is asked, so that it cannot be spent meanwhile."""
    if top_up.state != "confirmed":
        return Refusal("not_paid", f"Only a confirmed top-up can be refunded, and this one is {top_up.state}.")
    if top_up.provider != "stripe" or top_up.payment is None:
        return Refusal(
            "not_refundable", "Only a card payment can be refunded here. Ask the operator to return this one."
        )
    left = top_up.amount_micros - sum(adjustment.debited_micros for adjustment in earlier)
    most = max(0, min(left, wallet.refundable_micros)) // CENT * CENT
    amount = most if amount_micros is None else amount_micros
    if not 0 < amount <= most or amount % CENT:
        return Refusal(
            "refund_too_large",
            f"At most {usd(most)} of this top-up can be refunded, in whole cents. Credit that is spent, "
            "granted or already refunded cannot be; pause a book to free what it holds.",
        )
    so_far = share(top_up.all_tax_micros, top_up.amount_micros - left + amount, top_up.amount_micros)
    tax = max(0, so_far - sum(it.tax_micros for it in earlier if it.debited_micros))
    return _move(wallet, Adjustment(refund_id, top_up.id, "refund", "requested", amount, now, tax_micros=tax))


def pay_back(wallet: Wallet, paid: list[tuple[TopUp, list[Adjustment]]], now: datetime) -> list[Adjustment]:
    """Empties a closed wallet: all that can be is refunded, to the payments in the order given, and grants lapse."""
    tried = [request_refund(wallet, it, earlier, derived_id(it.id, "closing"), None, now) for it, earlier in paid]
    wallet.lapse()
    return [refund for refund in tried if isinstance(refund, Adjustment)]


def follow(
    wallet: Wallet, top_up: TopUp, known: list[Adjustment], reversal: Reversal, asked_at: datetime
) -> Adjustment | None:
    """Bring the adjustment that this refund or dispute belongs to up to date, or begin one. None if it is old news."""
    state = _STATES[reversal.status]
    before = _match(known, reversal)
    if before is None:
        adjustment_id = derived_id(top_up.id, reversal.reference)
        kind: Literal["provider_refund", "dispute"] = "dispute" if reversal.kind == "dispute" else "provider_refund"
        before = Adjustment(adjustment_id, top_up.id, kind, state, 0, asked_at)
    elif (before.state != "requested" and asked_at < before.seen_at) or _overtaken(before, reversal, state):
        return None
    amount, tax = _credit_and_tax(top_up, known, before, reversal)
    after = replace(before, state=state, seen_at=asked_at, reference=reversal.reference)
    after = _move(wallet, replace(after, amount_micros=amount, tax_micros=tax))
    facts = (after.id, after.top_up_id)
    if after.kind != "refund":
        if change := after.debited_micros - before.debited_micros:
            wallet.events.append((PaymentReversed if change > 0 else PaymentRestored)(*facts, after.kind, abs(change)))
    elif state == "succeeded" != before.state:
        wallet.events.append(RefundSucceeded(*facts, amount))
    elif state == "failed" != before.state:
        wallet.events.append(RefundFailed(*facts, amount, after_success=before.state == "succeeded"))
    return after


def _credit_and_tax(top_up: TopUp, known: list[Adjustment], before: Adjustment, reversal: Reversal) -> tuple[int, int]:
    """The tax is rounded over all that has gone back, so that the parts of a payment add up to the whole."""
    paid = top_up.amount_micros + top_up.all_tax_micros
    total = min(reversal.amount_micros, paid)  # a dispute can be for more than the payment
    if total == before.total_micros:
        return before.amount_micros, before.tax_micros
    others = [it for it in known if it.id != before.id and it.debited_micros]
    so_far = share(top_up.all_tax_micros, total + sum(it.total_micros for it in others), paid)
    tax = min(max(0, so_far - sum(it.tax_micros for it in others)), total - CENT) if total else 0
    return total - tax, tax


def _match(known: list[Adjustment], reversal: Reversal) -> Adjustment | None:
    same = (it for it in known if it.reference and it.reference == reversal.reference)
    ours = (it for it in known if it.id == reversal.adjustment_id and not (it.reference and reversal.reference))
    return next(same, None) or next(ours, None)


def _overtaken(before: Adjustment, reversal: Reversal, state: State) -> bool:
    """An answer that was asked for later may still have been given earlier, since billing and the reconciler both ask.

    A refund that the provider has only goes forward, whereas a dispute can turn any number of times.
    """
    backward = before.kind != "dispute" and _STEPS.index(state) < _STEPS.index(before.state)
    return before.reference is not None and (backward or reversal.reference is None)


def _move(wallet: Wallet, adjustment: Adjustment) -> Adjustment:
    due = 0 if adjustment.state == "failed" else adjustment.amount_micros
    if not (change := due - adjustment.debited_micros):
        return adjustment
    out, back = (
        (Kind.REFUND, Kind.REFUND_RETURNED) if adjustment.kind == "refund" else (Kind.REVERSAL, Kind.REVERSAL_RETURNED)
    )
    cause = derived_id(adjustment.id, adjustment.moves)
    wallet.post(
        Entry(
            out if change > 0 else back, abs(change), cause, top_up_id=adjustment.top_up_id, adjustment_id=adjustment.id
        )
    )
    return replace(adjustment, debited_micros=due, moves=adjustment.moves + 1)
