"""What a payer is told in the same words on the screen and by mail."""


def not_credited(top_up_id: str, support_email: str | None) -> str:
    whom = f"write to {support_email}" if support_email else "ask whoever runs this service"
    return (
        "We reviewed this payment, and added no credit for it. "
        f"If money left your account and has not come back, {whom}, and quote top-up {top_up_id}."
    )


_AGAIN = "Set it again in your wallet"
_STOPPED = {
    "declined": f"The card was declined. {_AGAIN}, with another card or once your bank allows it.",
    "authentication_required": f"Your bank wants to confirm a payment with you. Top up by hand, and keep that card. {_AGAIN} then.",
    "card_removed": f"Its card was removed. {_AGAIN}, with another.",
    "payment_reversed": f"A payment was disputed at your bank, so we charge no card unasked. {_AGAIN} if you want it.",
    "monthly_limit": "Another would pass your monthly limit. It goes on next month, or when you raise the limit.",
}


def auto_top_up_stopped(reason: str) -> str:
    return _STOPPED.get(
        reason, f"The payment could not be made. Check your billing details and your card. {_AGAIN} then."
    )
