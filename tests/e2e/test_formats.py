"""Books of each format through the API. What each reader and writer keeps is tested in tests/unit/documents."""

from decimal import Decimal

import pytest

from tests.support import books
from tests.support.waiting import eventually

SOURCES = {
    "epub": books.epub,
    "docx": books.docx,
    "pdf": lambda: books.pdf(f"She was _very_ tired. {books.SENTENCE * 3}"),
    "md": lambda: "# Dusk\r\n\r\nShe was *very* tired.".encode("utf-16"),
}


@pytest.mark.parametrize("format", SOURCES)
def test_a_book_is_told_by_its_content_and_comes_back_in_its_own_format_for_its_quote(customer, format):
    book = customer.upload(SOURCES[format](), "lamp.bin")
    quote = Decimal(book.status["quote"])

    book.translate()

    assert f"lamp.de.{format}" in customer.get(f"{book.path}/download").headers["content-disposition"]
    assert b"Fur jnf <i>irel</i> gverq" in book.download(format="html")
    eventually(lambda: customer.wallet == {"balance": 100 - quote, "held": 0, "available": 100 - quote})


def test_a_scan_is_read_by_ocr_and_comes_back_as_text(customer):
    book = customer.upload(books.scan(books.pdf(f"#set page(width: 11cm, height: 6cm)\n{books.SENTENCE * 2}")))

    book.translate()

    assert book.download(format="txt").decode().strip() == books.rot13(books.SENTENCE * 2).strip()


def test_a_bilingual_download_of_part_of_a_book_shows_what_is_untranslated(customer):
    book = customer.upload(books.epub("<p>Dusk fell.</p>", "<p>Dawn came.</p>"))
    book.select(1)

    book.translate()

    text = book.download(format="txt", bilingual=True).decode()
    assert text.split("\n\n") == ["Qhfx sryy.", "Dusk fell.", "[untranslated] Dawn came.\n"]
    assert customer.http.get(f"{book.path}/download", params={"format": "mobi"}).status_code == 422


def test_a_book_with_drm_is_rejected_with_its_remedy_and_costs_nothing(customer):
    book = customer.upload(books.encrypted("http://www.w3.org/2001/04/xmlenc#aes128-cbc", "book/1.xhtml"))

    assert book.state == "rejected" and "DRM-free copy" in book.status["error"]
    assert customer.wallet["available"] == 100
