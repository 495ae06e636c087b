"""The customer's side of a book's notes: approving them, correcting them, and redoing the pages that a change touches."""

import json
import os
import pty
import subprocess
import sys
from decimal import Decimal

import pytest

from octavo_pipeline.timers import _WAITING
from tests.e2e.test_steps import calls, novel
from tests.support import command, invariants
from tests.support.customer import Book, prose
from tests.support.waiting import eventually


def read(book):
    answer = book.customer.get(f"{book.path}/notes")
    return answer.json(), answer.headers["ETag"]


def put(book, notes, seen=None):
    return book.customer.http.put(f"{book.path}/notes", json=notes, headers={"If-Match": seen} if seen else {})


def changed(notes, name, **fields):
    return notes | {"people": [it | fields if it["name"] == name else it for it in notes["people"]]}


def outdated(book, **query):
    return {it["number"]: it["notes"] for it in book.customer.items(f"{book.path}/notes/outdated", **query)}


def spelling_sent(shop, book, page):
    return shop.gpu.with_text(book.on_page(page), "translate")[-1].input["glossary"]["Ash"]


def pages_waiting(stack):
    with stack.connect() as connection:
        connection.execute("SET ROLE octavo_pipeline; SET search_path = pipeline")
        return connection.execute(_WAITING).fetchone()[0]


def test_a_book_waits_for_approval_and_its_pages_get_the_notes_as_two_people_corrected_them(shop):
    stack, customer = shop.stack, shop.stack.customer()
    book = novel(customer, 3)
    assert customer.book(1).request("POST", "process", review_notes=True).json()["code"] == "tier_does_not_read"
    before_the_reading = read(book)
    book.do("process", review_notes=True)

    status = book.wait_for(blocked_on="notes", next_action="approve_notes", charged="0.000000", seconds_left=None)
    assert 0 < status["progress"]["fraction"] < 0.1 and customer.wallet["held"] == Decimal(status["quote"])
    (told,) = eventually(lambda: [it for it in customer.items("/v1/notifications") if it["book_id"] == book.id])
    assert told["kind"] == "notes_ready"
    assert book.do("process")["blocked_on"] == "notes"
    stack.sql("UPDATE pipeline.streams SET changed_at = now() - interval '9 days' WHERE key = %s", book.id)
    invariants.hold(stack)
    assert pages_waiting(stack) == 0

    notes, seen = read(book)
    assert put(book, notes, seen).headers["ETag"] == seen
    put(book, changed(notes, "Ash", translation="Esche"), seen).raise_for_status()
    put(book, changed(notes, "Birch", gender="female"), seen).raise_for_status()
    conflict = put(book, changed(notes, "Ash", translation="Asche"), seen)
    assert conflict.status_code == 412
    assert [(it["key"], it["theirs"]["translation"]) for it in conflict.json()["conflicts"]] == [
        ("people/Ash", "Esche")
    ]
    term = {"source": "lantern", "target": "Laterne"}
    merged = put(book, before_the_reading[0] | {"terms": [term]}, before_the_reading[1]).json()
    assert [it["gender"] for it in merged["people"]] == ["female", "female"] and merged["terms"] == [term]
    for bad in ([term, term], [term | {"source": "a\tb"}], [term | {"target": " "}], [term | {"target": "x" * 201}]):
        assert put(book, {"terms": bad}).status_code == 422
    assert calls(shop, book) == {"read": 1}

    shop.gpu.script(book.mark, then="hold", task="check")
    book.do("notes/approve")
    eventually(lambda: calls(shop, book)["check"] == 3)
    status = book.do("process", review_notes=True)  # a late repeat
    assert status["pages"]["translated"] == 0 and 0.75 < status["progress"]["fraction"] < 0.9
    assert status["seconds_left"] is not None and pages_waiting(stack) == 3
    put(book, changed(read(book)[0], "Birch", translation="Birke")).raise_for_status()
    shop.gpu.release(book.mark)
    assert book.wait_for("complete")["progress"]["fraction"] == 1
    assert spelling_sent(shop, book, 1) == "Esche"
    assert outdated(book) == {1: ["Birch"], 3: ["Birch"]}

    revised = customer.upload(b"Mrs. Ash stayed at home.", previous_book_id=book.id, tier="publish")
    assert eventually(lambda: read(revised)[0] == read(book)[0])


def test_a_changed_note_names_its_pages_and_their_redo_costs_its_price_and_spares_corrections(shop):
    book = novel(shop.stack.customer(), 7)
    charged = Decimal(book.translate()["charged"])
    book.correct(3, "Von Hand.")
    notes, _ = read(book)
    put(book, changed(notes, "Ash", translation="Esche")).raise_for_status()
    assert list(outdated(book)) == [1, 5, 7]
    put(book, notes).raise_for_status()
    assert outdated(book, include_corrected=True) == {}

    put(book, changed(notes, "Ash", translation="Esche")).raise_for_status()
    book.correct(7, "Esche, von Hand.")
    offer = book.customer.get(f"{book.path}/notes/outdated").json()
    assert [it["number"] for it in offer["items"]] == [1, 5] and offer["corrected_left_out"] == 1
    assert book.request("POST", "redo", pages=[1, 3]).json()["code"] == "corrected_by_hand"
    book.do("redo", pages=[1, 5])
    assert Decimal(book.wait_for("complete")["charged"]) == charged + Decimal(offer["price"])
    assert calls(shop, book)["translate"] == 9 and spelling_sent(shop, book, 5) == "Esche"
    assert outdated(book, include_corrected=True) == {3: ["Ash"]} and b"Von Hand." in book.download()


def test_the_command_stops_for_the_notes_and_goes_on_with_them_corrected(shop, tmp_path):
    customer, (mark, (paragraph,)) = shop.stack.customer(), prose(1)
    (tmp_path / "book.txt").write_text(f"{paragraph} Mrs. Ash met Mr. Birch.")
    env = command.environment(url=shop.stack.url, api_key=customer.key, home=tmp_path)
    translate = ("translate", "book.txt", "--from", "en", "--to", "de", "--tier", "publish", "--review-notes", "--yes")

    def octavo(*arguments, **options):
        return command.run(*arguments, env=env, cwd=tmp_path, **options)

    _, said = octavo(*translate, expect=8)
    book = Book(customer, customer.items("/v1/books")[0]["id"])
    book.mark = mark
    assert "Birch" in said and "credit stays reserved" in said and f"approve-notes {book.id}" in said
    notes = json.loads(octavo("books", "notes", book.id, "--json")[0])
    octavo("books", "set-notes", book.id, "-", typed=json.dumps(changed(notes, "Ash", translation="Esche")))
    octavo(*translate, "--approve-notes")
    assert (tmp_path / "book.de.txt").exists() and spelling_sent(shop, book, 1) == "Esche"

    put(book, changed(read(book)[0], "Ash", translation="Asche")).raise_for_status()
    assert "Redo 1 page(s) for $" in octavo("books", "redo-outdated", book.id, typed="y\n")[1]
    book.wait_for("complete")
    assert spelling_sent(shop, book, 1) == "Asche"


@pytest.mark.slow
def test_a_pause_frees_the_credit_and_somebody_at_a_terminal_then_edits_and_approves(shop, tmp_path):
    customer = shop.stack.customer()
    book = novel(customer, 1)
    book.do("process", review_notes=True)
    book.wait_for(blocked_on="notes")
    assert book.do("pause")["blocked_on"] is None
    eventually(lambda: customer.wallet["held"] == 0)

    (tmp_path / "book.txt").write_text(book.paragraphs[0])
    editor = {"VISUAL": "sed -i s/Nfu./Esche/"}
    env = command.environment(url=shop.stack.url, api_key=customer.key, home=tmp_path) | editor
    arguments = "translate book.txt --from en --to de --tier publish --review-notes --yes"
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        keys.write(b"edit\napprove\n")
        run = [sys.executable, "-m", "octavo", *arguments.split()]
        subprocess.run(run, stdin=stdin, env=env, cwd=tmp_path, timeout=120, check=True)
    assert spelling_sent(shop, book, 1) == "Esche" and calls(shop, book)["read"] == 1
