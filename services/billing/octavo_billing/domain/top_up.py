"""Decides a top-up's state from what its provider says. Nothing else does. Evidence may come twice, late, or in any order."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from octavo_billing.domain.ledger import Entry, Kind
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.messages.wallet_events import TopUpConfirmed, TopUpExpired, TopUpFailed, TopUpInReview
from octavo_payments.model import AUTHENTICATION_REQUIRED, Evidence, Order, Status

State = Literal["pending", "confirmed", "expired", "failed", "needs_review"]
SECOND_PAYMENT, ERASED = "second_payment", "workspace_erased"
_STRENGTH = {Status.UNREACHABLE: 0, Status.IN_FLIGHT: 2, Status.CLOSED: 3, Status.CONFLICT: 4, Status.PAID: 5}


@dataclass(frozen=True, kw_only=True)
class TopUp(Order):
    method: str
    review_at: datetime
    """When no clear answer means a review."""
    step_at: datetime | None
    """When billing must next call the provider, to open it or to close it."""
    state: State = "pending"
    reason: str | None = None
    """Why it is in review or failed, or why its card was declined."""
    dismissed: str | None = None
    """The reason that the operator has ruled on, which does not open a review again."""
    evidence: Evidence | None = None
    """The strongest so far."""
    checkout_url: str | None = None
    tries: int = 0
    """Calls that billing has begun, counted before they are made."""
    automatic: bool = False
    added_tax_micros: int = 0
    """What the provider added, once it is paid."""
    tax_percent: Decimal | None = None
    reverse_charge: bool = False
    buyer: dict[str, Any] | None = None
    """The billing details by which the tax was looked up."""

    @property
    def all_tax_micros(self) -> int:
        return self.tax_micros + self.added_tax_micros

    @property
    def in_review(self) -> bool:
        return self.state == "needs_review" or (self.state == "confirmed" and self.reason is not None)

    def should_open(self, now: datetime) -> bool:
        return self.reference is None and self.state in ("pending", "needs_review") and now < self.deadline

    def credited_by(self, evidence: Evidence) -> bool:
        """Whether this is of the payment that was credited: only its refunds, disputes and card count."""
        return self.state == "confirmed" and self.payment is not None and evidence.payment == self.payment

    def on_file(self, *statuses: Status) -> bool:
        return self.evidence is not None and self.evidence.status in statuses


def judge(top_up: TopUp, evidence: Evidence, now: datetime, in_flight_wait: timedelta, erased: bool = False) -> TopUp:
    if _concerns_another(top_up, evidence):
        money = evidence.status in (Status.PAID, Status.CONFLICT)
        return _conflict(top_up, evidence, SECOND_PAYMENT) if money else top_up
    top_up = replace(
        top_up,
        reference=top_up.reference or evidence.reference,
        checkout_url=top_up.checkout_url or evidence.checkout_url,
    )
    if top_up.state == "confirmed":
        return replace(top_up, payment=top_up.payment or evidence.payment) if evidence.status is Status.PAID else top_up
    # Erasure comes first, so that a review's reason never suggests crediting a wallet that is gone.
    if reason := ERASED if erased and evidence.status is Status.PAID else _mismatch(top_up, evidence):
        judged = _conflict(top_up, evidence, reason)
    elif evidence.status is Status.PAID:
        judged = _paid(top_up, evidence)
    else:
        judged = _unpaid(_filed(top_up, evidence), evidence, now, in_flight_wait)
    return replace(judged, step_at=_next_step(judged, evidence, now))


def resolve(top_up: TopUp, *, confirm: bool) -> TopUp:
    """The operator's word on a review. A payment that is confirmed after an expiry still credits."""
    state: State = "confirmed" if confirm or top_up.state == "confirmed" else "expired"
    payment = top_up.payment
    if confirm and top_up.evidence and top_up.evidence.reference == top_up.reference:
        payment, top_up = payment or top_up.evidence.payment, _with_added_tax(top_up, top_up.evidence)
    step_at = None if state == "confirmed" else top_up.step_at
    return replace(top_up, state=state, reason=None, dismissed=top_up.reason, payment=payment, step_at=step_at)


def settle(wallet: Wallet, before: TopUp, after: TopUp) -> None:
    """What a judgement means for the wallet. Nothing leaves `confirmed`, so this credits once."""
    facts = (after.id, after.method, after.amount_micros)
    if after.state != before.state:
        if after.state == "confirmed":
            wallet.events.append(TopUpConfirmed(*facts))
            wallet.post(Entry(Kind.TOP_UP, after.amount_micros, after.id, top_up_id=after.id))
        elif after.state == "expired":
            unpaid = "unpaid_after_review" if before.in_review else "unpaid"
            wallet.events.append(TopUpExpired(*facts, reason="closed_by_operator" if after.dismissed else unpaid))
        elif after.state == "failed":
            wallet.events.append(TopUpFailed(*facts, reason=after.reason or ""))
    if after.in_review and not before.in_review:
        wallet.events.append(TopUpInReview(*facts, reason=after.reason or ""))


def _concerns_another(top_up: TopUp, evidence: Evidence) -> bool:
    """A stray checkout, or the try with a saved card that a checkout has replaced."""
    named = top_up.reference and evidence.reference
    return evidence.flow != top_up.flow or bool(named and evidence.reference != top_up.reference)


def _mismatch(top_up: TopUp, evidence: Evidence) -> str | None:
    if evidence.status is Status.CONFLICT:
        return "irregular_payment"
    if (terms := evidence.terms) is None:
        return "terms_missing" if evidence.status is Status.PAID else None
    differences = {
        "top_up_differs": terms.top_up_id != top_up.id,
        "workspace_differs": terms.workspace_id not in (None, top_up.workspace_id),
        "currency_differs": terms.currency != top_up.currency,
        "amount_differs": terms.amount_micros != top_up.due_micros,
        "live_mode_differs": terms.live != top_up.live,
        "customer_differs": top_up.customer not in (None, terms.customer),
        "reversed_before_credit": evidence.reversed_micros > 0,
    }
    return next((reason for reason, differs in differences.items() if differs), None)


def _conflict(top_up: TopUp, evidence: Evidence, reason: str) -> TopUp:
    if reason == top_up.dismissed or (top_up.reason == SECOND_PAYMENT and reason != SECOND_PAYMENT):
        return top_up
    state: State = "confirmed" if top_up.state == "confirmed" else "needs_review"
    return replace(top_up, state=state, reason=reason, evidence=replace(evidence, status=Status.CONFLICT))


def _with_added_tax(top_up: TopUp, evidence: Evidence) -> TopUp:
    if evidence.terms is None or top_up.state == "confirmed":
        return top_up
    return replace(top_up, added_tax_micros=evidence.terms.added_tax_micros)


def _paid(top_up: TopUp, evidence: Evidence) -> TopUp:
    top_up = _with_added_tax(top_up, evidence)
    if top_up.reason == SECOND_PAYMENT:  # the other payment still needs the operator
        return replace(top_up, state="confirmed", payment=evidence.payment)
    if evidence.from_webhook and top_up.on_file(Status.CONFLICT):  # it may be older, and it shows less than a poll
        return top_up
    return replace(top_up, state="confirmed", reason=None, evidence=evidence, payment=evidence.payment)


def _filed(top_up: TopUp, evidence: Evidence) -> TopUp:
    if top_up.evidence and _STRENGTH.get(evidence.status, 1) < _STRENGTH.get(top_up.evidence.status, 1):
        return top_up
    return replace(top_up, evidence=evidence)


def _unpaid(top_up: TopUp, evidence: Evidence, now: datetime, in_flight_wait: timedelta) -> TopUp:
    if top_up.state in ("expired", "failed") or top_up.on_file(Status.CONFLICT):
        return top_up
    if evidence.status is Status.IN_FLIGHT:
        top_up = replace(top_up, review_at=max(top_up.review_at, top_up.deadline + in_flight_wait))
    overdue = now >= top_up.review_at
    match evidence.status:
        case Status.CLOSED:
            return _closed(top_up, now)
        case Status.REFUSED if top_up.reference is None:
            return replace(top_up, state="failed", reason="refused_by_provider")
        case Status.ABSENT if top_up.reference is None and overdue:  # no link was ever shown, and no card was charged
            return replace(top_up, state="expired", reason=None)
        case Status.DECLINED if top_up.state == "pending" or now < top_up.deadline:
            return replace(top_up, state="pending", reason=evidence.detail)
        case Status.OPEN if top_up.state == "needs_review" and now < top_up.deadline:
            return replace(top_up, state="pending", reason=None)
        case Status.IN_FLIGHT if overdue:
            return replace(top_up, state="needs_review", reason="still_in_flight")
        case Status.UNCLEAR if top_up.state == "pending" and (overdue or not top_up.on_file(Status.IN_FLIGHT)):
            return replace(top_up, state="needs_review", reason="unclear_answer")
        case Status.UNREACHABLE if top_up.state == "pending" and overdue:
            return replace(top_up, state="needs_review", reason="provider_unreachable")
    return top_up


def _closed(top_up: TopUp, now: datetime) -> TopUp:
    if top_up.flow == "checkout":
        lost = top_up.checkout_url is None and now < top_up.deadline
        return replace(top_up, state="failed" if lost else "expired", reason="link_lost" if lost else None)
    if top_up.reason == AUTHENTICATION_REQUIRED and now < top_up.deadline and not top_up.automatic:
        return replace(top_up, flow="checkout", reference=None, reason=None, evidence=None, tries=0)
    return replace(top_up, state="failed", reason=(top_up.state == "pending" and top_up.reason) or "card_declined")


def _next_step(top_up: TopUp, evidence: Evidence, now: datetime) -> datetime | None:
    if top_up.state in ("confirmed", "failed") or top_up.on_file(Status.CLOSED):
        return None
    declined = evidence.status is Status.DECLINED or top_up.on_file(Status.DECLINED)
    unwanted = now >= top_up.deadline or top_up.checkout_url is None or top_up.state == "expired"
    if top_up.should_open(now) or (evidence.status is Status.OPEN and unwanted) or evidence.status is Status.DECLINED:
        return now
    if top_up.state != "pending":  # from here on it is the reconciler that keeps asking
        return top_up.deadline if now < top_up.deadline else None
    if declined or (top_up.checkout_url is None and top_up.on_file(Status.OPEN)):
        return now
    return top_up.review_at if top_up.on_file(Status.IN_FLIGHT) else top_up.deadline
