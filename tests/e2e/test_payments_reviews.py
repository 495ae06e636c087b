"""A top-up with no clear answer, or a conflicting one, is neither credited nor written off."""

from tests.support.payments import TopUp
from tests.support.racing import at_once
from tests.support.waiting import eventually


def findings(payer):
    payer.stack.admin.post("/v1/admin/reconcile").raise_for_status()
    query = {"workspace_id": payer.id, "check": "top_up_in_review"}
    return {finding["subject"] for finding in payer.stack.admin.get("/v1/admin/findings", params=query).json()["items"]}


def test_with_no_clear_answer_by_the_deadline_it_goes_to_review_and_the_others_go_on(payer, stripe):
    *top_ups, other = [TopUp(payer) for _ in range(4)]
    references = [top_up.reference for top_up in top_ups]
    for fate, reference in zip([503, "hang", 404], references, strict=True):
        stripe.fail(fate, reference)

    for top_up in (*top_ups, other):
        top_up.pass_deadline()

    other.wait_for("expired")
    files = [top_up.wait_for("needs_review") for top_up in top_ups]
    assert [file["reason"] for file in files] == ["provider_unreachable", "provider_unreachable", "unclear_answer"]
    assert [file["reference"] for file in files] == references
    assert [file["evidence"]["detail"] for file in files] == ["open, unpaid", "open, unpaid", "HTTP 404"]
    queue = payer.stack.admin.get("/v1/admin/top-ups").json()["items"]
    assert [item["id"] for item in queue if item["workspace_id"] == payer.id] == [top_up.id for top_up in top_ups]


def test_a_payment_confirmed_during_a_review_is_credited_and_its_finding_closes(payer, stripe):
    stripe.sends_webhooks = False
    top_up = TopUp(payer)
    stripe.fail(503, top_up.reference)
    top_up.pass_deadline()
    top_up.wait_for("needs_review")
    eventually(lambda: findings(payer) == {top_up.id}, "its finding")

    stripe.pay(top_up.reference)
    stripe.recover()

    top_up.wait_for("confirmed", reason=None)
    assert top_up.credits == [10_000_000]
    eventually(lambda: not findings(payer), "its finding to close")


def test_a_payment_that_differs_from_what_was_frozen_goes_to_review(payer, stripe):
    changes = {
        "amount_differs": {"amount_total": 100},
        "currency_differs": {"currency": "eur"},
        "live_mode_differs": {"livemode": True},
        "workspace_differs": {"metadata": {"workspace_id": "another"}},
    }
    top_ups = {reason: TopUp(payer) for reason in changes}
    for reason, top_up in top_ups.items():
        stripe.objects[top_up.reference].update(changes[reason])
        stripe.pay(top_up.reference)

    for reason, top_up in top_ups.items():
        top_up.wait_for("needs_review", reason=reason)
        assert (top_up.poll()["state"], top_up.credits) == ("needs_review", [])


def test_a_short_coin_payment_stays_in_review_whatever_weaker_answers_follow(payer, coinpayments):
    top_up = TopUp(payer, "coinpayments")
    coinpayments.pay(top_up.reference, share=0.6)
    evidence = top_up.wait_for("needs_review", reason="irregular_payment")["evidence"]

    coinpayments.invoices[top_up.reference].update(status="timedOut", payments=[])
    assert top_up.poll()["last_outcome"] == "closed: timedOut"
    coinpayments.fail(500, top_up.reference)
    file = top_up.poll()

    assert (file["state"], file["evidence"]["detail"].lower()) == ("needs_review", evidence["detail"].lower())
    assert top_up.credits == []


def test_an_operators_ruling_is_recorded_and_cannot_credit_twice(payer, stripe):
    top_up = TopUp(payer)
    stripe.objects[top_up.reference]["currency"] = "eur"
    stripe.pay(top_up.reference)
    top_up.wait_for("needs_review")

    answers = at_once(*[lambda: top_up.rule("confirm", operator="night shift", reason="Paid in euros")] * 2)
    stripe.objects[top_up.reference]["currency"] = "usd"
    (ruling,) = [change for change in top_up.poll()["history"] if change["operator"]]

    assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert (ruling["state"], ruling["operator"], ruling["note"]) == ("confirmed", "night shift", "Paid in euros")
    assert ruling["time"] and ruling["evidence"]["terms"]["currency"] == "eur"
    assert top_up.credits == [10_000_000]


def test_a_review_that_the_operator_expired_is_not_opened_again_by_the_same_conflict(payer, coinpayments):
    top_up = TopUp(payer, "coinpayments")
    coinpayments.pay(top_up.reference, share=0.5)
    top_up.wait_for("needs_review")

    assert top_up.rule("expire", reason="  ").status_code == 422
    assert top_up.rule("expire", reason="Short; CoinPayments refunds it").json()["state"] == "expired"

    assert (top_up.poll()["state"], top_up.credits) == ("expired", [])
