"""An LLM through the whole product: by way of our worker, and by way of RunPod's stock vLLM worker."""

from decimal import Decimal

import pytest

from tests.conftest import QUICK
from tests.standins.llm import Llm, rot13
from tests.support import books, invariants
from tests.support.second_stack import beside
from tests.support.waiting import eventually

KEY = "llm-secret-key"


@pytest.fixture(scope="module", params=["worker", pytest.param("vllm", marks=pytest.mark.slow)])
def engine(request, shared_stack, tmp_path_factory):
    with Llm() as llm:
        settings = {
            "worker": {"OCTAVO_LLM_URL": llm.url, "OCTAVO_LLM_API_KEY": KEY, "OCTAVO_LLM_PATIENCE_SECONDS": "0"},
            "vllm": {
                "OCTAVO_RUNPOD_URL": llm.runpod_url,
                "OCTAVO_RUNPOD_API_KEY": KEY,
                "OCTAVO_RUNPOD_WORKER": "vllm",
                "OCTAVO_VLLM_CHARACTERS": "1700",
            },
        }[request.param]
        name = f"through_{request.param}"
        folder = tmp_path_factory.mktemp(name)
        with beside(shared_stack, name, folder, QUICK | settings, ["analytics"], inherit=False) as stack:
            yield llm, stack


@pytest.fixture
def llm(engine):
    llm, stack = engine
    llm.reset()
    llm.key = KEY
    yield llm
    invariants.hold(stack)
    assert not any(secret in stack.logs() for secret in (KEY, "lantern", rot13("lantern")))


@pytest.fixture
def customer(engine, llm):
    return engine[1].customer()


def only_for(book, llm, number, change):
    llm.translate = lambda text: change(text) if book.on_page(number) in text else rot13(text)


def test_any_language_comes_back_with_its_markup_despite_chatter_and_lost_tags(customer, llm):
    source = books.epub('<h1>The Lamp</h1><p>She lit the <a href="https://example.com/">lantern</a> at last.</p>')
    book = customer.upload(source, "lamp.epub", target_language="Icelandic")
    llm.garble = "no_tags"
    book.translate()

    assert b'<a href="https://example.com/">ynagrea</a>' in b"".join(books.unzipped(book.download()).values())
    assert len(customer.items(f"{book.path}/pages", flag="repaired_tags")) == 1
    assert "into Icelandic" in llm.pages()[0]["system"]

    llm.garble = "chatter"
    book = customer.book(pages=2)
    book.translate()
    assert book.delivered() == [1, 2]


def test_each_page_goes_with_its_context_its_own_terms_and_the_style(customer, llm):
    first, second = "The keeper climbed to the lantern room.", "Far below him the harbour slept."
    source = books.epub(f"<h1>Up</h1><p>{first}</p>", f"<h1>Down</h1><p>{second}</p>")
    shared = {"terms": {"harbour": "Hafen", "keeper": "Wärter", "whale": "Wal"}}
    customer.http.put("/v1/glossaries/German", json=shared).raise_for_status()
    book = customer.upload(source, "lamp.epub")
    spreadsheet = "Terms for The Lamp;\r\n;\r\nEnglish;Deutsch\r\nkeeper;Türmer\r\n".encode("cp1252")
    customer.http.put(f"{book.path}/glossary", content=spreadsheet).raise_for_status()
    customer.http.put(f"{book.path}/style", json={"style": "Hushed.", "formality": "informal"}).raise_for_status()
    book.translate()

    up, down = (next(it for it in llm.pages() if text in it["segments"].values()) for text in (first, second))
    assert (up["glossary"], down["glossary"]) == ({"keeper": "Türmer"}, {"harbour": "Hafen"})
    assert (down["title"], down["chapter"]) == ("The Lamp", "Chapter 2")
    assert first in down["text_before"]
    assert all(wish in down["system"] for wish in ("Hushed.", "the informal one"))
    assert len(customer.items(f"{book.path}/pages", flag="missed_term")) == 2


@pytest.mark.parametrize(
    ("change", "reason"),
    [(lambda text: text, "source language"), (lambda text: rot13(text) + " naq fb" * 200, "repeated itself")],
    ids=["echo", "loop"],
)
def test_a_page_of_junk_fails_and_is_not_charged(customer, llm, change, reason):
    book = customer.book(pages=2)
    only_for(book, llm, 2, change)
    book.do("process")
    status = book.wait_for("failed", translated=1, failed=1)

    assert reason in book.pages[1]["error"]
    assert (book.delivered(), Decimal(status["charged"])) == ([1], book.prices[0])
    eventually(lambda: customer.wallet["available"] == 100 - book.prices[0])


@pytest.mark.parametrize(
    ("trouble", "waiting_on"), [("cut_off", "operator"), (404, "operator"), (429, "gpu_capacity")], ids=str
)
def test_a_server_in_trouble_costs_no_attempt_and_no_money(customer, llm, trouble, waiting_on):
    book = customer.book(pages=2)
    if trouble == "cut_off":
        llm.garble = trouble
    else:
        llm.refuse = lambda body: (trouble, str(body))
    book.do("process")
    assert Decimal(book.wait_for(waiting_on=waiting_on)["charged"]) == 0

    assert [page["attempts"] for page in book.pages] == [0, 0]
    llm.garble, llm.refuse = None, lambda body: None
    book.wait_for("complete")
    assert book.delivered() == [1, 2]


def test_a_page_longer_than_the_models_context_is_translated_in_parts(customer, llm):
    llm.context_characters = 1700
    paragraph = f"{books.SENTENCE * 21}The end."
    book = customer.upload(paragraph.encode())
    assert book.translate()["pages"]["total"] == 1
    assert " ".join(book.download().decode().split()) == rot13(paragraph)
