"""Generated from schemas/avro/wallet.events. Do not edit."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class AutoTopUpStopped:
    """No automatic top-up is made until the owner sets it again, or with monthly_limit until next month."""

    amount_micros: int
    reason: str
    """declined, authentication_required, not_possible, card_removed, payment_reversed or monthly_limit."""


@dataclass(frozen=True, slots=True)
class CreditGranted:
    """The operator gave credit."""

    amount_micros: int


@dataclass(frozen=True, slots=True)
class HoldReleased:
    """A funded job is over: this is what its pages cost, and what came free."""

    book_id: str
    job_id: str
    pages: int
    charged_micros: int
    released_micros: int


@dataclass(frozen=True, slots=True)
class PaymentRestored:
    """A dispute was won, or the provider's refund failed, and the credit is back."""

    adjustment_id: str
    top_up_id: str
    kind: str
    """provider_refund or dispute."""
    amount_micros: int


@dataclass(frozen=True, slots=True)
class PaymentReversed:
    """A refund or dispute that began at the provider took credit out of the wallet."""

    adjustment_id: str
    top_up_id: str
    kind: str
    """provider_refund or dispute."""
    amount_micros: int


@dataclass(frozen=True, slots=True)
class RefundFailed:
    """A refund did not go through, and its credit is back in the wallet."""

    adjustment_id: str
    top_up_id: str
    amount_micros: int
    after_success: bool
    """Whether it had been reported as succeeded."""


@dataclass(frozen=True, slots=True)
class RefundSucceeded:
    """The provider has paid unspent credit back."""

    adjustment_id: str
    top_up_id: str
    amount_micros: int


@dataclass(frozen=True, slots=True)
class TopUpConfirmed:
    """A payment was credited."""

    top_up_id: str
    method: str
    amount_micros: int


@dataclass(frozen=True, slots=True)
class TopUpExpired:
    """The top-up ended with no credit."""

    top_up_id: str
    method: str
    amount_micros: int
    reason: str = "unpaid"
    """unpaid, unpaid_after_review, or closed_by_operator. Only with the last may money have been paid."""


@dataclass(frozen=True, slots=True)
class TopUpFailed:
    """The card was declined, or the provider refused to take the payment."""

    top_up_id: str
    method: str
    amount_micros: int
    reason: str
    """A code."""


@dataclass(frozen=True, slots=True)
class TopUpInReview:
    """The provider's answer is missing or conflicts, and the operator should look."""

    top_up_id: str
    method: str
    amount_micros: int
    reason: str
    """A code."""


WalletEvent = (
    AutoTopUpStopped
    | CreditGranted
    | HoldReleased
    | PaymentRestored
    | PaymentReversed
    | RefundFailed
    | RefundSucceeded
    | TopUpConfirmed
    | TopUpExpired
    | TopUpFailed
    | TopUpInReview
)
