"""Reviewing a book by keyboard, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import HOSTILE, SAMPLE, follow, look_at, press, says, sign_in
from tests.e2e.test_proofreading import client_of
from tests.e2e.test_review import proofreader

pytestmark = [pytest.mark.timeout(600), pytest.mark.slow]


def key(page, name):
    with page.expect_event("load"):
        page.keyboard.press(name)


def at(page, number, segment):
    expect(page.locator(f"#paragraph-{number}-{segment}")).to_be_focused()
    expect(page.locator(f"#paragraph-{number}-{segment}")).to_be_in_viewport()


def test_a_reviewer_goes_from_doubt_to_comment_redoes_a_paragraph_and_approves(page, shop):
    customer = shop.stack.customer()
    book = customer.upload(SAMPLE.read_bytes(), SAMPLE.name, tier="best")
    client = client_of(book)
    number = next(it.number for it in client.pages(book.id) if len(client.page(book.id, it.number).source) > 4)
    source, last = client.page(book.id, number).source, book.status["pages"]["total"]
    shop.llm.steps.doubt = lambda text, _: "A sentence is missing." if text == source[3] else None
    book.translate()
    client.reply(book.id, client.comment(book.id, last, 0, "Is this the right word?").id, "I think so.")
    sign_in(page, customer.key, f"{shop.stack.url}/books/{book.id}")
    follow(page, "Read and approve")
    page.goto(f"{shop.stack.url}/books/{book.id}/review?page={number}&segment=0")
    page.keyboard.press("j")
    at(page, number, 1)

    key(page, "c")
    page.keyboard.type("pan ")
    page.keyboard.insert_text(HOSTILE)
    key(page, "Control+Enter")
    at(page, number, 1)
    says(page, f"pan {HOSTILE}")
    page.keyboard.press("n")
    at(page, number, 3)
    page.keyboard.press("n")
    at(page, last, 0)
    press(page, "Resolve")
    page.keyboard.press("n")
    at(page, number, 1)

    page.keyboard.press("j")
    key(page, "c")
    page.get_by_text("Translate this paragraph again").click()
    page.get_by_label("What should be different?").fill("Plainer.")
    look_at(page, "chapter-writing")
    before = shop.llm.translate
    shop.llm.translate = lambda it: before(it).replace(" ", " anders ", 1)
    press(page, "Redo for $")
    says(page, "Use the new")
    look_at(page, "chapter")
    press(page, "Use the new")
    assert " anders " in client.page(book.id, number).translation[2]
    page.keyboard.press("s")
    key(page, "a")
    says(page, f"1 of {last} pages approved")
    look_at(page, "chapter-with-source")
    page.goto(f"{shop.stack.url}/books/{book.id}")
    says(page, "1 open comment, 1 open doubt")
    look_at(page, "book-in-review")

    page.context.clear_cookies()
    sign_in(page, proofreader(book), f"{shop.stack.url}/books/{book.id}/pages/{number}")
    says(page, HOSTILE)
    look_at(page, "page-with-comment")
    press(page, "Take back")
    follow(page, "Reply or resolve")
    page.get_by_text("Reply", exact=True).first.click()
    page.get_by_label("Your reply").first.fill("Agreed.")
    press(page, "Send the reply")
    expect(page.get_by_role("button", name="Delete")).to_have_count(1)
    assert client.review_progress(book.id).approved == 0
