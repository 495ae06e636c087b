"""Choosing a tier, and what the operator then sees of the book's revenue and cost."""

import json
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from octavo.client import Client
from octavo.main import main
from tests.support.customer import Book, prose
from tests.support.waiting import eventually


@pytest.fixture
def buyer(shop):
    return shop.stack.customer()


@pytest.fixture
def octavo(shop, buyer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in {"URL": shop.stack.url, "API_KEY": buyer.key, "ADMIN_KEY": shop.stack.info["admin_key"]}.items():
        monkeypatch.setenv(f"OCTAVO_{name}", value)

    def run(*arguments, expect=0):
        monkeypatch.setattr(sys, "argv", ["octavo", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, said = capsys.readouterr()
        assert ended.value.code == expect, said
        return json.loads(out) if "--json" in arguments else out + said

    return run


def quotes(book):
    return {it["name"]: it["quote"] for it in book.customer.items(f"{book.path}/tiers")}


def choose(book, tier):
    return book.request("PUT", "tier", tier=tier)


def test_each_tier_s_quote_is_exact_and_a_change_prices_only_the_pages_that_are_left(shop, buyer):
    book = buyer.book(pages=4)
    assert buyer.items("/v1/tiers")[0] == {
        "name": "standard", "price": "10.000000", "description": "Translated once.", "steps": ["translate"]
    }  # fmt: skip
    assert buyer.get("/v1/languages").json()["any_pair"] and book.status["tier"] == "standard"
    book.select(1, 2, 3)
    for tier, quote in reversed(quotes(book).items()):
        assert {"tier": tier, "quote": quote}.items() <= choose(book, tier).json().items()

    shop.gpu.script(book.on_page(1), then="hold")
    book.do("process", batch_size=1, auto_advance=False)
    refusal = choose(book, "pooled")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "job_open")
    eventually(lambda: shop.gpu.with_text(book.on_page(1)))
    shop.gpu.release(book.mark)
    first = Decimal(book.wait_for("ready", translated=1)["charged"])

    rest = quotes(book)["pooled"]
    choose(book, "pooled").raise_for_status()
    assert book.events("tier_changed")[-1]["data"] == {"tier": "pooled", "quote": rest}
    assert Decimal(book.translate()["charged"]) == first + Decimal(rest) and book.prices[0] == first


def test_a_tier_that_is_unknown_or_lacks_the_languages_is_refused(buyer):
    book = buyer.book(pages=1, target_language="ja")

    assert list(quotes(book)) == ["standard", "best"]
    for tier, code in (("gold", "no_such_tier"), ("publish", "language_pair")):
        for refusal in (choose(book, tier), buyer.post_file(b"A line.", target_language="ja", tier=tier)):
            assert (refusal.status_code, refusal.json()["code"]) == (422, code) and "best" in refusal.json()["detail"]
    assert buyer.stack.customer().http.get(f"{book.path}/tiers").status_code == 404


def test_an_upload_is_a_repeat_unless_it_names_a_tier_that_no_copy_has(buyer):
    def upload(**fields):
        return buyer.upload(b"The keeper walked home.", **fields)

    first = upload()
    assert upload(tier="standard").id == first.id
    choose(first, "publish").raise_for_status()
    assert upload().id == upload(tier="publish").id == first.id

    second = upload(tier="best")
    assert second.id != first.id and second.status["tier"] == "best"
    assert [upload(tier="publish").id, upload(tier="best").id, upload().id] == [first.id, second.id, second.id]


def test_the_command_shows_every_price_and_pays_for_no_page_twice_across_tiers(octavo, buyer):
    Path("a.txt").write_text("\n\n".join(prose(3)[1]))
    translate = ("translate", "a.txt", "--to", "de", "--from", "en", "--yes")
    assert "read; translate; edit; check" in octavo("tiers")
    assert "Choose standard or pooled" in octavo(*translate, "--tier", "gold", expect=5)

    assert "* --tier standard" in octavo(*translate, "--pages", "1")
    said = octavo(*translate, "--tier", "pooled")
    assert "2 of 3 pages to translate, for $0.000004" in said and "1 page(s) translated so far stay" in said
    (status,) = buyer.items("/v1/books")
    assert Decimal(status["charged"]) == Book(buyer, status["id"]).prices[0] + Decimal("0.000004")
    assert "0 of 3 pages" in octavo(*translate)
    assert "--new-copy" in octavo(*translate, "--tier", "standard", expect=5)

    for left in (3, 0):
        assert f"{left} of 3 pages" in octavo(*translate, "--tier", "standard", "--new-copy")
    assert [it["tier"] for it in octavo("books", "--json")["items"]] == ["standard", "pooled"]

    with Client() as client:
        book = client.upload("a.txt", "fr", source="en", tier="publish")
        (chosen,) = (it for it in client.quotes(book.id) if it.chosen)
        assert (chosen.name, chosen.quote, client.tiers()[0].price) == (book.tier, book.quote, 10)
    assert octavo("books", "set-tier", book.id, "best", "--json")["quote"] in octavo("books", "tiers", book.id)


def test_the_operator_sees_what_a_book_earned_and_cost_and_which_tier_sells_below_cost(shop, buyer, octavo):
    shop.gpu.latency = shop.twin.latency = 0.05  # at one speed they share the pages, and only `gpu` has a cost
    good, cheap = buyer.book(pages=2, tier="best"), buyer.book(pages=50, tier="pooled")
    charged = {book.id: book.translate()["charged"] for book in (good, cheap)}

    def cost_of(book):
        return octavo("admin", "cost", book.id, "--json")

    report = cost_of(good)
    assert [(it["engine"], it["step"]) for it in report["items"]] == [
        ("strong", step) for step in ("read", "translate", "edit", "check")
    ]
    for it in report["items"]:
        uncached = it["input_tokens"] - it["cached_tokens"]
        micros = uncached * 2 + it["cached_tokens"] * Decimal("0.2") + it["output_tokens"] * 8
        assert uncached > 0 and abs(Decimal(it["cost"]) * 10**6 - micros) <= Decimal("0.5")
    assert report["items"][1]["calls"] == 2 and report["revenue"] == charged[good.id]
    assert Decimal(report["margin"]) == Decimal(report["revenue"]) - Decimal(report["cost"]) > 0
    assert "strong  translate" in octavo("admin", "cost", good.id)

    by = {it: octavo("admin", "margins", "--by", it, "--json") for it in ("book", "tier", "engine")}
    for margins in by.values():
        assert sum(Decimal(it["revenue"]) for it in margins["items"]) == Decimal(margins["total"]["revenue"])
    assert {it["book_id"]: it["revenue"] for it in by["book"]["items"] if it["workspace_id"] == buyer.id} == charged
    assert "pooled" in octavo("admin", "margins", "--by", "tier")
    spent = octavo("admin", "analytics", "--workspace", buyer.id, "--json")["total"]["gpu_cost"]
    assert abs(Decimal(spent) - Decimal(report["cost"]) - Decimal(cost_of(cheap)["cost"])) < Decimal("0.000005")

    octavo("admin", "reconcile")
    (finding,) = octavo("admin", "findings", "--check", "tier_below_cost", "--json")["items"]
    assert "The tier pooled sells below cost" in finding["summary"]

    buyer.http.delete(good.path).raise_for_status()
    assert eventually(lambda: (found := cost_of(good))["state"] == "deleted" and found)["cost"] == report["cost"]
    for path in ("engines", "margins", f"books/{cheap.id}/cost"):
        assert buyer.http.get(f"/v1/admin/{path}").status_code in (401, 403)


def test_the_operator_sees_each_engine_s_state_with_its_remedy(shop, buyer, octavo):
    def states():
        return {it["name"]: (it["kind"], it["state"]) for it in octavo("admin", "engines", "--json")["items"]}

    assert states() == {"gpu": ("runpod", "up"), "twin": ("runpod", "up"), "strong": ("openai", "up")}
    shop.gpu.mode = 401
    buyer.book(pages=1).translate()

    eventually(lambda: states()["gpu"] == ("runpod", "misconfigured"))
    assert "Check OCTAVO_RUNPOD_API_KEY" in octavo("admin", "engines")
