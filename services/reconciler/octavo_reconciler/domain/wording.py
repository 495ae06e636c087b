"""Codes, counts and times as an operator would say them. What has no words here keeps its code."""

from datetime import datetime

_WORDS = {
    "stripe": "Stripe",
    "coinpayments": "CoinPayments",
    "paused_needs_credit": "waiting for credit",
    "paused_needs_capacity": "waiting for a GPU",
    "cancelling": "being cancelled",
    "importing": "being imported",
    "needs_review": "in review",
    "provider_refund": "refund made at the provider",
    "api": "the API",
    "pipeline": "the pipeline",
    "notifier": "the notifier",
    "reconciler": "the reconciler",
    "book.events": "book event",
    "wallet.events": "wallet event",
}
_WAIT = "A clear answer ends the review by itself."
_ASK = f"Check the key and the provider's status. {_WAIT}"
_COMPARE = "Compare its evidence with the provider's dashboard. Then confirm it, or refund it there and expire it."
_REVIEWS = {
    "provider_unreachable": ("could not be reached by its deadline", _ASK),
    "unclear_answer": ("refused the question, or gave an answer that Octavo does not know", _ASK),
    "still_in_flight": ("still has the payment on its way", f"Look the payment up at the provider. {_WAIT}"),
    "irregular_payment": (
        "reports a payment that is short, late or in the test coin",
        "Its evidence says which. CoinPayments returns short and late payments to the buyer, so expire those.",
    ),
    "reversed_before_credit": (
        "says that it was refunded or disputed before it was credited",
        "Expire it; or confirm it, and what went back is then taken off.",
    ),
    "second_payment": (
        "has a payment for it that belongs to another checkout or charge",
        "Refund the other payment at the provider, or grant it as credit. Then confirm or expire the top-up.",
    ),
    "workspace_erased": (
        "has a payment for it, and its workspace was erased, or is newer than the restored backup",
        "Refund it at the provider, and expire it.",
    ),
    "amount_differs": ("has it for another amount", _COMPARE),
    "currency_differs": ("has it in another currency", _COMPARE),
    "workspace_differs": ("has it for another workspace", _COMPARE),
    "customer_differs": ("has it for another customer", _COMPARE),
    "top_up_differs": ("has its payment under another top-up", _COMPARE),
    "live_mode_differs": ("has it in the other mode, test or live", _COMPARE),
    "terms_missing": ("says that it is paid, and not for what", _COMPARE),
}


def words(code: str) -> str:
    return _WORDS.get(code, code)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def review(reason: str, provider: str) -> tuple[str, str | None]:
    """Why a top-up is in review, and what to do about it."""
    cause, remedy = _REVIEWS.get(reason, (f"gave an answer that was filed as {reason}", None))
    return f"{words(provider)} {cause}", remedy
