"""When a saved card is charged unasked. One charge is open at a time, and each answers one shortfall."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from octavo_billing.domain.top_up import TopUp
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.messages.wallet_events import AutoTopUpStopped
from octavo_payments.model import AUTHENTICATION_REQUIRED


@dataclass(frozen=True)
class Rule:
    below_micros: int
    amount_micros: int
    monthly_limit_micros: int
    card_id: str
    due_at: datetime | None = None
    """When to answer a shortfall: at once, or next month if this month's limit is reached."""
    top_up_id: str | None = None
    """The last charge, until its end has been seen."""
    stopped: str | None = None
    """Why. Only the owner starts it again."""


def next_month(now: datetime) -> datetime:
    return (now.replace(day=28) + timedelta(days=4)).replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def stop(wallet: Wallet, rule: Rule, reason: str) -> Rule:
    if rule.stopped:
        return rule
    wallet.events.append(AutoTopUpStopped(rule.amount_micros, reason))
    return replace(rule, stopped=reason, due_at=None)


def decide(wallet: Wallet, rule: Rule, last: TopUp | None, this_month_micros: int, now: datetime) -> tuple[Rule, bool]:
    """The rule as it now stands, and whether to charge. `last` is the top-up that the rule names."""
    if last and last.state in ("pending", "needs_review"):
        return rule, False
    rule = replace(rule, top_up_id=None)
    if last and last.state != "confirmed":
        reasons = {AUTHENTICATION_REQUIRED: AUTHENTICATION_REQUIRED, "refused_by_provider": "not_possible"}
        return stop(wallet, rule, reasons.get(last.reason or "refused_by_provider", "declined")), False
    if rule.stopped or rule.due_at is None or rule.due_at > now:
        return rule, False
    if wallet.available_micros >= rule.below_micros:
        return replace(rule, due_at=None), False
    if this_month_micros + rule.amount_micros > rule.monthly_limit_micros:
        wallet.events.append(AutoTopUpStopped(rule.amount_micros, "monthly_limit"))
        return replace(rule, due_at=next_month(now)), False
    return replace(rule, due_at=None), True
