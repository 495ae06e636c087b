"""A series and one upload in several languages, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.console.test_browser import HOSTILE, choose, click, follow, look_at, press, says, sign_in
from tests.support.customer import Book, prose


@pytest.mark.slow
def test_a_volume_is_uploaded_in_three_languages_and_its_names_go_to_the_series(page, customer, tmp_path):
    file = tmp_path / "The Last Ferry.txt"
    file.write_text("\n\n".join(prose(2)[1]))
    other = customer.book(1)
    sign_in(page, customer.key)
    follow(page, "Series")
    page.get_by_label("Name").fill(HOSTILE)
    press(page, "Make the series")
    series = page.url
    press(page, "Add it")
    follow(page, "Upload a new volume")
    choose(page, file)
    page.get_by_text("Also into other languages").click()
    for language in ("French", "Japanese"):
        page.get_by_role("checkbox", name=language, exact=True).check()
    look_at(page, "upload-languages")
    press(page, "See the price")
    says(page, "for 3 languages, exactly")
    look_at(page, "languages")
    press(page, "Translate into all of them")
    says(page, "Translated: 3 of 3 languages")
    look_at(page, "languages-done")
    follow(page, "Books")
    expect(page.locator("#shelf li")).to_have_count(2)
    says(page, "German, French, Japanese")
    look_at(page, "library-languages")

    german = Book(customer, customer.items("/v1/books")[0]["file_id"])
    assert german.status["series_id"] == other.status["series_id"] == series.rpartition("/")[2]
    people = [{"name": "Ash", "translation": "Esche", "gender": "female"}, {"name": HOSTILE, "translation": "Birke"}]
    customer.http.put(f"{german.path}/notes", json={"people": people}).raise_for_status()
    customer.http.put(f"{other.path}/glossary", json={"terms": {"ferry": "Fähre"}}).raise_for_status()
    page.goto(series)
    look_at(page, "series")
    follow(page, "3 names offered")
    look_at(page, "series-offers")
    page.get_by_role("checkbox", name="Birke").uncheck()
    press(page, "Add the ticked ones")
    press(page, "Decline the ticked ones")
    says(page, "Nothing is offered")
    page.get_by_role("navigation", name="Names and style").get_by_role("link", name="People").click()
    page.get_by_label("In German: Ash").fill("Eschenfrau")
    look_at(page, "series-notes")
    press(page, "Save")
    assert [it["translation"] for it in customer.get(f"{other.path}/notes").json()["people"]] == ["Eschenfrau"]

    follow(page, "Glossary and style")
    page.get_by_label("Translation of ferry").fill("Boot")
    page.get_by_label("A note for the translator").fill("Dry and brief.")
    api = f"/v1/series/{series.rpartition('/')[2]}"
    customer.http.put(f"{api}/glossaries/de", json={"terms": {"ferry": "Kahn"}}).raise_for_status()
    click(page, "Save")
    says(page, "Not saved yet")
    look_at(page, "series-glossary")
    press(page, "Save")
    assert customer.get(f"{api}/glossaries/de").json()["terms"] == {"ferry": "Boot"}
    assert customer.get(f"{api}/styles/de").json()["style"] == "Dry and brief."

    page.goto(f"/books/{german.id}")
    says(page, "Also in French, Japanese")
    look_at(page, "book-in-series")
    press(page, "Leave the series")
    page.goto("/series")
    says(page, "1 book")
    look_at(page, "series-list")
    page.goto(series)
    press(page, "Delete this series")
    says(page, "You have no series yet")
