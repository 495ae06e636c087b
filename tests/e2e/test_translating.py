"""A book's ordinary life: upload, selection, batches, corrections, and input that is refused."""

from decimal import Decimal

import pytest

from tests.support.customer import prose
from tests.support.waiting import eventually


def test_a_book_is_translated_for_exactly_its_quote(customer):
    book = customer.book(pages=5)
    quote = Decimal(book.status["quote"])
    assert quote == sum(map(len, book.paragraphs)) * Decimal("0.00001") == sum(book.prices)

    done = book.translate()

    assert (Decimal(done["charged"]), Decimal(done["quote"]), done["next_action"]) == (quote, 0, "download")
    assert book.delivered() == [1, 2, 3, 4, 5]
    eventually(lambda: customer.wallet == {"balance": 100 - quote, "held": 0, "available": 100 - quote})
    eventually(
        lambda: (
            [(it["kind"], it["book_id"]) for it in customer.items("/v1/notifications")] == [("book_complete", book.id)]
        )
    )
    events = book.events()
    assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
    assert [event["type"] for event in events] == [
        *("book_created", "book_imported", "book_started", "job_opened", "job_funded"),
        *["page_translated"] * 5,
        *("job_closed", "book_completed"),
    ]


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"", {}, "empty"),
        (b"Some text.", {"target_language": "klingonish"}, "klingonish"),
        (b"Some text.", {"target_language": "en"}, "English"),
        (b"Some text.", {"target_language": ""}, "target_language"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(customer, content, fields, cause):
    response = customer.post_file(content, **fields)

    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert cause in response.json()["detail"]
    assert customer.items("/v1/books") == []


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04" + bytes(range(256)) * 8, b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8]
)
def test_a_damaged_or_unsupported_file_is_rejected_and_costs_nothing(customer, content):
    book = customer.upload(content, "book.epub")

    assert (book.state, book.status["next_action"]) == ("rejected", "upload")
    assert book.status["error"].endswith("Nothing was charged.")
    assert book.request("POST", "process").status_code == 409
    assert customer.wallet["balance"] == 100


def test_excluded_pages_are_not_charged_and_a_wider_selection_buys_only_the_rest(customer, runpod):
    book = customer.book(pages=6)
    prices = book.prices

    assert Decimal(book.select(1, "3-4")["quote"]) == prices[0] + prices[2] + prices[3]
    assert book.translate()["pages"]["excluded"] == 3
    assert book.delivered() == [1, 3, 4]

    wider = book.request("PUT", "selection", chapters=[1]).json()
    assert (wider["state"], Decimal(wider["quote"])) == ("ready", prices[1] + prices[4] + prices[5])
    assert Decimal(book.translate()["charged"]) == sum(prices)
    assert len(runpod.with_text(book.mark)) == 6


@pytest.mark.parametrize(
    "selection", [{"pages": []}, {"pages": [4]}, {"pages": [0]}, {"pages": ["3-1"]}, {"chapters": [9]}]
)
def test_an_empty_or_impossible_selection_is_refused(customer, selection):
    book = customer.book(pages=3)

    assert book.request("PUT", "selection", **selection).status_code == 422
    assert book.status["pages"]["pending"] == 3


def test_selecting_only_translated_pages_completes_the_book(customer):
    book = customer.book(pages=3)
    book.do("process", batch_size=2, auto_advance=False)
    book.wait_for("ready", translated=2)

    assert book.select(1, 2)["state"] == "complete"
    assert book.do("process")["state"] == "complete"


def test_manual_batches_wait_for_the_user_and_bill_no_page_twice(customer):
    book = customer.book(pages=5)
    for translated in (2, 4):
        book.do("process", batch_size=2, auto_advance=False)
        book.wait_for("ready", translated=translated, next_action="process")
    book.do("process", batch_size=2, auto_advance=False)

    assert Decimal(book.wait_for("complete")["charged"]) == sum(book.prices)
    assert [event["data"]["pages"] for event in book.events("job_opened")] == [[1, 2], [3, 4], [5]]


def test_pausing_frees_the_hold_and_process_goes_on_from_there(customer, runpod):
    book = customer.book(pages=3)
    runpod.script(book.on_page(3), "hold")
    book.do("process")
    book.wait_for(translated=2, processing=1)

    assert book.do("pause")["state"] == "ready"
    eventually(lambda: customer.wallet["held"] == 0 and not any(job.open for job in runpod.with_text(book.mark)))
    assert Decimal(book.translate()["charged"]) == sum(book.prices)


def test_a_correction_in_mid_job_is_free_and_never_overwritten(customer, runpod):
    book = customer.book(pages=2)
    runpod.script(book.mark, then="hold")
    book.do("process")
    eventually(lambda: len(runpod.with_text(book.mark)) == 2)

    book.correct(1, "Von Hand &amp; mit Liebe.")
    runpod.release(book.mark)

    assert Decimal(book.wait_for("complete")["charged"]) == book.prices[1]
    assert "Von Hand & mit Liebe." in book.download().decode()
    assert book.delivered() == [2]


@pytest.mark.parametrize("translation", [[], ["one", "two"], [" "], ["<b>bold</b>"], ["<m1>stray</m1>"], ["nul\0"]])
def test_a_correction_that_would_damage_the_book_is_refused(customer, translation):
    book = customer.book(pages=1)

    assert book.request("PUT", "pages/1", translation=translation).status_code == 422
    assert book.state == "ready"


def test_a_selection_changed_in_mid_job_drops_pages_and_adds_others(customer, runpod):
    book = customer.book(pages=4)
    book.select(1, 2)
    runpod.script(book.mark, then="hold")
    book.do("process")
    eventually(lambda: len(runpod.with_text(book.mark)) == 2)

    book.select(2, 4)
    runpod.release(book.mark)

    assert Decimal(book.wait_for("complete")["charged"]) == book.prices[1] + book.prices[3]
    assert book.delivered() == [2, 4]


def test_lists_are_paged_by_cursor(customer):
    books = [customer.book(pages=3).id for _ in range(3)]

    assert [book["id"] for book in customer.items("/v1/books", limit=2)] == books[::-1]
    assert [page["number"] for page in customer.items(f"/v1/books/{books[0]}/pages", limit=2)] == [1, 2, 3]
    assert customer.http.get("/v1/books?cursor=nonsense").status_code == 422


def test_a_hostile_file_name_stays_text(customer):
    book = customer.upload(prose(1)[1][0].encode(), '../../"; rm -rf \u00e9\r\nX: y.txt')
    book.translate()

    response = customer.get(f"{book.path}/download")
    assert response.headers["content-disposition"].startswith("attachment; filename*=utf-8''")
    assert "/" not in book.status["file_name"] and "x" not in response.headers
