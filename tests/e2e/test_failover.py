"""Several engines for one tier: fail-over, pools, and a page that one of them declines."""

import json
from decimal import Decimal

import pytest

from tests.support.waiting import eventually


def at_llm(shop, book):
    return [page for page in shop.llm.pages() if book.mark in str(page["segments"])]


def paid_its_quote(book, quote):
    status = book.wait_for("complete")
    assert (status["charged"], {page["attempts"] for page in book.pages}) == (quote, {0})
    assert len(book.events("page_translated")) == len(book.delivered()) == len(book.paragraphs)


@pytest.mark.parametrize(("mode", "state"), [(503, "down"), ("throttled", "no_capacity"), (401, "misconfigured")])
def test_work_moves_to_the_next_engine_and_back_with_no_attempt_spent(shop, mode, state):
    customer = shop.stack.customer()
    book, later = customer.book(pages=12), customer.book(pages=2)
    quote = book.status["quote"]
    if mode == "throttled":
        shop.gpu.mode = mode
    else:
        shop.gpu.script(book.mark, "ok", "ok", then="hold")
    book.do("process")
    if mode != "throttled":
        book.wait_for(translated=2, processing=8)
        shop.gpu.mode = mode

    paid_its_quote(book, quote)
    assert len(at_llm(shop, book)) == 12 - 2 * (mode != "throttled") and book.events("book_paused") == []
    eventually(lambda: shop.states()["gpu"] == state)

    shop.gpu.reset()
    eventually(lambda: shop.states()["gpu"] == "up")
    later.translate()
    assert (len(shop.gpu.with_text(later.mark)), at_llm(shop, later)) == (2, [])


def test_a_book_waits_only_when_all_its_engines_do_and_holds_up_no_other_tier(shop):
    customer = shop.stack.customer()
    book, other = customer.book(pages=2), customer.book(pages=2, tier="pooled")
    shop.gpu.mode, shop.llm.key = 401, "another"
    book.do("process")
    book.wait_for("processing", waiting_on="operator")
    other.translate()

    def findings():
        shop.stack.admin.post("/v1/admin/reconcile").raise_for_status()
        return shop.stack.admin.get("/v1/admin/findings").text

    eventually(lambda: "[engines.strong]" in findings())
    shop.reset()
    paid_its_quote(book, str(sum(book.prices)))
    eventually(lambda: "engine" not in findings())


def test_a_pool_shares_the_load_and_each_engine_keeps_to_its_window(shop):
    book = shop.stack.customer().book(pages=20, tier="pooled")
    for engine in (shop.gpu, shop.twin):
        engine.script(book.mark, then="hold")
    book.do("process")
    book.wait_for(processing=16)
    eventually(lambda: [len(engine.with_text(book.mark)) for engine in (shop.gpu, shop.twin)] == [8, 8])
    for engine in (shop.gpu, shop.twin):
        engine.release(book.mark)
    paid_its_quote(book, str(sum(book.prices)))


def test_a_declined_page_goes_to_the_next_engine_and_fails_alone_and_uncharged_if_all_decline(shop):
    book = shop.stack.customer().book(pages=3)
    declined = {"status": "COMPLETED", "output": {"segments": [], "refused": "declined"}}
    for number in (2, 3):
        shop.gpu.script(book.on_page(number), then=declined)
    refusal = 200, {"error": {"code": 403, "message": "Refused.", "metadata": {"reasons": ["violence"]}}}
    shop.llm.refuse = lambda body: refusal if book.on_page(3) in json.dumps(body) else None
    book.do("process")

    status = book.wait_for("failed", translated=2, failed=1)
    assert [page["attempts"] for page in book.pages] == [0, 0, 3] and "declined" in book.pages[2]["error"]
    assert (book.delivered(), Decimal(status["charged"])) == ([1, 2], sum(book.prices[:2]))


@pytest.mark.slow
def test_books_whose_tier_has_left_the_catalogue_wait_on_the_operator_with_a_finding(shop, tmp_path):
    stack, book = shop.stack, shop.stack.customer().book(pages=2, tier="pooled")
    (tmp_path / "less.toml").write_text(shop.catalogue.replace("tiers.pooled", "tiers.renamed"))
    with stack.replaced("pipeline", OCTAVO_CATALOGUE=str(tmp_path / "less.toml")):
        book.do("process")
        book.wait_for("processing", waiting_on="operator")
        stack.admin.post("/v1/admin/reconcile").raise_for_status()
        assert "[tiers.pooled]" in stack.admin.get("/v1/admin/findings").text
    paid_its_quote(book, str(sum(book.prices)))
