"""The choice of a tier, and the operator's screens on engines and margins, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import SAMPLE, click, follow, look_at, press, says, sign_in
from tests.support.customer import Book

pytestmark = pytest.mark.timeout(600)


def test_a_customer_chooses_a_tier_by_its_price_and_the_operator_sees_the_margin(page, shop):
    customer = shop.stack.customer()
    sign_in(page, customer.key, shop.stack.url)
    page.locator("[name=file]").set_input_files(SAMPLE)
    page.get_by_label("Translate into").select_option("de")
    page.get_by_text("More options").click()
    page.locator("[name=tier]").select_option("publish")
    look_at(page, "upload-tier")
    press(page, "See the price")
    expect(page.get_by_role("radio", name="Publish")).to_be_checked()
    book = Book(customer, page.url.rpartition("/")[2])

    page.get_by_role("radio", name="Standard").check()
    quote = book.wait_for(tier="standard")["quote"]
    expect(page.locator(".price")).to_contain_text(quote.rstrip("0"))
    look_at(page, "tiers")
    click(page, "Translate the book")
    assert book.wait_for("complete")["charged"] == quote
    expect(page.locator("#heading")).to_contain_text("Standard")
    expect(page.get_by_role("radio")).to_have_count(0)

    page.goto(shop.stack.admin.post("/v1/sign-in-links").json()["url"])
    follow(page, "Engines")
    says(page, "Used by standard, best")
    look_at(page, "engines")
    follow(page, "Margins")
    look_at(page, "margins")
    page.locator("[name=by]").select_option("book")
    press(page, "Show")
    look_at(page, "margins-by-book")
    follow(page, book.id[:8])
    says(page, "Translate, at gpu")
    says(page, quote.rstrip("0"))
    look_at(page, "book-cost")
