"""A stranger's way through the shop, and the operator's pages about it."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import HOSTILE, SAMPLE, choose, click, download, follow, look_at, press, says, sign_in
from tests.e2e.test_payments_cards import card  # noqa: F401
from tests.support.replica import api_replicas
from tests.support.visitor import Visitor
from tests.unit.documents.desk import pdf_text

LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle cx="4.5" cy="4.5" r="4" fill="#8a2b3c"/></svg>'
)


def test_a_stranger_sees_prices_a_sample_and_who_reads_the_text(page):
    page.goto("/")
    says(page, "$4.80")
    page.get_by_label("Words in your book").fill("120,000")
    press(page, "Estimate")
    for text in ("$7.20", "t5-small", "Our own servers", "A book is kept until you delete it"):
        says(page, text)
    look_at(page, "front")


@pytest.mark.slow
def test_a_shop_has_its_own_face_and_records_who_accepted_which_terms(page, stack, customer, tmp_path):
    (tmp_path / "terms.md").write_text(f"\ufeff# Our terms\r\n\r\nBe *kind*. {HOSTILE}")
    (tmp_path / "imprint.md").write_text("Harbour & Sons GmbH")
    (tmp_path / "logo.svg").write_text(LOGO)
    own = {"OCTAVO_SHOP_FOLDER": str(tmp_path), "OCTAVO_SHOP_NAME": "Harbour & Sons", "OCTAVO_SHOP_COLOUR": "#8a2b3c"}
    with api_replicas(stack, **own) as (url,):
        page.goto(url)
        expect(page).to_have_title("Book translation · Harbour & Sons")
        expect(page.get_by_role("button", name="Email me a link")).to_have_css("background-color", "rgb(138, 43, 60)")
        look_at(page, "front-branded")
        follow(page, "Imprint")
        says(page, "Harbour & Sons GmbH")

        assert "terms are new" in Visitor(url, customer.key).post("/wallet/top-ups", amount="5", method="stripe").text
        sign_in(page, customer.key, url)
        says(page, HOSTILE.split('"')[0])
        look_at(page, "terms")
        page.get_by_label("I accept these terms").check()
        press(page, "Go on")
        choose(page, SAMPLE)
        page.get_by_label("I have the right to translate it").check()
        press(page, "See the price")
        version = customer.http.get(f"{url}/v1/shop").json()["terms_version"]

    logged = {it["action"]: it for it in customer.items("/v1/activity")}
    assert logged["terms_accepted"]["subject"] == version and logged["rights_confirmed"]["title"] == "The Last Ferry"
    assert "Be *kind*" in stack.sql("SELECT markdown FROM api.terms WHERE version = %s", version)[0].markdown


def test_an_owner_gets_invoices_sets_a_top_up_takes_everything_and_leaves(page, stack, payer, card):  # noqa: F811
    payer.book(1).translate()
    sign_in(page, payer.key, "/wallet")
    page.get_by_text("Turn it on").click()
    press(page, "Save")
    says(page, "whenever less than $5.00 is available")
    says(page, "+$20.00")
    look_at(page, "wallet-automatic")
    follow(page, "Invoices and billing details")
    assert "20.00 USD" in pdf_text(download(page, lambda: click(page, "Invoice INV-", "link")))
    page.get_by_label("Name or company").fill(HOSTILE)
    page.get_by_label("Address").fill("Kai 2\nHamburg")
    page.get_by_label("Country").select_option("DE")
    look_at(page, "invoices")
    press(page, "Save")

    sign_in(page, stack.info["admin_key"], f"/operator/workspaces/{payer.id}")
    says(page, "Kai 2")
    look_at(page, "operator-workspace")
    page.get_by_label("Reason").fill(HOSTILE)
    press(page, "Suspend")
    page.goto("/")
    says(page, "This workspace is suspended")
    page.goto(f"/operator/workspaces/{payer.id}")
    press(page, "Restore this workspace")
    follow(page, "Money")
    look_at(page, "operator-money")

    page.goto("/settings")
    assert (
        "statement.csv"
        in zipfile.ZipFile(io.BytesIO(download(page, lambda: click(page, "Download everything", "link")))).namelist()
    )
    follow(page, "Erase this workspace")
    says(page, "goes back to the card that paid")
    look_at(page, "erase")
    page.get_by_label("To confirm").fill(payer.id)
    press(page, "Erase it for good")
    says(page, "Your workspace is being erased")
