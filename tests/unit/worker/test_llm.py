import asyncio
import json

import pytest

from octavo_segments import fault
from octavo_translation import protocol
from octavo_translation.gate import Accepted, Refused
from octavo_translation.page import PageInput
from octavo_worker.handler import handle
from octavo_worker.llm import LlmEngine
from octavo_worker.settings import LlmSettings
from tests.standins.llm import Llm, rot13

SECRET = "The <m1>ferry</m1> left the harbour at dusk, and nobody could say when it would come back."
PAGE = PageInput("en", "de", [SECRET, "It never did."])
TRANSLATED = Accepted([rot13(segment) for segment in PAGE.segments], [])
LONG = " ".join(f"On day {day} the ferry &amp; its <m{day}>crew</m{day}> left." for day in range(2, 60))


@pytest.fixture
def llm():
    with Llm() as server:
        yield server


def run(url, *pages, **settings):
    """Each page's verdict as the pipeline would reach it."""

    async def jobs():
        engine = LlmEngine(LlmSettings(**{"llm_url": url, "llm_patience_seconds": 0} | settings))
        try:
            return [await handle(engine, {"input": protocol.job_input(page, "octavo")}) for page in pages]
        finally:
            await engine.close()

    outputs = asyncio.run(jobs())
    assert not any("harbour" in output.get("error", "") for output in outputs)
    return [
        protocol.failure(output["error"]) if "error" in output else protocol.judge(page, "octavo", output)
        for page, output in zip(pages, outputs, strict=True)
    ]


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_a_page_is_translated_with_the_servers_only_model(llm, path):
    llm.key = "k"
    assert run(llm.url.removesuffix("/v1") + path, PAGE, llm_api_key="k") == [TRANSLATED]
    assert llm.requests[0]["model"] == "stand-in"


def test_the_worker_and_vllm_get_the_same_request(llm):
    run(llm.url, PAGE)
    assert llm.requests == [protocol.job_input(PAGE, "vllm", model="stand-in")["openai_input"]]


@pytest.mark.parametrize("formats", [{"json_object"}, set()])
def test_a_server_without_structured_output_is_found_out_once(llm, formats):
    llm.formats, llm.garble = formats, "chatter"
    assert run(llm.url, PAGE) == [TRANSLATED]
    finding_out = len(llm.requests)
    assert run(llm.url, PAGE, PAGE) == [TRANSLATED, TRANSLATED]
    assert len(llm.requests) == 2 * finding_out + 1


def test_the_cap_gets_the_name_that_a_model_wants_and_the_operators_options_are_added(llm):
    llm.unsupported = {"max_tokens", "temperature"}
    assert run(llm.url, PAGE, llm_options={"reasoning_effort": "low", "temperature": 0.3}) == [TRANSLATED]
    assert llm.requests[-1].keys() == {
        "model",
        "messages",
        "response_format",
        "reasoning_effort",
        "max_completion_tokens",
    }


@pytest.mark.parametrize(("context", "setting"), [(500, 3000), (1_000_000, 500)])
def test_a_long_page_is_split_to_fit_and_comes_back_whole(llm, context, setting):
    llm.context_characters = context
    page = PageInput("en", "de", [SECRET, f"<m1>{LONG}</m1>", "The end."], glossary={"harbour": "uneobhe"})
    assert run(llm.url, page, llm_characters=setting) == [Accepted([rot13(text) for text in page.segments], [])]
    asked = llm.pages()
    assert len(asked) > 6
    assert not any(fault(text, text) for part in asked for text in part["segments"].values())
    assert asked[-1]["text_before"].endswith("On day 59 the ferry &amp; its crew left.")
    assert "glossary" not in asked[-1]


@pytest.mark.parametrize(
    ("garble", "code"),
    [("one_short", "missing_segments"), ("cut_off", "cut_off"), ("loop", "loop"), ("echo", "echo"), ("empty", "empty")],
)
def test_junk_is_refused_after_few_requests(llm, garble, code):
    llm.garble = garble
    assert run(llm.url, PageInput("en", "de", [SECRET] * 16)) == [Refused(code)]
    assert len(llm.requests) <= 5


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        *((status, "Later.", "capacity") for status in (429, 500, 502, 503)),
        *((status, "No.", "misconfigured") for status in (400, 401, 402, 403, 404)),
        (429, "insufficient_quota", "misconfigured"),
    ],
)
def test_a_servers_trouble_is_not_the_pages_fault(llm, caplog, status, message, kind):
    llm.refuse = lambda body: (status, f"{message} {json.dumps(body['messages'][-1])}")
    assert run(llm.url, PAGE) == [kind]
    assert "harbour" not in str([vars(record) for record in caplog.records])


def test_a_server_that_is_down_is_capacity():
    with Llm() as llm:
        pass
    assert run(llm.url, PAGE) == ["capacity"]


def test_a_passing_429_is_waited_out(llm):
    llm.refuse = lambda body: (429, "Later.") if len(llm.requests) == 1 else None
    assert run(llm.url, PAGE, llm_patience_seconds=60) == [TRANSLATED]


@pytest.mark.parametrize("status", [400, 500])
def test_a_page_that_alone_upsets_the_server_fails_and_changes_nothing_for_the_next(llm, status):
    llm.refuse = lambda body: (status, "No.") if "harbour" in json.dumps(body) else None
    assert run(llm.url, PAGE, PageInput("en", "de", ["Yes."])) == ["failed", Accepted(["Lrf."], [])]
    assert llm.requests[-1]["response_format"]["type"] == "json_schema"


def test_a_wrong_or_unnamed_model_is_for_the_operator(llm):
    llm.models = ["one", "two"]
    assert run(llm.url, PAGE) == run(llm.url, PAGE, llm_model="three") == ["misconfigured"]
    assert run(llm.url, PAGE, llm_model="two") == [TRANSLATED]
