"""Names and style in a tier that reads, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import HOSTILE, click, follow, look_at, press, says, sign_in
from tests.e2e.test_notes import changed, outdated, put, read, spelling_sent
from tests.e2e.test_steps import novel

pytestmark = pytest.mark.timeout(600)


def test_a_customer_approves_the_names_first_and_later_has_the_pages_of_a_changed_name_redone(page, shop):
    customer = shop.stack.customer()
    book = novel(customer, 3)
    sign_in(page, customer.key, f"{shop.stack.url}/books/{book.id}")
    page.get_by_label("Let me approve the names first").check()
    look_at(page, "notes-ask")
    press(page, "Translate the book")
    says(page, "waits for you to approve its notes")
    look_at(page, "notes-waiting")

    follow(page, "See the notes")
    page.get_by_label("In German: Ash").fill("Esche")
    page.get_by_label("Who they are: Birch").fill(HOSTILE)
    put(book, changed(read(book)[0], "Ash", translation="Asche")).raise_for_status()
    click(page, "Save, approve and translate")
    expect(page.locator(".theirs")).to_contain_text("Asche")
    expect(page.get_by_label("Who they are: Birch")).to_have_value(HOSTILE)
    assert book.status["blocked_on"] == "notes"
    look_at(page, "notes-conflict")
    press(page, "Save, approve and translate")
    book.wait_for("complete")
    assert spelling_sent(shop, book, 1) == "Esche" and read(book)[0]["people"][1]["note"] == HOSTILE

    book.correct(3, "Von Hand.")
    follow(page, "Edit the notes")
    follow(page, "Forms of address")
    page.get_by_label("How: Ash").select_option("informal")
    press(page, "Save")
    says(page, "2 pages were translated before you changed a note")
    look_at(page, "notes-outdated")
    press(page, "Redo 1 page for $")
    book.wait_for("complete")
    assert outdated(book, include_corrected=True) == {3: ["Ash → Birch"]}
    assert shop.gpu.with_text(book.on_page(1), "translate")[-1].input["address"][0]["form"] == "informal"
