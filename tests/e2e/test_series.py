"""Books of a series share their names and style."""

import json

import pytest

from octavo.client import Client, EditConflict, Problem
from tests.e2e.test_steps import novel
from tests.support import command, privacy


def sent(shop, book):
    return shop.gpu.with_text(book.on_page(1), "translate")[-1].input


def test_a_later_volume_spells_names_as_the_first_did_and_a_correction_is_offered_back(shop):
    stack, customer = shop.stack, shop.stack.customer()
    client = Client(stack.url, customer.key)
    series, first = client.create_series("Quillwater Trilogy").id, novel(customer, 1)
    first.translate()
    people = client.notes(first.id).people
    client.set_notes(
        first.id, people=[it | {"translation": "Eschenfrau"} if it["name"] == "Ash" else it for it in people]
    )
    assert client.set_series(first.id, series).series_id == series

    offered = {it.name: it for it in client.offers(series, "de") if it.kind == "people"}
    assert (offered["Ash"].offered, offered["Ash"].by_hand, offered["Birch"].by_hand) == (
        "Eschenfrau, female",
        True,
        False,
    )
    client.answer_offers(series, "de", decline=[offered["Birch"].id], accept_rest=True)
    assert client.offers(series, "de") == client.offers(series, "fr") == client.series_notes(series, "fr").people == []
    customer.http.put("/v1/glossaries/de", json={"terms": {"Mr.": "W", "Mrs.": "W", "met": "W"}}).raise_for_status()
    seen = client.set_series_glossary(series, "de", {"Mr.": "S"}).version
    client.set_series_glossary(series, "de", {"Mr.": "S", "Mrs.": "S"}, version=seen)
    with pytest.raises(EditConflict):
        client.set_series_glossary(series, "de", {"Mr.": "S", "Mrs.": "late"}, version=seen)
    client.set_series_style(series, "de", "Dry and brief.", "formal")

    second, plain = novel(customer, 1), novel(customer, 1, tier="standard")
    for book in (second, plain):
        client.set_series(book.id, series)
        client.set_glossary(book.id, {"Mr.": "B"})
        client.set_style(book.id, None, "informal")
        book.do("process")
    for book in (second, plain):
        book.wait_for("complete")
        page = sent(shop, book)
        assert page["glossary"].items() >= {"Ash": "Eschenfrau", "Mr.": "B", "Mrs.": "S", "met": "W"}.items()
        assert (page["style"], page["formality"]) == ("Dry and brief.", "informal")
    assert sent(shop, second)["people"][0]["translation"] == "Eschenfrau"

    people = client.notes(second.id).people
    client.set_notes(
        second.id, people=[it | {"translation": "Aschenfrau"} if it["name"] == "Ash" else it for it in people]
    )
    (again,) = (it for it in client.offers(series, "de") if it.name == "Ash")
    assert (again.offered, again.present, again.book_id) == ("Aschenfrau, female", "Eschenfrau, female", second.id)
    client.answer_offers(series, "de", accept=[again.id])
    assert "Ash" not in [it.name for it in client.offers(series, "de")], "the first volume offers its spelling back"

    stranger = stack.customer("0")
    assert stranger.http.get(f"/v1/series/{series}/glossaries/de").status_code == 404
    assert stranger.post_file(b"A line of text.", series_id=series).status_code == 404
    assert stranger.items("/v1/books") == stranger.items("/v1/series") == []
    client.delete_series(series)
    assert (
        second.status["series_id"] is None and stack.sql("SELECT 1 FROM api.guides WHERE series_id = %s", series) == []
    )
    with pytest.raises(Problem, match="series"):
        client.set_series(second.id, series)
    privacy.search(stack, "Quillwater", "Eschenfrau", "Dry and brief")


@pytest.mark.slow
def test_the_command_translates_a_volume_into_several_languages_and_pays_for_each_once(stack, customer, tmp_path):
    def octavo(*arguments, **options):
        environment = command.environment(url=stack.url, api_key=customer.key)
        return command.run(*arguments, env=environment, cwd=tmp_path, **options)

    (tmp_path / "one.txt").write_text("The keeper walked over the old bridge, and he opened the letter in the garden.")
    (tmp_path / "terms.csv").write_text("keeper,Gardien\n")
    series = json.loads(octavo("series", "create", "Harbour", "--json")[0])["id"]
    octavo("series", "set-glossary", series, "fr", "terms.csv")
    octavo("series", "set-style", series, "fr", "--formality", "formal")
    octavo("series", "set-notes", series, "fr", "-", typed='{"terms": [{"source": "bridge", "target": "Pont"}]}')
    translate = ("translate", "one.txt", "--from", "en")
    assert "one file" in octavo(*translate, "--to", "de,fr", "-o", "one.epub", expect=2)[1]

    out, said = octavo(*translate, "--to", "de,fr", "--series", series, typed="y\n")

    assert sorted(out.split()) == ["one.de.txt", "one.fr.txt"] and said.count("Translate for $") == 1
    french, german = customer.items("/v1/books")
    assert french["file_id"] == german["id"] and french["series_id"] == series
    octavo(*translate, "--to", "fr")
    assert customer.items("/v1/books") == [french, german]
    assert "In all: $" in octavo("books", "languages", german["id"], "--add", "ja")[1]
    assert octavo("books", "process-languages", german["id"])[0].count("\n") == 4
    octavo("books", "set-glossary", french["id"], "-y", "terms.csv")
    assert "Pont" in octavo("series", "notes", series, "fr")[0]
    assert "accepted  0" in octavo("series", "answer", series, "fr", "--accept-rest")[0]
    octavo("books", "leave-series", french["id"])
    assert customer.items(f"/v1/series/{series}/books") == []
    octavo("books", "join-series", french["id"], series)
    assert "de; fr; ja" in octavo("series")[0]
