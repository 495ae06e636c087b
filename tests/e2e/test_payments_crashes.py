"""A process dies, or an answer is lost, between a provider's act and our record of it."""

from tests.support.payments import TopUp
from tests.support.waiting import eventually


def test_billing_killed_before_it_stored_the_checkout_finds_the_same_one(payer, stripe):
    stripe.fail(stripe.keys.clear, "/v1/checkout/sessions")
    payer.stack.arm("billing.top_up.opened")

    top_up = TopUp(payer, wait=False)

    payer.stack.reached("billing.top_up.opened")
    link = eventually(lambda: top_up.status["checkout_url"], "the link")
    assert [session["url"] for session in stripe.all("checkout.session", top_up_id=top_up.id)] == [link]


def test_an_invoice_whose_link_was_lost_is_cancelled_and_not_made_again(payer, coinpayments):
    coinpayments.fail("answer_lost", "POST /api/v2", times=1)
    top_up = TopUp(payer, "coinpayments")
    assert "Start a new top-up" in top_up.wait_for("failed")["error"]
    assert [invoice["status"] for invoice in coinpayments.all(top_up.id)] == ["cancelled"]


def test_billing_killed_on_hearing_of_a_last_moment_payment_still_credits_it(payer, stripe):
    stripe.sends_webhooks = False
    top_up = TopUp(payer)
    reference = top_up.reference
    stripe.fail(lambda: stripe.pay(reference), "POST", reference, times=1)
    payer.stack.arm("billing.top_up.closed")

    top_up.pass_deadline()

    payer.stack.reached("billing.top_up.closed")
    top_up.wait_for("confirmed")
    assert (top_up.states, top_up.credits) == (["pending", "confirmed"], [10_000_000])


def test_a_webhook_is_stored_before_it_is_acknowledged_and_credits_once_though_billing_dies(payer, stripe):
    stripe.sends_webhooks = False
    top_up = TopUp(payer)
    stripe.fail(500, "GET", top_up.reference)  # so that no poll can be what credits it
    stripe.pay(top_up.reference)
    (webhook,) = stripe.webhooks_of(top_up.reference)

    payer.stack.arm("api.command.before_commit", "fail")
    assert stripe.deliver(webhook).status_code >= 500
    assert top_up.credits == []

    payer.stack.arm("billing.top_up.credited")
    assert stripe.deliver(webhook).status_code == 200
    payer.stack.reached("billing.top_up.credited")
    assert top_up.credits == [10_000_000]
