"""A person's work is never overwritten unseen."""

import json
from functools import partial

import pytest

from octavo.client import Client, EditConflict
from tests.support.books import rot13
from tests.support.racing import at_once
from tests.support.waiting import eventually

PARAGRAPHS = [f"The {thing} stood by the old harbour wall all winter." for thing in ("boat", "lamp", "cart", "mill")]
MACHINE = [rot13(paragraph) for paragraph in PARAGRAPHS]


@pytest.fixture
def book(customer):
    """One translated page of four paragraphs."""
    book = customer.upload("\n\n".join(PARAGRAPHS).encode())
    book.translate()
    return book


@pytest.fixture
def client(stack, customer):
    with Client(stack.url, customer.key) as client:
        yield client


def edited(segments, **changes):
    return [changes.get(f"p{index}", segment) for index, segment in enumerate(segments)]


def test_edits_from_one_version_merge_by_paragraph_and_only_one_of_a_conflicting_pair_is_stored(book, client):
    first = client.page(book.id, 1)
    assert book.customer.get(f"{book.path}/pages/1").headers["ETag"] == f'"{first.version}"'

    def save(changes):
        try:
            return client.correct(book.id, 1, edited(MACHINE, **changes), version=first.version)
        except EditConflict as conflict:
            return conflict

    answers = at_once(*(partial(save, it) for it in ({"p0": "Boot."}, {"p1": "Lampe."}, {"p2": "A."}, {"p2": "B."})))

    (refused,) = [answer for answer in answers if isinstance(answer, EditConflict)]
    lost, won = ("A.", "B.") if refused is answers[2] else ("B.", "A.")
    page = client.page(book.id, 1)
    assert (refused.status, refused.conflicts) == (412, [{"key": 2, "yours": lost, "theirs": won}])
    assert (page.translation, page.hand_segments) == (["Boot.", "Lampe.", won, MACHINE[3]], [0, 1, 2])
    kept = client.correct(book.id, 1, refused.merged, version=refused.version)
    assert kept.translation == ["Boot.", "Lampe.", lost, MACHINE[3]]

    stale = {"If-Match": f'W/"{first.version}"'}
    redo = book.customer.http.post(f"{book.path}/pages/1/redo", json={"discard_correction": True}, headers=stale)
    assert redo.status_code == 412
    with pytest.raises(EditConflict):
        client.correct(book.id, 1, MACHINE, version="never-was")
    assert client.correct(book.id, 1, MACHINE).translation == MACHINE


def test_the_pipeline_checks_edits_that_the_api_could_not_and_those_that_share_a_batch(stack, book, client):
    version = {"If-Match": client.page(book.id, 1).version}

    def put(**changes):
        body = {"translation": edited(MACHINE, **changes)}
        return book.customer.http.put(f"{book.path}/pages/1", json=body, headers=version).status_code

    with stack.connect() as connection, connection.transaction():
        connection.execute("SELECT FROM pipeline.books WHERE id = %s FOR UPDATE", [book.id])
        assert at_once(*(partial(put, **it) for it in ({"p0": "A."}, {"p0": "B."}, {"p3": "C."}))) == [202] * 3

    outcomes = "SELECT refusal FROM pipeline.inbox WHERE key = %s AND refusal IS NOT NULL"
    assert [row[0] for row in eventually(lambda: stack.sql(outcomes, book.id))] == ["edit_conflict"]
    eventually(lambda: client.page(book.id, 1).translation in [edited(MACHINE, p0=it, p3="C.") for it in ("A.", "B.")])


def test_a_release_that_knows_no_versions_does_not_defeat_them(stack, book, client):
    page, glossary = client.page(book.id, 1), client.set_glossary(book.id, {"boat": "Boot"})
    stack.sql("UPDATE api.guides SET glossary = %s WHERE id = %s", json.dumps({"de": {"boat": "Kahn"}}), book.id)
    corrected = json.dumps(edited(MACHINE, p0="Alt."))
    stack.sql("UPDATE pipeline.translations SET segments = %s WHERE book_id = %s", corrected, book.id)
    stack.sql("UPDATE pipeline.pages SET by_hand = true, correction_id = book_id WHERE book_id = %s", book.id)

    with pytest.raises(EditConflict):
        client.set_glossary(book.id, {"boat": "Schiff"}, version=glossary.version)
    merged = client.correct(book.id, 1, edited(MACHINE, p1="Neu."), version=page.version)
    assert (merged.translation, merged.hand_segments) == (edited(MACHINE, p0="Alt.", p1="Neu."), [0, 1, 2, 3])


def test_glossaries_merge_by_term_and_styles_by_field(customer, client):
    book = customer.upload(PARAGRAPHS[0].encode())
    terms = {"boat": "Boot", "lamp": "Lampe"}
    seen = client.set_glossary(book.id, terms).version
    added = [{f"term {number}": "Wort"} for number in range(4)]
    at_once(*(partial(client.set_glossary, book.id, terms | new, version=seen) for new in added))

    assert len(client.set_glossary(book.id, {"boat": "Kahn"}, version=seen).terms) == 1 + 4
    with pytest.raises(EditConflict) as refused:
        client.set_glossary(book.id, terms | {"lamp": "Leuchte"}, version=seen)
    assert refused.value.conflicts == [{"key": "lamp", "yours": "Leuchte", "theirs": None}]

    seen = client.style(book.id).version
    client.set_style(book.id, "Warm.", version=seen)
    assert client.set_style(book.id, None, "formal", version=seen).style == "Warm."
    with pytest.raises(EditConflict):
        client.set_style(book.id, "Cold.", version=seen)

    empty = {"If-Match": customer.get("/v1/glossaries/de").headers["ETag"]}
    for row in ("boat,Boot", "lamp,Lampe"):
        saved = customer.http.put("/v1/glossaries/de", content=row, headers=empty)
    assert (saved.json(), saved.headers["Octavo-Glossary-Headings"]) == ({"terms": terms}, "none")


def test_a_second_copy_of_an_export_undoes_nothing_and_says_what_it_skipped(book, client, tmp_path):
    exported = client.export_xliff(book.id).decode()

    def bring_in(changes, **options):
        text = exported
        for index, target in changes.items():
            text = text.replace(MACHINE[index], target)
        (tmp_path / "edited.xlf").write_text(text)
        return client.import_xliff(book.id, tmp_path / "edited.xlf", **options)

    assert bring_in({0: "Eins.", 1: "Zwei."}).changed_segments == 2
    second = bring_in({0: "Eins.", 1: "Anders.", 2: "Drei."})

    assert (second.changed_pages, second.changed_segments, second.unchanged_segments) == ([1], 1, 1)
    assert [dict(it) for it in second.skipped] == [{"page": 1, "segment": 1, "yours": "Anders.", "theirs": "Zwei."}]
    assert client.page(book.id, 1).translation == ["Eins.", "Zwei.", "Drei.", MACHINE[3]]
    assert bring_in({1: "Anders."}, overwrite=True).changed_segments == 1


def test_a_correction_is_shown_and_guarded_through_revised_editions(customer, book, client):
    client.correct(book.id, 1, edited(MACHINE, p1="Von Hand."))

    def revise(earlier, last):
        return customer.upload("\n\n".join([*PARAGRAPHS[1:], last]).encode(), previous_book_id=earlier.id)

    third = revise(revise(book, "A new ending comes here."), "Another ending comes here.")
    page = client.page(third.id, 1)
    assert (page.kept, page.hand_segments) == (["Von Hand.", *MACHINE[2:], None], [0])

    third.translate()
    page = client.page(third.id, 1)
    assert (page.translation[0], page.by_hand, page.hand_segments) == ("Von Hand.", True, [0])
    assert third.request("POST", "pages/1/redo").json()["code"] == "corrected_by_hand"
    third.do("pages/1/redo", discard_correction=True)
    eventually(lambda: client.page(third.id, 1).hand_segments == [])
