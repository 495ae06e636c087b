"""Search, replace everywhere and history, through the API, the client and the command."""

import json
from pathlib import Path

import pytest

from octavo.client import Client, EditConflict, Problem
from tests.e2e.test_cli import octavo  # noqa: F401
from tests.support import privacy
from tests.support.books import rot13
from tests.support.waiting import eventually

STORY = """<!doctype html><html><body><p>Then <i>Gre</i>ta came home.</p><p>We saw Greta and Gretas cat.</p>
<p>The lamp was lit for Greta.</p><p>Nobody else came.{}</p></body></html>"""
OLD, NEW = rot13("Greta"), "Margarethe"


def story(customer, ending="", **fields):
    book = customer.upload(STORY.format(ending).encode(), "story.html", **fields)
    book.translate()
    return book


def test_a_name_is_replaced_and_put_back_and_no_edit_is_lost(stack, customer):
    book = story(customer)
    with Client(stack.url, customer.key) as client:

        def edit(index, text):
            now = client.page(book.id, 1).translation
            return client.correct(book.id, 1, [*now[:index], text, *now[index + 1 :]]).translation

        first, charged = client.page(book.id, 1).translation, book.status["charged"]
        assert [it["segment"] for it in customer.items(f"{book.path}/search", q="greta", limit=1)] == [0, 1, 2]
        assert list(client.search(book.id, "greta", match_case=True)) == []
        assert list(client.search(book.id, "greta", side="translation")) == []

        preview = client.replace(book.id, OLD, NEW, preview=True)
        assert (preview.count, preview.term, client.page(book.id, 1).translation) == (4, "Greta", first)
        edit(2, f"Licht für {OLD}.")
        done = client.apply_replacement(book.id, preview.id, untick=[3])
        assert [hit.state for hit in done.items] == ["replaced", "replaced", "unticked", "skipped"]
        assert client.apply_replacement(book.id, preview.id, untick=[3]) == done
        with pytest.raises(Problem, match="carried out already"):
            client.apply_replacement(book.id, preview.id)
        page = client.page(book.id, 1)
        assert "<m1>Mar</m1>garethe" in page.translation[0] and page.hand_segments == [2]
        assert page.translation[1:3] == [first[1].replace(OLD, NEW, 1), f"Licht für {OLD}."]
        assert NEW in book.download().decode()
        assert client.add_replacement_to_glossary(book.id, done.id).in_glossary
        assert client.glossary(book.id).terms == {"Greta": NEW}

        edit(1, f"Wir sahen {NEW}.")
        undone = client.undo_replacement(book.id, done.id)
        assert (undone.state, undone.count, undone.skipped) == ("undone", 1, 2)
        assert client.page(book.id, 1).translation == [first[0], f"Wir sahen {NEW}.", f"Licht für {OLD}.", first[3]]

        history = client.history(book.id, 1)
        assert [it.cause for it in history] == ["undo", "correction", "replacement", "correction", "translation"]
        assert [it.author == "Octavo" for it in history] == [False] * 4 + [True]
        assert [it.time for it in history] == sorted((it.time for it in history), reverse=True)
        assert [change.segment for change in history[2].changes] == [0, 1]
        with pytest.raises(EditConflict):
            client.restore(book.id, 1, history[-1].version, version=history[2].version)
        assert client.restore(book.id, 1, history[-1].version).translation == first
    assert book.status["charged"] == charged

    customer.http.delete(book.path).raise_for_status()
    tables = ("api.replacements", "pipeline.replacements", "pipeline.page_history_view")
    eventually(lambda: not any(stack.sql(f"SELECT 1 FROM {it} WHERE book_id = '{book.id}'") for it in tables))


@pytest.mark.slow
def test_a_series_is_changed_in_the_books_that_one_has(stack, customer):
    series = customer.http.post("/v1/series", json={"name": "Greta"}).raise_for_status().json()["id"]
    one, two = (story(customer, ending, series_id=series) for ending in (" One.", " Two."))
    french, alone = story(customer, series_id=series, target_language="fr"), story(customer)
    wanted = {"name": "Reader", "role": "proofreader", "book_ids": [one.id]}
    key = customer.http.post("/v1/keys", json=wanted).json()["api_key"]
    with Client(stack.url, customer.key) as owner, Client(stack.url, key) as reader:

        def changed():
            return [NEW in book.download().decode() for book in (one, two, french, alone)]

        assert {hit.book_id for hit in reader.replace(one.id, OLD, NEW, in_series=True, preview=True).items} == {one.id}
        with pytest.raises(Problem, match="in no series"):
            owner.replace(alone.id, OLD, NEW, in_series=True)
        done = owner.replace(one.id, OLD, NEW, in_series=True)
        assert done.count == 8 and changed() == [True, True, False, False]
        assert not owner.page(one.id, 1).by_hand
        assert {hit.book_id for hit in reader.undo_replacement(one.id, done.id).items} == {one.id}
        assert changed() == [False, True, False, False] and owner.history(one.id, 1)[0].author.count("Reader")
        assert owner.undo_replacement(two.id, done.id).count == 8 and not any(changed())
        with pytest.raises(Problem, match="no such replacement"):
            owner.undo_replacement(alone.id, done.id)


@pytest.mark.slow
def test_the_command_searches_replaces_and_restores(stack, customer, octavo):  # noqa: F811
    book = story(customer)
    assert "paragraph 1, source: Then Greta came home." in octavo("books", "search", book.id, "greta", "-w")[0]
    page = octavo("books", "page", book.id, 1, "--json")
    page["translation"][2] = page["translation"][2].replace(OLD, NEW)
    Path("page.json").write_text(json.dumps(page))
    assert f"--whole-word -- {OLD} {NEW}" in octavo("books", "correct", book.id, 1, "page.json")[1]

    assert f"[-{OLD}-]{{+{NEW}+}}" in octavo("books", "replace", book.id, "-w", OLD, NEW, "--preview")[0]
    preview = octavo("books", "replace", book.id, OLD, NEW, "--preview", "--json")["id"]
    assert "Replaced in 2 place" in octavo("books", "apply-replacement", book.id, preview, "--untick", "3")[1]
    assert f"Greta as {NEW}" in octavo("books", "add-to-glossary", book.id, preview)[1]
    assert "unticked" in octavo("books", "replacement", book.id, preview)[0]
    octavo("books", "replace", book.id, rot13("CAT"), "Kater", "-i")
    assert "1 place(s) were skipped" in octavo("books", "undo-replacement", book.id, preview, expect=5)[1]
    assert [it["state"] for it in octavo("books", "replacements", book.id, "--json")["items"]] == ["applied", "undone"]
    assert "it is empty" in octavo("books", "replace", book.id, rot13("Nobody else came."), "", expect=5)[1]

    assert "{+Kater+}" in octavo("books", "history", book.id, 1)[0]
    oldest = octavo("books", "history", book.id, 1, "--json")["items"][-1]
    assert octavo("books", "restore", book.id, 1, oldest["version"], "--json")["translation"] == oldest["translation"]
    book.do("pages/1/redo", discard_correction=True)
    book.wait_for("complete")
    privacy.search(stack, NEW, OLD)
