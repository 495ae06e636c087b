"""Two tabs on the same work, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import click, look_at, press, says, sign_in
from tests.support.books import rot13
from tests.support.visitor import Visitor

pytestmark = pytest.mark.timeout(600)
PARAGRAPHS = [f"The {thing} stood by the old harbour wall all winter." for thing in ("boat", "lamp", "cart")]
ONE, TWO, THREE = map(rot13, PARAGRAPHS)


@pytest.fixture
def book(customer):
    return customer.upload("\n\n".join(PARAGRAPHS).encode())


def warns_before_leaving(page):
    return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_a_conflict_on_a_page_shows_both_texts_and_keeps_what_was_typed(page, customer, book):
    book.translate()
    exported = customer.get(f"{book.path}/xliff").text
    sign_in(page, customer.key, f"/books/{book.id}/pages/1")
    boxes = page.get_by_role("textbox", name="Translation of paragraph")
    assert not warns_before_leaving(page)
    boxes.nth(0).fill("Mein Boot.")
    boxes.nth(1).fill("Meine Lampe.")
    book.correct(1, ONE, "Ihre <Lampe>.".replace("<", "&lt;").replace(">", "&gt;"), "Ihr Karren.")

    click(page, "Save this page")

    expect(page.get_by_role("alert")).to_contain_text("Not saved yet: 1 place")
    expect(boxes).to_have_text(["Mein Boot.", "Meine Lampe.", "Ihr Karren."])
    expect(page.locator(".theirs p")).to_have_text("Ihre <Lampe>.")
    assert warns_before_leaving(page)
    look_at(page, "page-conflict")
    click(page, "Use this one")
    press(page, "Save this page")
    stored = customer.get(f"{book.path}/pages/1").json()["translation"]
    assert stored == ["Mein Boot.", "Ihre &lt;Lampe&gt;.", "Ihr Karren."]

    page.goto(f"/books/{book.id}")
    page.get_by_text("Bring in an editor’s XLIFF").click()
    old = {"name": "old.xlf", "mimeType": "application/xml", "buffer": exported.replace(ONE, "Ein Kahn.").encode()}
    page.get_by_label("The edited file").set_input_files(old)
    press(page, "Store its edits")
    says(page, "Changed 0 paragraphs on 0 pages. Skipped 1.")
    expect(page.locator(".skipped .target")).to_have_text(["Ein Kahn.", "Mein Boot."])
    look_at(page, "xliff-skipped")

    revised = "\n\n".join([*PARAGRAPHS[:2], "A new ending comes here."]).encode()
    page.goto(f"/books/{customer.upload(revised, previous_book_id=book.id).id}/pages/1")
    says(page, "keeps 2 paragraphs from the earlier edition, with your corrections")
    expect(boxes).to_have_text(["Mein Boot.", "Ihre <Lampe>.", ""])
    look_at(page, "page-kept")


def test_names_and_style_merge_show_a_conflict_and_preview_a_file(page, customer, book):
    def stored():
        return customer.get(f"{book.path}/glossary").json()["terms"]

    customer.http.put(f"{book.path}/glossary", json={"terms": {"boat": "Boot"}})
    sign_in(page, customer.key, f"/books/{book.id}/glossary")
    page.get_by_label("Translation of boat").fill("Kahn")
    page.get_by_label("A note for the translator").fill("Warm.")
    assert warns_before_leaving(page)
    file = {"name": "terms.csv", "mimeType": "text/csv", "buffer": b"Links;Rechts\ncart;Karren\n"}
    page.get_by_label("Add terms from a CSV file").set_input_files(file)
    says(page, "“Links” = “Rechts” was read as the first term")
    customer.http.put(f"{book.path}/glossary", json={"terms": {"boat": "Schiff", "lamp": "Lampe"}})
    customer.http.put(f"{book.path}/style", json={"style": "Cold.", "formality": "formal"})

    click(page, "Save")

    expect(page.locator(".theirs p")).to_have_text(["Schiff", "Cold."])
    expect(page.get_by_label("Translation of boat")).to_have_value("Kahn")
    assert stored() == {"boat": "Schiff", "lamp": "Lampe"}
    look_at(page, "glossary-conflict")
    page.get_by_role("button", name="Use this one").last.click()
    press(page, "Save")
    assert stored() == {"boat": "Kahn", "lamp": "Lampe", "cart": "Karren", "Links": "Rechts"}
    assert customer.get(f"{book.path}/style").json() == {"style": "Cold.", "formality": "formal"}

    many = {f"term {number:03}": "Wort" for number in range(450)}
    customer.http.put(f"{book.path}/glossary", json={"terms": many})
    page.goto(f"/books/{book.id}/glossary?find=term+44")
    says(page, "1 to 10 of 10")
    look_at(page, "glossary-long")
    page.get_by_label("Translation of term 449").fill("Ende")
    press(page, "Save")
    assert stored() == many | {"term 449": "Ende"}


def test_a_browser_with_no_script_gets_its_text_back_too(stack, customer, book):
    book.translate()
    visitor, path = Visitor(stack.url, customer.key), f"/books/{book.id}/pages/1"
    version = visitor.page(path).xpath("//input[@name='version']/@value")[0]

    assert visitor.post(path, version=version, segment=["Eins.", TWO, THREE]).status_code == 303
    assert visitor.post(path, version=version, segment=[ONE, "Zwei.", THREE]).status_code == 303
    refused = visitor.post(path, version=version, segment=["Anders.", TWO, THREE])

    assert refused.status_code == 412
    assert all(text in refused.text for text in ("Anders.</textarea>", "Zwei.</textarea>", "Eins.</p>"))
