"""The money screens say what happened, and ask before they move money."""

import re
import uuid
from decimal import Decimal

import lxml.html
import pytest
from playwright.sync_api import expect

from tests.console.test_browser import click, follow, look_at, press, says, sign_in
from tests.plugins.payments import SUPPORT_EMAIL
from tests.support.payments import TopUp, balance_becomes
from tests.support.visitor import Visitor
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(600)  # the first may have to install Chromium


def paid(payer, stripe, **options):
    top_up = TopUp(payer, **options)
    top_up.payment = stripe.pay(top_up.reference)
    top_up.wait_for("confirmed")
    return top_up


def test_a_review_is_ruled_only_by_its_button_and_a_yes_and_the_payer_is_told(page, stack, payer, stripe):
    top_up, asked, posted = TopUp(payer, amount="40.00"), [], []
    stripe.objects[top_up.reference]["amount_total"] = 500
    stripe.pay(top_up.reference)
    name = top_up.wait_for("needs_review")["workspace_name"]
    sign_in(page, stack.info["admin_key"], f"/operator/reviews/{top_up.id}")
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url.rpartition("/")[2]))
    says(page, re.compile(rf"Customer\s+{name}"))

    page.get_by_label("Your reason").fill("Short.")
    page.get_by_label("Your name").fill("Night shift")
    page.keyboard.press("Enter")
    look_at(page, "operator-review-open")
    press(page, "Close it with no credit")

    assert posted == ["expire", "expire"]
    assert asked == [f"Close this top-up of 40.00 USD with no credit? “{name}” will be told so."]
    assert (top_up.status["outcome"], top_up.credits) == ("not_credited", [])
    eventually(lambda: "top_up_not_credited" in [it["kind"] for it in payer.items("/v1/notifications")])
    sign_in(page, payer.key, "/notifications")
    follow(page, "was not credited")
    says(page, f"write to {SUPPORT_EMAIL}, and quote top-up {top_up.id}")
    expect(page.get_by_role("main")).not_to_contain_text("Nothing was charged")
    look_at(page, "top-up-not-credited")

    page.goto("/wallet")
    page.context.set_offline(True)
    click(page, "Top up")
    expect(page.get_by_role("alert")).to_contain_text("Octavo cannot be reached")


def test_without_scripts_a_page_asks_first_and_refunds_and_disputes_show_everywhere(stack, payer, stripe):
    refunded, disputed = paid(payer, stripe, save_card=True), paid(payer, stripe, amount="7.00")
    visitor, operator = Visitor(stack.url, payer.key), Visitor(stack.url, stack.info["admin_key"])
    [card] = eventually(lambda: payer.items("/v1/wallet/cards"), "the card")
    charge = visitor.post("/wallet/top-ups", amount="5", method=f"saved_card:{card['id']}")
    gift = operator.post(f"/operator/workspaces/{payer.id}/credits", amount="1,000", reason="Slip")
    assert "Charge 5.00 USD to your card ending in 4242 now?" in charge.text
    assert "Give 1000.00 USD" in gift.text
    assert "from 1.00 to 10,000.00 USD" in visitor.post("/wallet/top-ups", amount="2000000", method="stripe").text
    path = f"/wallet/top-ups/{refunded.id}/refunds"
    assert visitor.post(path, confirmed="Take 3.00 USD out of your wallet, and pay it back to your card?").is_error

    [form] = lxml.html.fromstring(visitor.post(path).text).forms
    assert (payer.wallet["balance"], len(payer.items("/v1/top-ups"))) == (17, 2)
    visitor.http.post(form.action, data=dict(form.form_values(), confirmed=form.find("button").get("value")))
    balance_becomes(payer, 7)
    dispute = stripe.dispute(disputed.payment)
    balance_becomes(payer, 0)

    assert visitor.page("/wallet/top-ups").xpath("//main//*[contains(@class, 'badge')]/text()") == [
        "Disputed",
        "Refunded",
    ]
    assert "$7.00 was disputed" in visitor.page(f"/wallet/top-ups/{disputed.id}").text_content()
    assert [it["kind"] for it in payer.items(f"/v1/top-ups/{disputed.id}/refunds")] == ["dispute"]
    before = stack.admin.get("/v1/admin/refunds").json()
    assert [it["kind"] for it in before["items"] if it["workspace_id"] == payer.id] == ["dispute", "refund"]
    overview = " ".join(operator.page("/operator").text_content().split())
    assert f"Disputed${Decimal(before['disputed']):,.2f}" in overview
    assert f"Dispute: {before['items'][0]['workspace_name']}" in overview

    stripe.end_dispute(dispute, "won")
    balance_becomes(payer, 7)
    assert disputed.status["outcome"] == "paid"
    assert Decimal(stack.admin.get("/v1/admin/refunds").json()["disputed"]) == Decimal(before["disputed"]) - 7


def test_findings_appear_on_an_open_overview_and_a_note_being_typed_stays(page, stack, customer):
    def plant():
        summary = uuid.uuid4().hex
        stack.sql(
            """INSERT INTO reconciler.findings
               VALUES (gen_random_uuid(), 'planted', 'event', %s, %s, %s, 'Look.', now(), now(), 1, 'open')""",
            *(summary, customer.id, summary),
        )
        page.evaluate("void live.refresh()")  # as its timer does
        says(page, summary)
        return page.locator("#findings li", has_text=summary)

    sign_in(page, stack.info["admin_key"], "/operator")
    try:
        first = plant()
        first.locator("summary").click()
        first.get_by_label("A note").press_sequentially("Half")
        second = plant()
        page.keyboard.type(" a note")

        expect(first.get_by_label("A note")).to_have_value("Half a note")
        expect(second.get_by_label("A note")).to_be_hidden()
        expect(second).to_contain_text("Customer:")
        look_at(page, "operator-overview-live")
    finally:
        stack.sql("DELETE FROM reconciler.findings WHERE check_name = 'planted'")


@pytest.mark.slow
def test_the_oldest_of_many_top_ups_can_be_reached_and_refunded(page, stack, payer, stripe):
    oldest = paid(payer, stripe)
    for _ in range(25):
        last = paid(payer, stripe, amount="1.00")
    stripe.dispute(last.payment)
    balance_becomes(payer, 34)
    sign_in(page, payer.key, "/wallet")
    look_at(page, "wallet-many")

    follow(page, "All top-ups")
    follow(page, "Older")
    look_at(page, "top-ups")
    follow(page, "Refund up to $10.00")
    press(page, "Refund the unspent")

    balance_becomes(payer, 24)
    page.goto(f"/wallet/top-ups/{oldest.id}")
    says(page, "$10.00 was refunded")
    look_at(page, "top-up-refunded")
    sign_in(page, stack.info["admin_key"], "/operator")
    follow(page, "All of them")
    look_at(page, "operator-refunds")
