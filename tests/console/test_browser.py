"""The console in real Chromium. `OCTAVO_SCREENSHOTS=folder` keeps pictures of each screen: wide and narrow, light and dark."""

import html
import os
import re
import uuid
from decimal import Decimal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import books
from tests.support.customer import Book
from tests.support.payments import TopUp
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(600)  # the first may have to install Chromium
SAMPLE = Path(__file__).parents[2] / "samples" / "the-last-ferry.epub"
SCREENSHOTS = os.environ.get("OCTAVO_SCREENSHOTS")
HOSTILE = """<script>alert(1)</script><img src=x onerror="alert(2)">"'{0}{{7*7}}</textarea></title>"""
_UNNAMED = """[...document.querySelectorAll("input:not([type=hidden]), select, textarea, button, a:not([tabindex='-1'])")]
    .filter((it) => !(it.labels?.length || it.ariaLabel || it.textContent.trim())).map((it) => it.outerHTML)"""


def look_at(page, name):
    """The screen fits a phone, and a screen reader has a name for each of its controls."""
    for width, height in ((375, 720), (1280, 800)):
        page.set_viewport_size({"width": width, "height": height})
        for scheme in ("dark", "light") if SCREENSHOTS else ():
            page.emulate_media(color_scheme=scheme)
            picture = f"{SCREENSHOTS}/{name}-{width}-{scheme}.png"
            page.screenshot(path=picture, full_page=name != "reference", caret="initial")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    assert page.evaluate(_UNNAMED) == [], name


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def press(page, name, role="button"):
    """Waits for the next page, since the one that is being left may update itself meanwhile."""
    with page.expect_event("load"):
        click(page, name, role)


def follow(page, name):
    press(page, name, "link")


def says(page, text):
    expect(page.get_by_role("main")).to_contain_text(text, use_inner_text=True)


def sign_in(page, key, at="/"):
    page.goto(at)
    if not at.startswith("/operator"):
        page.get_by_text("Use an API key").click()
    page.locator("[name=key]").fill(key)
    with page.expect_event("load"):
        page.keyboard.press("Enter")


def choose(page, file):
    page.locator("[name=file]").set_input_files(file)
    page.get_by_label("Translate into").select_option("de")


def upload(page, file):
    choose(page, file)
    press(page, "See the price")


def download(page, start):
    with page.expect_download() as started:
        start()
    return Path(started.value.path()).read_bytes()


def test_a_reader_signs_up_pays_with_the_webhook_lost_and_gets_the_book(page, stack, mail, stripe, runpod):
    address, stripe.sends_webhooks = mail.new_address(), False
    page.goto("/")
    look_at(page, "sign-in")
    page.get_by_label("Email address").fill(address)
    press(page, "Email me a link")
    says(page, "Check your email")
    look_at(page, "link-sent")
    page.goto(re.search(r"http\S+/sign-in/[\w-]+", mail.wait_for(address)[0].get_body("plain").get_content())[0])
    look_at(page, "link")
    press(page, "Continue")
    says(page, "Translate your first book")
    look_at(page, "library-empty")
    assert {(it["httpOnly"], it["sameSite"]) for it in page.context.cookies()} == {(True, "Lax")}
    assert page.evaluate("document.cookie") == ""

    upload(page, SAMPLE)
    says(page, "exactly")
    look_at(page, "book-ready")
    price = Decimal(page.locator(".price .money").inner_text().removeprefix("$"))
    press(page, "Translate the book")
    says(page, "Your credit has run out")
    look_at(page, "book-needs-credit")

    runpod.script("", then="hold")
    follow(page, "Top up")
    page.get_by_label("Amount in US dollars").fill("10")
    page.get_by_label("Keep it").check()
    press(page, "Top up")
    page.wait_for_url(f"{stripe.url}/pay/*")
    press(page, "Pay")
    says(page, "$10.00 was added to your wallet")
    look_at(page, "top-up")
    follow(page, "Back to The Last Ferry")
    says(page, "The book is being translated")
    look_at(page, "book-processing")
    runpod.script("")
    runpod.release()
    says(page, "The translation is ready")  # with no reload
    look_at(page, "book-complete")

    file = download(page, lambda: click(page, "Download", "link"))
    assert books.rot13("ferry").encode() in b"".join(books.unzipped(file).values())
    page.get_by_label("Format").select_option("txt")
    page.get_by_label("With the original").check()
    text = download(page, lambda: click(page, "Download this format")).decode()
    assert "ferry" in text and books.rot13("ferry") in text

    follow(page, "Wallet")
    expect(page.locator("#balance .main dd")).to_have_text(f"${(10 - price).normalize()}")
    says(page, "Visa ending in 4242")
    look_at(page, "wallet")
    follow(page, "Inbox")
    says(page, "The Last Ferry is translated")
    look_at(page, "inbox")
    press(page, "Mark all as read")
    expect(page.locator(".unread")).to_have_count(0)
    press(page, "Sign out")
    says(page, "You are signed out")


def test_the_link_that_octavo_up_prints_signs_the_local_user_in(page, stack):
    output = stack.home.parent / "up.log"

    page.goto(eventually(lambda: re.findall(r"http\S+/sign-in/[\w-]+", output.read_text()), "the link")[-1])

    follow(page, "Settings")
    says(page, "Local ·")


@pytest.mark.slow
def test_chapters_a_glossary_a_trial_and_a_retry(page, customer, runpod):
    mark = uuid.uuid4().hex
    chapters = [
        f"<h1>Chapter {n}</h1>" + f"<p>{mark} part{n}. Then Mara said so. {books.SENTENCE * 13}</p>" * 3
        for n in (1, 2, 3)
    ]
    sign_in(page, customer.key)
    upload(page, {"name": "lamp.epub", "mimeType": "application/epub+zip", "buffer": books.epub(*chapters)})
    says(page, "exactly")
    book, whole = Book(customer, page.url.rpartition("/")[2]), page.locator(".price").inner_text()

    page.get_by_label("Chapter 3").uncheck()
    expect(page.locator(".price")).not_to_have_text(whole, use_inner_text=True)
    assert Decimal(page.locator(".price .money").inner_text()[1:]) == Decimal(book.status["quote"]) < sum(book.prices)

    follow(page, "Edit the glossary")
    look_at(page, "glossary")
    page.locator("[name=term]").last.fill("keeper")
    page.locator("[name=translation]").nth(-2).fill(books.rot13("keeper"))
    press(page, "Save")
    says(page, "The glossary and style are saved")
    assert customer.get(f"{book.path}/glossary").json()["terms"] == {"keeper": books.rot13("keeper")}

    press(page, "Try 3 pages")
    says(page, "Translate the rest")
    book.wait_for("ready", translated=3)
    page.reload()
    look_at(page, "book-tried")

    runpod.script(f"{mark} part2", then="FAILED")
    press(page, "Translate the rest")
    says(page, "Try those pages again")
    look_at(page, "book-failed")
    runpod.script(f"{mark} part2")
    press(page, "Try those pages again")
    says(page, "The translation is ready")
    assert runpod.with_text(f"{mark} part3") == []

    press(page, "Delete this book")
    says(page, "The book is deleted")
    assert customer.items("/v1/books") == []


def test_proofreading_begins_at_the_flagged_page_and_keeps_emphasis_and_links(page, customer):
    marked = '<p>She was <i>very</i> tired of <a href="1.xhtml">the lamp</a>.</p>'
    filler = f"<p>{books.SENTENCE * 15}</p>"
    book = customer.upload(books.epub(filler * 2, marked + filler), "lamp.epub")
    customer.http.put(f"{book.path}/glossary", json={"terms": {"tired": "müde"}})  # which the endpoint ignores
    book.translate()
    number = next(
        it["number"] for it in book.pages if "tired" in customer.get(f"{book.path}/pages/{it['number']}").text
    )
    sign_in(page, customer.key, f"/books/{book.id}")

    follow(page, "Proofread")
    assert page.url.endswith(f"/pages/{number}")
    look_at(page, "proofreading")
    target = page.locator(".pair", has_text="She was").get_by_role("textbox")
    target.click()
    page.keyboard.press("Control+a")
    page.keyboard.press("Delete")
    page.keyboard.type("Sie war <sehr> müde & die Lampe")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("emphasis, link or note is missing")
    look_at(page, "proofreading-lost")
    for start, length, mark in ((8, 6, "very"), (22, 9, "the lamp")):
        target.focus()
        for key in ["Home"] + ["ArrowRight"] * start + ["Shift+ArrowRight"] * length:
            page.keyboard.press(key)
        click(page, mark)
    press(page, "Save this page")
    says(page, re.compile("corrected by hand", re.I))

    chapter = books.unzipped(book.download())["book/2.xhtml"].decode()
    assert 'Sie war <i>&lt;sehr&gt;</i> müde &amp; <a href="1.xhtml">die Lampe</a>' in chapter

    page.get_by_text("Translate this page again").click()
    page.get_by_label("Replace my own corrections").check()
    press(page, "Redo for")
    says(page, books.rot13("She was very tired"))


def test_html_and_script_in_a_book_are_shown_as_text(page, customer):
    escaped = html.escape(HOSTILE)
    body = f"<h1>{escaped}</h1><p>{escaped} {books.SENTENCE * 3}</p>"
    book = customer.upload(books.epub(body, title=escaped, files={"book/pixel.png": b""}), "<b>.epub")
    book.translate()
    customer.http.put(f"{book.path}/glossary", json={"terms": {HOSTILE: HOSTILE}}).raise_for_status()
    eventually(lambda: customer.items("/v1/notifications"), "the notification")
    sign_in(page, customer.key)

    here = f"/books/{book.id}"
    for path in ("/", "/wallet", "/notifications", here, f"{here}/glossary", f"{here}/pages/1"):
        page.goto(path)
        says(page, HOSTILE[:50])
        assert page.locator("body script, [onerror]").count() == 0
        look_at(page, f"hostile-{path.replace(book.id, '').replace('/', '')}")
    assert HOSTILE in page.title()
    expect(page.locator(".source").first).to_have_text(HOSTILE)


@pytest.mark.slow
def test_a_file_that_cannot_be_translated_says_why(page, customer):
    sign_in(page, customer.key)

    choose(page, {"name": "empty.txt", "mimeType": "text/plain", "buffer": b""})
    click(page, "See the price")
    expect(page.get_by_role("alert")).to_contain_text("The file is empty")
    upload(page, {"name": "half.epub", "mimeType": "application/epub+zip", "buffer": books.epub()[:500]})

    says(page, "Upload another file")
    says(page, customer.items("/v1/books")[0]["error"])
    look_at(page, "book-rejected")
    page.goto(f"/books/{uuid.uuid4()}")
    look_at(page, "not-found")


@pytest.mark.slow
def test_keys_and_webhooks_are_managed_in_the_settings(page, customer, new_subscriber):
    subscriber = new_subscriber()
    sign_in(page, customer.key, "/settings")

    page.get_by_label("Address of a new webhook").fill(subscriber.url)
    press(page, "Add it")
    secret = page.locator("#secret").inner_text()
    look_at(page, "webhook")
    press(page, "Send a test")
    says(page, "A test was sent")
    assert subscriber.wait_for()[0].verified(secret)
    look_at(page, "settings")

    press(page, "Rotate")
    key = page.locator("#secret").inner_text()
    look_at(page, "new-key")
    assert customer.http.get("/v1/wallet").status_code == 401
    assert customer.http.get("/v1/wallet", headers={"Authorization": f"Bearer {key}"}).status_code == 200
    follow(page, "Done")
    says(page, key[:8])


@pytest.mark.slow
def test_the_operator_settles_a_review_and_gives_credit(page, stack, customer, stripe):
    top_up = TopUp(customer)
    stripe.objects[top_up.reference]["amount_total"] = 500
    stripe.pay(top_up.reference)
    top_up.wait_for("needs_review")
    stack.admin.post("/v1/admin/reconcile").raise_for_status()

    sign_in(page, stack.info["admin_key"], "/operator")
    says(page, "Revenue a day")
    look_at(page, "operator-overview")
    follow(page, "Reviews")
    says(page, "Payments in review")
    look_at(page, "operator-reviews")
    page.goto(f"/operator/reviews/{top_up.id}")
    says(page, top_up.reference)
    says(page, re.compile(r"Amount\s+\$5.00"))
    look_at(page, "operator-review")
    page.get_by_label("Your name").fill("Night shift")
    page.get_by_label("Your reason").fill("Half was paid, and sent back.")
    press(page, "Close it with no credit")
    says(page, "by Night shift")
    assert top_up.status["state"] == "expired"

    for name in ("Checks", "Dead letters", "Workspaces"):
        follow(page, name)
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        look_at(page, f"operator-{name.lower().replace(' ', '-')}")
    page.get_by_label("Name or ID").fill(customer.id)
    press(page, "Find")
    page.get_by_text("Give credit or a key").click()
    page.get_by_label("US dollars").fill("$2.50")
    page.get_by_label("Reason").fill("For the trouble")
    press(page, "Give credit")
    eventually(lambda: customer.wallet["balance"] == Decimal("102.50"), "the credit")


def test_the_api_reference_needs_no_other_site(page, stack):
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    page.goto("/docs")

    says(page, "POST /v1/books/{book_id}/process")
    look_at(page, "reference")
    assert [url for url in requests if not url.startswith(stack.url)] == []
