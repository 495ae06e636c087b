"""Search, replace everywhere and history, in the browser."""

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import HOSTILE, follow, look_at, press, says, sign_in
from tests.e2e.test_search import NEW, OLD, story
from tests.support.books import rot13

pytestmark = pytest.mark.slow


def test_a_corrected_name_is_changed_everywhere_and_a_page_is_restored(customer, page):
    book = story(customer)
    sign_in(page, customer.key, f"/books/{book.id}/pages/1")
    page.get_by_label("Translation of paragraph 3").fill(rot13("The lamp was lit for ") + f"{NEW}.")
    press(page, "Save this page")
    says(page, "The book still has it in 2 places")
    look_at(page, "name-change")
    press(page, "Change it everywhere")
    page.get_by_role("checkbox").first.uncheck()
    look_at(page, "replacement-preview")
    press(page, "Replace the ticked")
    says(page, "1 place replaced")
    look_at(page, "replacement")
    expect(page.get_by_label("It translates")).to_have_value("Greta")
    press(page, "Add to the glossary")
    assert customer.get(f"{book.path}/glossary").json()["terms"] == {"Greta": NEW}
    press(page, "Undo")
    says(page, "1 place put back")

    follow(page, "Search and replace")
    says(page, "Undone")
    page.get_by_label("Find").fill(OLD.lower())
    press(page, "Search")
    expect(page.locator("mark")).to_have_count(3)
    look_at(page, "search")
    page.get_by_label("In the translation, replace").fill(HOSTILE)
    press(page, "Preview")
    press(page, "Replace the ticked")
    says(page, "3 places replaced")

    page.goto(f"/books/{book.id}/pages/1")
    follow(page, "History")
    says(page, "<script>alert(1)")
    look_at(page, "history")
    press(page, "Restore this version")
    says(page, "Page 1 is restored")
    assert "alert" not in book.download().decode()


def test_what_is_unticked_on_one_screen_of_a_long_preview_stays_unticked(customer, page):
    book = customer.book(2)
    book.translate()
    preview = book.do("replacements", find="r", replace="R", preview=True)
    sign_in(page, customer.key, f"/books/{book.id}/replacements/{preview['id']}")
    page.get_by_role("checkbox").first.uncheck()
    press(page, "See the next ones")
    page.get_by_role("checkbox").first.uncheck()
    press(page, "Replace the ticked")
    says(page, f"{preview['count'] - 2} places replaced")
    hits = customer.items(f"{book.path}/replacements/{preview['id']}")
    assert [hit["number"] for hit in hits if hit["state"] == "unticked"] == [1, 201]
