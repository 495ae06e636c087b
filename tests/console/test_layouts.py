"""A PDF in its own pages, through the command, the client and the console."""

import io
from pathlib import Path

import pypdfium2
from PIL import Image
from playwright.sync_api import expect

from octavo.client import Client
from tests.console.test_browser import click, download, follow, look_at, says, sign_in
from tests.e2e.test_cli import TRANSLATE, octavo  # noqa: F401
from tests.support import books
from tests.support.customer import Book
from tests.unit.documents.desk import pdf_text

SOURCE = f"""#set page(width: 300pt, height: 400pt, numbering: "1")
#set par(justify: true)
= The Lamp
{books.SENTENCE * 6}
#pagebreak()
#rect(width: 120pt, fill: yellow)[Mind the stairs.]
"""


def shape(data):
    return [page.get_size() for page in pypdfium2.PdfDocument(data)]


def test_a_pdf_comes_back_in_its_own_pages_and_says_which_were_continued(octavo, customer, page, caplog):  # noqa: F811
    Path("lamp.pdf").write_bytes(books.pdf(SOURCE))
    Path("novel.txt").write_text("The lamp is lit.")
    assert "came as a PDF" in octavo(*TRANSLATE, "novel.txt", "--layout", "original", "--yes", expect=5)[1]

    assert "add --layout original" in octavo(*TRANSLATE, "lamp.pdf", "-o", "anew.pdf", "--yes")[1]
    octavo(*TRANSLATE, "lamp.pdf", "-o", "own.pdf", "--layout", "original", "--yes")
    assert shape("own.pdf") == [(300, 400)] * 2 and (300, 400) not in shape("anew.pdf")
    assert books.rot13("Mind the stairs") in pdf_text("own.pdf") and "stairs" not in pdf_text("own.pdf")

    ids = {it["format"]: it["id"] for it in customer.items("/v1/books")}
    assert customer.http.get(f"/v1/books/{ids['txt']}/download?layout=original").json()["code"] == "no_layout"
    book = Book(customer, ids["pdf"])
    with Client() as client:
        source, before = client.page_picture(book.id, 2), client.page_picture(book.id, 2, translated=True)
        book.correct(2, "Vorsicht auf der steilen Treppe. " * 9)
        assert len({source, before, client.page_picture(book.id, 2, translated=True)}) == 3
        assert Image.open(io.BytesIO(source)).size == (1200, 1600) and client.fit(book.id).continued_pages == [2]
    octavo("books", "download", book.id, "-o", "long.pdf", "--layout", "original")
    assert "from page(s) 2" in caplog.text and len(shape("long.pdf")) == 3

    sign_in(page, customer.key, f"/books/{book.id}")
    assert len(shape(download(page, lambda: click(page, "Download in its own pages", "link")))) == 3
    page.get_by_label("With the original").check()
    assert shape(download(page, lambda: click(page, "Download this format")))[:2] == [(600, 400)] * 2
    look_at(page, "book-pdf")
    follow(page, "See which pages")
    says(page, "did not fit on page 2")
    look_at(page, "layout")
    page.goto(f"/books/{book.id}/pages/1")
    expect(page.get_by_alt_text("The page as it came")).to_have_js_property("naturalWidth", 1200)
    look_at(page, "page-pdf")
    page.get_by_text("Preview the result").click()
    expect(page.get_by_alt_text("The translated page")).to_have_js_property("naturalWidth", 1200)
