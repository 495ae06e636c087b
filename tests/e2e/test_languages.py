"""Several books from one upload: one file, one total, and each outlives the others."""

import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.support import books, invariants
from tests.support.customer import Book
from tests.support.waiting import eventually


def add(book, *languages):
    answer = book.customer.http.post(f"{book.path}/languages", json={"target_languages": languages})
    return [Book(book.customer, it["id"]) for it in answer.raise_for_status().json()["items"]]


def files(stack, *of, name="*"):
    return [path for book in of for path in (stack.home / "blobs").glob(f"books/{book.id}/{name}")]


def delete(book):
    book.customer.http.delete(book.path).raise_for_status()


def test_languages_are_priced_and_started_together_and_the_file_goes_with_the_last_of_them(stack, customer):
    german = customer.book(2)
    with ThreadPoolExecutor(2) as pool:
        (french, japanese), again = pool.map(lambda it: add(german, *it), (("fr", "ja"), ("ja", "fr", "de")))
    assert [it.id for it in again] == [japanese.id, french.id, german.id]
    assert customer.upload("\n\n".join(german.paragraphs).encode(), target_language="fr").id == french.id
    refused = customer.http.post(f"{german.path}/languages", json={"target_languages": ["es", "no such"]})
    assert refused.json()["code"] == "unknown_language" and len(customer.items("/v1/books")) == 3
    quote = Decimal(french.wait_for("ready")["quote"])
    japanese.wait_for("ready")
    assert Decimal(customer.get(f"{french.path}/languages").json()["quote"]) == 3 * quote > 0

    french.do("languages/process")
    for book in (german, french, japanese):
        book.wait_for("complete")
    eventually(lambda: customer.wallet["balance"] == 100 - 3 * quote, "the charges")
    assert len(files(stack, german, french, japanese, name="source")) == 1

    delete(german)
    eventually(lambda: stack.sql("SELECT 1 FROM pipeline.purges WHERE id = %s", german.id), "the first one's deletion")
    delete(japanese)
    eventually(lambda: not files(stack, japanese), "a later deletion to be carried out")
    # As a replica of the first release would lease it.
    assert stack.sql("UPDATE pipeline.purges SET lease_id = gen_random_uuid() WHERE id = %s", german.id) == 0
    assert french.download().decode().count(books.rot13(german.mark)) == 2
    (spanish,) = add(french, "es")
    spanish.wait_for("ready")
    delete(french)
    delete(spanish)
    eventually(lambda: not files(stack, german, french, japanese, spanish), "the last file to go")


@pytest.mark.slow
def test_a_scan_is_read_once_and_crashes_leave_no_file(stack, customer):
    scan = books.scan(books.pdf(f"#set page(width: 11cm, height: 6cm)\n{books.SENTENCE * 2}"))
    with stack.down("pipeline"):
        german = Book(customer, customer.post_file(scan, "scan.pdf").json()["id"])
        (french,) = add(german, "fr")
        stack.arm("pipeline.import.after_read")
    stack.reached("pipeline.import.after_read")
    assert files(stack, french) == [], "it did not wait for the first reading"
    french.wait_for("ready")
    assert german.state == "ready"

    # A word that OCR cannot have found shows whose reading the next book got.
    (notes,) = files(stack, german, name="notes")
    word = max(books.SENTENCE.split(), key=len).strip(".,")
    assert word in json.dumps(json.loads(notes.read_text())["0"])
    notes.write_text(notes.read_text().replace(word, "planted"))
    delete(german)
    (japanese,) = add(french, "ja")
    japanese.wait_for("ready")
    assert "planted" in " ".join(customer.get(f"{japanese.path}/pages/1").json()["source"])
    french.translate()
    assert books.rot13(word) in french.download(format="txt").decode()

    stack.arm("pipeline.purge.before_delete")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(delete, (french, japanese)))
    stack.reached("pipeline.purge.before_delete")
    eventually(lambda: not files(stack, german, french, japanese), "the files to go")
    stack.wait_until_ready()
    invariants.hold(stack)


@pytest.mark.slow
def test_a_book_of_the_first_release_and_a_revised_edition_get_more_languages(stack, customer):
    german = customer.book(2)
    stack.sql("UPDATE api.uploads SET digest = NULL, options = NULL, fingerprint = NULL WHERE id = %s", german.id)
    (french,) = add(german, "fr")
    whole = Decimal(french.wait_for("ready")["quote"])
    french.translate()

    revised = customer.upload(f"{german.paragraphs[0]}\n\nA new ending.".encode(), previous_book_id=german.id)
    (revised_french,) = add(revised, "fr")
    assert 0 < Decimal(revised_french.wait_for("ready")["quote"]) < whole / 10

    wanted = {"name": "Reader", "role": "proofreader", "book_ids": [french.id]}
    key = customer.http.post("/v1/keys", json=wanted).json()["api_key"]
    seen = customer.http.get(f"{french.path}/languages", headers={"Authorization": f"Bearer {key}"}).json()
    assert ([it["id"] for it in seen["items"]], seen["quote"], seen["charged"]) == ([french.id], None, None)
