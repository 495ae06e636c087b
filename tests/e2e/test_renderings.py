"""A download is made once, survives a crash, and goes with its book."""

from pathlib import Path

import pytest

from octavo.client import Client
from tests.support.racing import at_once
from tests.support.waiting import eventually


def rows(stack, book):
    query = "SELECT tries, result, due_at - now() AS left FROM api.renderings WHERE blob LIKE %s ORDER BY created_at"
    return stack.sql(query, f"books/{book.id}/%")


def files(stack, book):
    return list(Path(stack.home).glob(f"**/books/{book.id}/renderings/*"))


def test_those_who_ask_at_once_share_one_rendering_until_the_book_changes(stack, customer):
    book = customer.book(2)
    book.translate()

    first, *others = at_once(*[book.download] * 5, lambda: book.download(format="txt"))
    assert others == [first] * 5 and [row.tries for row in rows(stack, book)] == [1]
    part = customer.http.get(f"{book.path}/download", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, first[10:20])

    book.correct(1, "Von Hand.")
    assert book.download().startswith(b"Von Hand.")
    replaced, present = rows(stack, book)
    assert replaced.left.total_seconds() <= 600 and present.left.days == 6

    for file in files(stack, book):
        file.unlink()
    assert book.download().startswith(b"Von Hand.")


def test_a_download_survives_a_crash_in_the_middle_and_goes_with_its_book(stack, customer, tmp_path):
    book = customer.book(1)
    book.translate()
    other = customer.http.post(
        f"{book.path}/languages", json={"target_languages": ["fr"]}
    )  # it keeps the book's folder
    other.raise_for_status()

    stack.arm("api.rendering.before_commit")
    with Client(stack.url, customer.key, patience_seconds=120) as client:
        client.book(book.id)
        saved = client.download(book.id, tmp_path)
    stack.reached("api.rendering.before_commit")
    assert saved.read_bytes() == book.download() and book.delivered() == [1]
    assert [row.tries for row in rows(stack, book)] == [2] and len(files(stack, book)) == 1

    customer.http.delete(book.path).raise_for_status()
    eventually(lambda: not rows(stack, book) and not files(stack, book), "the file to be removed")


@pytest.mark.parametrize(("interrupted", "status"), [(8, 200), (10, 500)])
def test_crashes_and_outages_end_a_download_only_after_ten_tries(stack, customer, interrupted, status):
    book = customer.book(1)
    stack.sql(f"ALTER TABLE api.renderings ALTER tries SET DEFAULT {interrupted}")
    stack.arm("api.rendering.before_store", "fail")
    try:
        assert customer.http.get(f"{book.path}/download").status_code == status
    finally:
        stack.sql("ALTER TABLE api.renderings ALTER tries SET DEFAULT 0")


def test_a_file_that_cannot_be_made_is_an_error_and_not_a_wait_for_ever(stack, customer):
    book = customer.book(1)
    (source,) = Path(stack.home).glob(f"**/books/{book.id}/source")
    source.rename(aside := source.with_name("aside"))
    answer = customer.http.get(f"{book.path}/download")
    aside.rename(source)

    assert (answer.status_code, answer.json()["code"]) == (500, "export_failed")
    stack.sql("UPDATE api.renderings SET due_at = now() WHERE book_id = %s", book.id)
    eventually(lambda: customer.http.get(f"{book.path}/download").is_success, "a new try")
