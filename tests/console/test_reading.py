"""What was read in a file and what was left out, before any money is held."""

import lxml.html

from tests.support.books import rot13
from tests.support.customer import Book
from tests.support.visitor import Visitor

SOURCE = "# Dusk\n\nThe keeper was called Eglė.\n\n```\nlight(lamp) <b>\n```\n".encode("cp1257")


def test_the_quote_shows_what_was_read_and_the_book_can_be_read_again(stack, customer):
    book, visitor = customer.upload(SOURCE, source_language="en"), Visitor(stack.url, customer.key)
    guess, code = book.status["notices"]
    assert "encoding is a guess" in guess and code.startswith("Code (1 place, 3 words)")
    quote = visitor.page(f"/books/{book.id}").get_element_by_id("next").text_content()
    assert "The keeper was called Egl" in quote and guess in quote and code in quote
    details = visitor.page(f"/books/{book.id}/reading")
    assert "light(lamp) <b>" in details.text_content() and details.xpath("//input[@name='include']/@value") == ["code"]

    refused = visitor.post(f"/books/{book.id}/reading", encoding="rot13")
    assert refused.status_code == 422 and "windows-1257" in lxml.html.fromstring(refused.text).text_content()
    again = visitor.post(f"/books/{book.id}/reading", encoding="windows-1257", include="code")
    revised = Book(customer, again.headers["location"].rpartition("/")[2])
    revised.wait_for("ready")
    revised.translate()

    assert revised.id != book.id and revised.status["notices"] == []
    assert (
        revised.download().decode()
        == "# Qhfx\n\n" + rot13("The keeper was called Eglė.") + "\n\n```\nyvtug(ynzc) <o>\n```\n"
    )
