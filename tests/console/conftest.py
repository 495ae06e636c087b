import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import chromium

_PATIENCE_MILLISECONDS = 90_000
expect.set_options(timeout=_PATIENCE_MILLISECONDS)


@pytest.fixture(scope="module")
def browser():
    """Not kept for the session, since Playwright leaves an event loop running in this thread."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium.executable(playwright), args=chromium.ARGUMENTS)


@pytest.fixture
def page(browser, stack):
    """It says yes when asked. The test fails if a script throws, breaks the policy, or alerts, or if a request is a 500."""
    context, faults = browser.new_context(base_url=stack.url, reduced_motion="reduce"), []
    context.set_default_timeout(_PATIENCE_MILLISECONDS)
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
    page.on("dialog", lambda dialog: (dialog.type == "alert" and faults.append(dialog.message), dialog.accept()))
    yield page
    context.close()
    assert faults == []
