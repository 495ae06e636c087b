"""What became of a top-up, and how to tell its payer."""

from dataclasses import dataclass
from typing import Literal

from octavo_payments.model import AUTHENTICATION_REQUIRED
from octavo_payments.money import usd
from octavo_payments.wording import not_credited

State = Literal["pending", "confirmed", "expired", "failed", "needs_review"]
Outcome = Literal[
    "pending", "needs_review", "paid", "partly_refunded", "refunded", "disputed", "expired", "not_credited", "failed"
]
WAITING = "It is waiting for your payment."
_DECLINED = "The card was declined. Try another card, or ask your bank."
_FAILURES = {
    "refused_by_provider": "The payment provider refused this top-up. Try another way to pay, or tell us.",
    "link_lost": "The provider's answer was lost, so its invoice was cancelled. Start a new top-up.",
    AUTHENTICATION_REQUIRED: "Your bank wants to confirm this payment with you. Start a new top-up, and type the card in.",
    "insufficient_funds": "The card was declined for lack of funds. Try a smaller amount, or another card.",
    "expired_card": "The card has expired. Pay with another card.",
}


@dataclass(frozen=True)
class Facts:
    id: str
    state: State
    amount_micros: int
    reason: str | None = None
    refunded_micros: int = 0
    disputed_micros: int = 0
    closed_by_operator: bool = False


def describe(it: Facts, support_email: str | None = None) -> tuple[Outcome, str]:
    match it.state:
        case "pending":
            return "pending", WAITING
        case "needs_review":
            return (
                "needs_review",
                "We could not confirm this payment yet, and are looking into it. If you paid, do not pay again.",
            )
        case "failed":
            return "failed", f"{_FAILURES.get(it.reason or '', _DECLINED)} Nothing was charged."
        case "expired" if it.closed_by_operator:
            return "not_credited", not_credited(it.id, support_email)
        case "expired":
            return "expired", "Nothing was charged. If you did pay, the credit still arrives by itself."
    if it.disputed_micros:
        return "disputed", (
            f"The payment was disputed at the bank, so {usd(it.disputed_micros)} was taken out of your wallet. "
            "It comes back if the dispute is withdrawn or rejected."
        )
    if it.refunded_micros:
        return "refunded" if it.refunded_micros >= it.amount_micros else "partly_refunded", (
            f"{usd(it.refunded_micros)} has left your wallet, to go back to the card that paid. "
            "Banks take a few days to show it."
        )
    return "paid", "Thank you. Any book that was waiting for credit goes on by itself."
