"""Reviewing a translation, doing a page again, a revised edition, and an editor's XLIFF."""

from decimal import Decimal

from tests.support.books import rot13
from tests.support.waiting import eventually

PRICE = Decimal("0.00001")


def answering(change):
    return lambda job: {"status": "COMPLETED", "output": {"segments": [change(text) for text in job["segments"]]}}


def translation(book, number):
    return book.customer.get(f"{book.path}/pages/{number}").json()["translation"]


def edition(customer, paragraphs, **fields):
    return customer.upload("\n\n".join(paragraphs).encode(), **fields)


def put_xliff(book, content):
    return book.customer.http.put(f"{book.path}/xliff", content=content)


def test_recurring_names_are_proposed_before_anything_is_paid(customer):
    book = edition(customer, [f"On day {day} old Mara Quill rowed out. Nobody saw her." for day in range(4)])
    assert customer.items(f"{book.path}/terms") == [{"term": "Mara Quill", "count": 4}]


def test_a_doubtful_page_is_listed_by_its_flag_until_it_is_corrected(customer, runpod):
    book = customer.book(pages=3)
    runpod.script(book.on_page(2), answering(lambda text: rot13(text).replace(" 2:", " 7:")))
    book.translate()
    assert [page["number"] for page in customer.items(f"{book.path}/pages", flag="changed_numbers")] == [2]

    book.correct(2, "Seite 2.")
    assert customer.items(f"{book.path}/pages", flag="any") == []


def test_a_page_is_done_again_with_a_note_at_its_quoted_price(customer, runpod):
    book = customer.book(pages=2)
    paid = Decimal(book.translate()["charged"])
    price = Decimal(customer.get(f"{book.path}/pages/2").json()["redo_price"])
    runpod.script(book.on_page(2), answering(lambda text: rot13(text).upper()))

    book.do("pages/2/redo", note="Louder.")

    eventually(lambda: translation(book, 2) == [rot13(book.paragraphs[1]).upper()])
    assert [job.input.get("note") for job in runpod.with_text(book.on_page(2))] == [None, "Louder."]
    assert price == book.prices[1]
    assert Decimal(book.wait_for("complete")["charged"]) == paid + price
    eventually(lambda: customer.wallet["available"] == 100 - paid - price)


def test_a_redo_that_fails_keeps_the_old_translation_and_costs_nothing(customer, runpod):
    book = customer.book(pages=1)
    paid = Decimal(book.translate()["charged"])
    runpod.script(book.on_page(1), then=answering(lambda text: text))

    book.do("pages/1/redo")

    eventually(lambda: len(runpod.with_text(book.on_page(1))) == 4)
    assert Decimal(book.wait_for(active_job=None)["charged"]) == paid
    assert book.delivered() == [1]


def test_a_correction_is_free_and_a_redo_does_not_overwrite_it_unasked(customer):
    book = customer.book(pages=2)
    book.correct(1, "Von Hand.")
    assert Decimal(book.translate()["charged"]) == book.prices[1]

    assert book.request("POST", "pages/1/redo").status_code == 409
    assert translation(book, 1) == ["Von Hand."]


def test_a_revised_edition_pays_only_for_what_changed_and_outlives_the_first(customer, runpod):
    first = customer.book(pages=3)
    first.translate()
    first.correct(2, "Von Hand.")
    one, two, three = first.paragraphs
    added, changed = f"A new opening for {first.mark}.", one.replace(" 1: ", " 1: Again. ")

    second = edition(customer, [added, three, two, changed], previous_book_id=first.id)
    assert Decimal(second.status["quote"]) == (len(added) + len(changed)) * PRICE
    customer.http.delete(first.path).raise_for_status()
    eventually(lambda: customer.http.get(first.path).status_code == 404)

    assert Decimal(second.translate()["charged"]) == (len(added) + len(changed)) * PRICE
    expected = " ".join([rot13(added), rot13(three), "Von Hand.", rot13(changed)])
    assert " ".join(second.download().decode().split()) == expected
    assert len(runpod.with_text(first.on_page(3))) == 1


def test_an_edition_that_only_moves_paragraphs_is_free_and_not_for_other_workspaces(stack, customer):
    first = customer.book(pages=2)
    first.translate()
    moved = edition(customer, first.paragraphs[::-1], previous_book_id=first.id)
    moved.paragraphs = first.paragraphs

    assert Decimal(moved.status["quote"]) == 0
    assert Decimal(moved.translate()["charged"]) == 0
    assert moved.delivered() == [1, 2]
    assert stack.customer().post_file(first.paragraphs[0].encode(), previous_book_id=first.id).status_code == 404


def test_an_editors_xliff_corrects_what_was_edited_and_nothing_else(customer):
    book = customer.book(pages=3)
    paid = book.translate()["charged"]
    exported = customer.get(f"{book.path}/xliff").text
    book.correct(3, "Später von Hand.")

    put_xliff(book, exported.replace(rot13(book.paragraphs[0]), "Tür &amp; Tor.")).raise_for_status()

    eventually(lambda: translation(book, 1) == ["Tür &amp; Tor."])
    assert translation(book, 3) == ["Später von Hand."]
    assert [page["by_hand"] for page in book.pages] == [True, False, True]
    assert book.status["charged"] == paid
    assert "Tür & Tor." in book.download().decode()


def test_a_faulty_xliff_changes_nothing(customer):
    book, other = customer.book(pages=2), customer.book(pages=1)
    book.translate()
    exported = customer.get(f"{book.path}/xliff").text
    edited = exported.replace(rot13(book.paragraphs[0]), "Gut.").replace(rot13(book.paragraphs[1]), 'A<ph id="9"/>')

    refused = put_xliff(book, edited)

    assert (refused.status_code, "page 2" in refused.json()["detail"]) == (422, True)
    assert "another book" in put_xliff(other, exported).json()["detail"]
    assert book.delivered() == [1, 2]
