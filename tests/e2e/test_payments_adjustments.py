"""Money going back, and the statement that shows it all."""

import csv
import io
from decimal import Decimal

import psycopg
import pytest

from tests.support import books
from tests.support.payments import TopUp, balance_becomes
from tests.support.waiting import eventually


@pytest.fixture
def top_up(payer, stripe):
    """$10, paid by card, and polled since."""
    top_up = TopUp(payer)
    top_up.payment = stripe.pay(top_up.reference)
    top_up.wait_for("confirmed")
    top_up.poll()
    return top_up


def refunds_become(top_up, *states):
    eventually(lambda: tuple(refund["state"] for refund in top_up.file["refunds"]) == states, f"refunds {states}")


def statement(payer):
    return [(entry["kind"], Decimal(entry["amount"])) for entry in reversed(payer.items("/v1/wallet/entries", limit=2))]


def read_feed_now(stack):
    eventually(lambda: stack.sql("UPDATE reconciler.feeds SET due_at = now() WHERE lease_id IS NULL"))


@pytest.mark.parametrize("point", ["billing.refund.debited", "billing.refund.sent"])
def test_a_refund_is_made_once_though_billing_dies_and_stripe_forgets_its_key(payer, stripe, top_up, point):
    stripe.sends_webhooks = False
    stripe.fail(stripe.keys.clear, "/v1/refunds")
    payer.stack.arm(point)

    assert top_up.refund(amount="4.00").status_code == 201
    payer.stack.reached(point)

    refunds_become(top_up, "succeeded")
    eventually(lambda: not payer.stack.sql("SELECT FROM billing.adjustments WHERE due_at IS NOT NULL"))
    assert [refund["amount"] for refund in stripe.all("refund", payment_intent=top_up.payment)] == [400]
    assert top_up.poll()["refundable"] == "6.000000"
    assert statement(payer) == [("top_up", 10), ("refund", -4)]


def test_held_and_granted_credit_are_not_refunded(payer, stripe, runpod, top_up):
    book = payer.book(pages=2)
    runpod.script(book.on_page(1), "hold")
    runpod.script(book.on_page(2), "hold")
    book.do("process")
    held = eventually(lambda: payer.wallet["held"])
    everything = f"/v1/top-ups/{top_up.id}/refunds", {"amount": "10.00"}

    refused = eventually(lambda: (it := payer.http.post(everything[0], json=everything[1])).is_error and it)
    assert f"At most {(10 - held).quantize(Decimal('0.01'), 'ROUND_DOWN')} USD" in refused.json()["detail"]

    book.do("cancel")
    payer.credit("50")
    eventually(lambda: payer.wallet["available"] == 60)
    assert payer.http.post(everything[0], json=everything[1]).is_success
    refunds_become(top_up, "succeeded")
    assert (top_up.refund().json()["code"], payer.wallet["balance"]) == ("refund_too_large", 50)


def test_a_refund_that_fails_after_it_succeeded_returns_the_credit(payer, stripe, top_up):
    top_up.refund()
    refunds_become(top_up, "succeeded")

    stripe.end_refund(*stripe.all("refund", payment_intent=top_up.payment), "failed")

    refunds_become(top_up, "failed")
    assert statement(payer) == [("top_up", 10), ("refund", -10), ("refund_returned", 10)]


def test_a_refund_that_stripe_refuses_returns_the_credit(payer, stripe, top_up):
    stripe.fail(400, "POST /v1/refunds")
    top_up.refund()
    refunds_become(top_up, "failed")
    assert payer.wallet["balance"] == 10


def test_no_credit_leaves_for_a_refund_that_the_present_key_cannot_make(payer, top_up):
    payer.stack.sql("UPDATE billing.top_ups SET live = true WHERE id = %s", top_up.id)
    assert (top_up.refund().json()["code"], payer.wallet["balance"]) == ("not_refundable", 10)


def test_a_refund_waits_out_an_outage_and_then_the_processor(payer, stripe, top_up):
    stripe.fail(500, "POST /v1/refunds", times=2)
    stripe.refund_status = "pending"
    top_up.refund()
    refunds_become(top_up, "processing")

    stripe.end_refund(*stripe.all("refund", payment_intent=top_up.payment), "succeeded")

    refunds_become(top_up, "succeeded")
    assert payer.wallet["balance"] == 0


@pytest.mark.parametrize("webhooks", [True, False])
def test_a_refund_made_at_stripe_is_taken_from_the_wallet_once(payer, stripe, top_up, webhooks):
    stripe.sends_webhooks = webhooks
    refund = stripe.refund(top_up.payment, 300)
    if not webhooks:
        read_feed_now(payer.stack)
    balance_becomes(payer, 7)

    stripe.deliver(*stripe.webhooks_of(refund["id"]))
    top_up.poll()

    assert statement(payer) == [("top_up", 10), ("reversal", -3)]


@pytest.mark.parametrize("webhooks", [True, False])
def test_a_dispute_can_overdraw_the_wallet_and_winning_it_resumes_the_books(payer, stripe, top_up, webhooks):
    stripe.sends_webhooks = webhooks
    spent = Decimal(payer.book(pages=1).translate()["charged"])
    dispute = stripe.dispute(top_up.payment)
    if not webhooks:
        read_feed_now(payer.stack)
    balance_becomes(payer, -spent)
    book = payer.book(pages=1)
    book.do("process")
    book.wait_for("paused_needs_credit")

    stripe.end_dispute(dispute, "won")
    if not webhooks:
        read_feed_now(payer.stack)

    balance_becomes(payer, 10 - spent - Decimal(book.wait_for("complete")["charged"]))


def test_the_statement_sums_to_the_balance_and_is_safe_in_a_spreadsheet(payer, top_up):
    book = payer.upload(books.epub(title="=1+1, Café; @SUM(A1)"), "book.epub")
    done = book.translate()
    charged = Decimal(done["charged"])
    balance_becomes(payer, 10 - charged)

    answer = payer.get("/v1/wallet/entries", format="csv")

    assert statement(payer) == [("top_up", 10), ("charge", -charged)]
    charge, paid = csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))
    assert (charge["description"], charge["amount"], charge["book_id"]) == (
        "'=1+1, Café;' @SUM(A1)",
        f"-{charged}",
        book.id,
    )
    assert (int(charge["pages"]), paid["top_up_id"]) == (done["pages"]["translated"], top_up.id)

    payer.http.delete(book.path).raise_for_status()
    eventually(lambda: payer.items("/v1/wallet/entries")[0]["description"] == "A deleted book")


@pytest.mark.parametrize("table", ["entries", "top_up_history"])
def test_the_database_refuses_to_alter_the_ledger_or_the_audit_trail(stack, table):
    for statement in ("UPDATE billing.{} SET reason = 'x'", "DELETE FROM billing.{}", "TRUNCATE billing.{}"):
        with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
            stack.sql(statement.format(table))
