"""What a payer is told in the same words on the screen and by mail."""


def not_credited(top_up_id: str, support_email: str | None) -> str:
    whom = f"write to {support_email}" if support_email else "ask whoever runs this service"
    return (
        "We reviewed this payment, and added no credit for it. "
        f"If money left your account and has not come back, {whom}, and quote top-up {top_up_id}."
    )
