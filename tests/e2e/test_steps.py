"""A tier that reads the book first, and then translates, edits and checks each page."""

from collections import Counter
from decimal import Decimal

import pytest

from tests.support.books import rot13
from tests.support.customer import prose
from tests.support.waiting import eventually


def novel(customer, pages, tier="publish"):
    """Each page is one paragraph, a stretch has seven or eight, and only the odd pages name anybody."""
    mark, paragraphs = prose(pages)
    paragraphs = [f"{it} Mrs. Ash met Mr. Birch." if number % 2 else it for number, it in enumerate(paragraphs, 1)]
    book = customer.upload("\n\n".join(paragraphs).encode(), tier=tier)
    book.mark, book.paragraphs = mark, paragraphs
    return book


def calls(shop, book):
    return Counter(job.task for engine in (shop.gpu, shop.twin) for job in engine.with_text(book.mark))


def flags(book):
    return [sorted(set(page["flags"]) - {"missed_term", "doubtful_language"}) for page in book.pages]


def test_a_book_is_read_once_as_far_as_it_is_funded_and_every_page_gets_the_same_names(shop):
    book = novel(shop.stack.customer(), 20)
    quote = book.status["quote"]
    book.do("process", batch_size=2, auto_advance=False)
    book.wait_for("ready", translated=2)
    assert calls(shop, book) == {"read": 1, "translate": 2, "edit": 2, "check": 2}

    assert book.translate()["charged"] == quote
    assert calls(shop, book) == {"read": 3, "translate": 20, "edit": 20, "check": 20}
    assert len(book.events("page_translated")) == len(book.delivered()) == 20 and not any(flags(book))
    sent = [job.input for task in ("translate", "edit") for job in shop.gpu.with_text(book.mark, task)]
    assert all(it["people"] == sent[0]["people"] and it["address"] == sent[0]["address"] for it in sent)
    assert [(person["name"], person["gender"]) for person in sent[0]["people"]] == [
        ("Ash", "female"),
        ("Birch", "male"),
    ]
    first, second, last = (shop.gpu.with_text(book.on_page(number), "translate")[0].input for number in (1, 2, 20))
    assert first["glossary"] == {person["name"]: person["translation"] for person in first["people"]}
    assert "glossary" not in second and "story" not in second
    assert last["story"].count("It opens with") == 2


def test_an_edit_is_kept_unless_it_loses_text_and_a_doubt_gets_one_more_try_and_then_a_flag(shop):
    book = novel(shop.stack.customer(), 3, tier="best")
    edited, cut = rot13(book.on_page(1)), rot13(book.on_page(2))
    shop.llm.steps.edit = lambda it: f"{it} Raqr." if edited in it else it.rpartition(". ")[0] if cut in it else it
    shop.llm.steps.doubt = lambda source, _: "A sentence is missing." if book.on_page(3) in source else None
    book.translate()

    assert book.delivered() == [1, 2, 3] and book.download().count(b"Raqr.") == 1
    assert flags(book) == [[], [], ["doubtful_meaning"]]
    first, again = (page for page in shop.llm.pages() if book.on_page(3) in page["segments"]["1"])
    assert "A sentence is missing." in again["system"] and again["system"].startswith(first["system"])
    reviews = shop.stack.sql("SELECT * FROM pipeline.page_reviews_view WHERE book_id = %s ORDER BY number", book.id)
    assert [(len(it.edits), it.doubts) for it in reviews] == [
        *((1, []), (0, [])),
        (0, [{"segment": 1, "kind": "omission", "note": "A sentence is missing."}]),
    ]

    book.customer.http.delete(book.path).raise_for_status()
    for table in ("drafts", "stretches", "notes"):
        eventually(
            lambda table=table: shop.stack.sql(f"SELECT FROM pipeline.{table} WHERE book_id = %s", book.id) == []
        )


def test_a_page_whose_edit_fails_is_not_charged_nor_translated_again_and_a_check_fails_none(shop):
    book = novel(shop.stack.customer(), 2)
    shop.gpu.script(book.on_page(1), "FAILED", "FAILED", "FAILED", task="edit")
    shop.gpu.script(book.on_page(2), then="FAILED", task="check")
    book.do("process")
    status = book.wait_for("failed", translated=1, failed=1)
    assert (Decimal(status["charged"]), book.delivered(), flags(book)) == (book.prices[1], [2], [[], ["unchecked"]])

    book.do("retry", reset_attempts=True)
    book.wait_for("complete")
    assert calls(shop, book)["translate"] == 2

    book.do("pages/1/redo", note="Shorter.")
    eventually(lambda: len(book.events("page_translated")) == 3)
    assert shop.gpu.with_text(book.on_page(1), "translate")[-1].input["note"] == "Shorter."


@pytest.mark.parametrize("trouble", ["fails", "is down"])
def test_pages_go_without_their_notes_and_are_flagged_when_the_reading(shop, trouble):
    book = novel(shop.stack.customer(), 2)
    if trouble == "fails":
        shop.twin.script(book.mark, then="FAILED")
    else:
        shop.twin.mode = 503
    book.translate()
    assert flags(book) == [["no_notes"]] * 2 and calls(shop, book)["read"] == 3 * (trouble == "fails")


def test_a_crash_or_a_pause_between_steps_repeats_no_finished_step(shop):
    stack, book = shop.stack, novel(shop.stack.customer(), 3)
    shop.gpu.script(book.mark, then="hold", task="edit")
    book.do("process")
    eventually(lambda: calls(shop, book)["edit"] == 3)
    book.do("pause")
    eventually(lambda: not any(job.open for job in shop.gpu.with_text(book.mark)))
    assert book.delivered() == [] and book.status["charged"] == "0.000000"

    shop.gpu.script(book.mark, then="hold", task="check")
    shop.gpu.script(book.mark, task="edit")
    book.do("process")
    stored = "SELECT FROM pipeline.dispatches WHERE book_id = %s AND step = 'check' AND remote_id IS NOT NULL"
    eventually(lambda: len(stack.sql(stored, book.id)) == 3)
    stack.signal("pipeline")
    shop.gpu.release(book.mark)

    book.wait_for("complete")
    assert calls(shop, book) == {"read": 1, "translate": 3, "edit": 6, "check": 3}
    assert len(book.events("page_translated")) == 3


def test_a_pause_a_crash_or_a_cancel_during_the_reading_charges_nothing_and_reads_no_stretch_twice(shop):
    stack, customer = shop.stack, shop.stack.customer()
    book, cancelled = novel(customer, 12), novel(customer, 2)
    shop.twin.script(book.on_page(12), then="hold")
    shop.twin.script(cancelled.mark, then="hold")
    for it in (book, cancelled):
        it.do("process")
    read = "SELECT FROM pipeline.stretches_view WHERE book_id = %s AND read"
    eventually(lambda: stack.sql(read, book.id) and calls(shop, book)["read"] == 2 and calls(shop, cancelled))
    book.do("pause")
    cancelled.do("cancel")
    cancelled.wait_for("cancelled", charged="0.000000")
    eventually(lambda: not any(job.open for job in shop.twin.with_text("")))
    book.wait_for("ready", charged="0.000000")

    book.do("process")
    eventually(lambda: calls(shop, book)["read"] == 3)
    stack.arm("pipeline.reading.before_commit")
    shop.twin.release(book.on_page(12))
    stack.reached("pipeline.reading.before_commit")

    book.wait_for("complete", charged=str(sum(book.prices)))
    assert calls(shop, book) == {"read": 3, "translate": 12, "edit": 12, "check": 12} and not any(flags(book))


def test_a_wait_for_approval_ends_a_pause_for_capacity_and_a_cancel_leaves_no_draft(shop):
    book = novel(shop.stack.customer(), 2)
    book.do("process", review_notes=True)
    eventually(lambda: book.events("notes_ready"))
    shop.stack.sql("UPDATE pipeline.books SET state = 'paused_needs_capacity' WHERE id = %s", book.id)
    book.wait_for("processing")

    shop.gpu.script(book.on_page(2), then="hold", task="check")
    book.do("notes/approve")
    eventually(lambda: calls(shop, book)["check"] == 2)
    book.wait_for(translated=1)
    book.do("cancel")
    book.wait_for("cancelled")
    assert shop.stack.sql("SELECT number FROM pipeline.drafts WHERE book_id = %s", book.id) == [(1,)]


def test_a_page_that_cannot_be_prepared_fails_alone(shop):
    book = novel(shop.stack.customer(), 2)
    shop.stack.sql("UPDATE pipeline.sources SET chapter = 99 WHERE book_id = %s AND number = 2", book.id)
    book.do("process")
    book.wait_for("failed", translated=1, failed=1, charged=str(book.prices[0]))


def test_punctuation_follows_the_target_language_in_the_plainest_tier_too(customer):
    book = customer.upload(b'"It isn\'t late," she said... and so they all stayed.')
    book.translate()
    assert book.download().decode().split()[:3] == ["„Vg", "vfa’g", "yngr,“"]
