"""An edition of its own, through the API, the client, the command and the console."""

from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import expect

from octavo.client import Client, EditConflict, Problem
from tests.console.test_browser import HOSTILE, click, download, follow, look_at, press, says, sign_in
from tests.e2e.test_cli import octavo  # noqa: F401
from tests.support import books
from tests.support.books import rot13, unzipped
from tests.unit.documents.test_publishing import picture, source, stated


def test_metadata_follows_its_defaults_merges_and_passes_to_a_revised_edition(octavo, customer):  # noqa: F811
    series = customer.http.post("/v1/series", json={"name": "Lamps"}).json()["id"]
    book = customer.upload(source(), "lamp.epub", series_id=series)
    book.translate()
    octavo("set-metadata-defaults", "--publisher", "House", "--rights", "© House")
    octavo("series", "set-defaults", series, "--publisher", "Imprint")
    with Client() as client:
        seen = client.metadata(book.id)
        assert (seen.title, seen.publisher, seen.rights) == (rot13("The Lamp"), "Imprint", "© House")
        assert seen.original["publisher"] == "Old House" and client.series(series).languages == ["de"]

        sent_back = customer.get(f"{book.path}/metadata").json() | {"subtitle": "Roman"}
        customer.http.put(f"{book.path}/metadata", json=sent_back).raise_for_status()
        client.set_metadata_defaults(series, publisher=None)
        merged = client.set_metadata(book.id, version=seen.version, title="Die Lampe")
        assert (merged.title, merged.subtitle, merged.publisher) == ("Die Lampe", "Roman", "House")
        with pytest.raises(EditConflict):
            client.set_metadata(book.id, version=seen.version, subtitle="Novelle")
        for bad in (
            {"isbn": "9783161484101"},
            {"vertical": True},
            {"titel": "x"},
            {"isbn": "0306406152", "print_isbn": "0306406152"},
        ):
            with pytest.raises(Problem) as refusal:
                client.set_metadata(book.id, **bad)
            assert refusal.value.status == 422

        (french,) = client.add_languages(book.id, ["fr"])
        revised = customer.upload(books.epub(), "lamp.epub", previous_book_id=book.id)
        assert client.metadata(french.id).identifier != seen.identifier == client.metadata(revised.id).identifier
        assert client.metadata(revised.id).title == "Die Lampe"

        assert stated(unzipped(book.download()))["octavo:human-review"] == ["none"]
        for page in book.pages:
            client.approve(book.id, page["number"])
    octavo("books", "set-metadata", book.id, "--isbn", "978-3-16-148410-0", "--reset", "title")
    found = stated(unzipped(book.download()))
    assert (found["identifier"], found["title"][0]) == (["urn:isbn:9783161484100"], rot13("The Lamp"))
    assert found["octavo:human-review"] == ["all"]
    assert stated(unzipped(book.download(bilingual=True)))["identifier"][0] not in (
        *found["identifier"],
        seen.identifier,
    )


@pytest.mark.slow
def test_a_publisher_goes_from_a_translation_to_the_files_for_a_shop(octavo, customer, page):  # noqa: F811
    book = customer.upload(source(), "lamp.epub")
    book.translate()
    Path("cover.png").write_bytes(picture("PNG"))
    assert customer.http.put(f"{book.path}/cover", content=b"GIF89a").json()["code"] == "bad_cover"
    assert customer.http.get(f"{book.path}/download?trim=6x9&format=epub").json()["code"] == "no_trim"

    sign_in(page, customer.key, f"/books/{book.id}/edition")
    says(page, "title page has a picture")
    page.get_by_label("Title", exact=True).fill(HOSTILE)
    page.get_by_label("Subtitle").fill("Mine")
    for switch in ("A plain cover", "A typeset title page", "An imprint page"):
        page.get_by_label(switch).check()
    customer.http.put(f"{book.path}/metadata", json={"subtitle": "Theirs", "publisher": "Neu"}).raise_for_status()
    click(page, "Save the edition")
    says(page, "Saved meanwhile\nTheirs")
    press(page, "Save the edition")
    saved = customer.get(f"{book.path}/metadata").json()
    assert [saved[it] for it in ("title", "subtitle", "publisher", "cover")] == [HOSTILE, "Mine", "Neu", "plain"]
    expect(page.get_by_alt_text("The cover")).to_have_js_property("naturalWidth", 1600)
    look_at(page, "edition")

    follow(page, "Check before publishing")
    says(page, "Ready to publish")
    says(page, "finds no error and no warning")
    expect(page.get_by_alt_text("Page 3")).to_have_js_property("naturalHeight", 1400)
    page.wait_for_load_state("networkidle")
    look_at(page, "publish")
    package = unzipped(download(page, lambda: click(page, "Download all files", "link")))
    assert sorted(package) == ["lamp.de.6x9.pdf", "lamp.de.cover.jpg", "lamp.de.epub", "lamp.de.onix.xml"]
    assert package["lamp.de.epub"] == book.download() and b"<PublisherName>Neu<" in package["lamp.de.onix.xml"]
    assert octavo("books", "preflight", book.id, "--json")["paperback"]["pages"] == len(
        pypdfium2.PdfDocument(package["lamp.de.6x9.pdf"])
    )
    assert unzipped(Path(octavo("books", "package", book.id, "--json")["path"]).read_bytes()) == package

    assert octavo("books", "set-cover", book.id, "cover.png", "--json")["cover_version"]
    assert (
        customer.get(f"{book.path}/cover").content
        == customer.get(f"{book.path}/edition-cover").content
        == picture("PNG")
    )
    octavo("books", "download", book.id, "--trim", "5x8", "-o", "print.pdf")
    assert pypdfium2.PdfDocument("print.pdf")[0].get_size() == (360, 576)
    page.goto("/metadata-defaults")
    page.get_by_label("Translator").fill("Tia")
    look_at(page, "metadata-defaults")
    press(page, "Save the defaults")
    assert customer.get(f"{book.path}/metadata").json()["translator"] == "Tia"
