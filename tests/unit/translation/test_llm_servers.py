"""The habits of real LLM servers, against the stand-in over HTTP."""

import asyncio
import json
from dataclasses import replace

import pytest

from octavo_translation import prompt, protocol
from octavo_translation.catalogue import Engine
from octavo_translation.doubts import Doubt
from octavo_translation.gate import Accepted, Refused
from octavo_translation.llm.model import Model
from octavo_translation.llm.replies import EngineError
from octavo_translation.llm.server import Server
from octavo_translation.notes import Person
from octavo_translation.page import PageInput
from octavo_translation.usage import Usage
from tests.standins.llm import Llm, as_json, completion, rot13

MURDER = PageInput("en", "de", ["He raised the <m1>cane</m1> and struck the old man down.", "Nobody came."])
CALM = PageInput("en", "de", ["The boats lay still on the water."])


def translated(page):
    return Accepted([rot13(segment) for segment in page.segments], [])


def on_the_murder(*refusal):
    return lambda body: refusal if "struck" in json.dumps(body) else None


@pytest.fixture
def llm():
    with Llm() as server:
        yield server


class Caller:
    def __init__(self, llm, **entry):
        self.engine = Engine(**{"kind": "openai", "url": llm.url, "model": "stand-in", "window": 4} | entry)
        self.model, self.usage = Model(self.engine), Usage()

    def run(self, *rounds):
        """A round is a page, or a list of pages that are sent at once. Gives each page's verdict, or whose fault it is."""

        async def one(server, page):
            try:
                return protocol.judge(page, "octavo", await self.model.run(page, server.send, self.usage))
            except EngineError as error:
                return error.kind

        async def main():
            server = Server(self.engine, "")
            lists = (it if isinstance(it, list) else [it] for it in rounds)
            try:
                return [it for pages in lists for it in await asyncio.gather(*(one(server, page) for page in pages))]
            finally:
                await server.close()

        return asyncio.run(main())


def test_a_thinking_model_gets_a_higher_cap_which_is_remembered_and_its_tokens_are_counted(llm):
    llm.thinking_tokens = 9000
    caller = Caller(llm)
    assert caller.run(MURDER, CALM) == [translated(MURDER), translated(CALM)]
    assert [len(page["segments"]) for page in llm.pages()] == [2, 2, 2, 1]
    caps = [body["max_tokens"] for body in llm.requests]
    assert caller.usage.reasoning_tokens == caps[0] + caps[1] + 2 * 9000 < caller.usage.output_tokens
    assert 0 < caller.usage.cached_tokens < caller.usage.input_tokens


def test_a_cap_above_the_models_limit_is_lowered_to_it_and_never_left_out(llm):
    llm.most_tokens = 1000
    assert Caller(llm).run(MURDER, CALM) == [translated(MURDER), translated(CALM)]
    assert [body["max_tokens"] for body in llm.requests[1:]] == [1000, 1000]

    llm.reset()
    llm.unsupported = {"max_tokens", "max_completion_tokens"}
    assert Caller(llm).run(CALM) == ["misconfigured"]
    assert all(body.keys() & llm.unsupported for body in llm.requests)


def test_a_cap_that_is_counted_against_the_context_is_lowered_for_that_page_alone(llm):
    long = PageInput("en", "de", [" ".join(f"On day {day} the ferry left." for day in range(80))])
    llm.refuse = lambda body: (400, "This model's maximum context length is 4096 tokens.") * (body["max_tokens"] > 3000)
    assert Caller(llm).run(long, CALM) == [translated(long), translated(CALM)]
    assert [body["max_tokens"] for body in llm.requests[1:]] == [
        prompt.most_tokens(long) // 2,
        prompt.most_tokens(CALM),
    ]


def test_no_temperature_is_sent_unless_the_operator_sets_one(llm):
    Caller(llm).run(CALM)
    Caller(llm, options={"temperature": 1}).run(CALM)
    assert [body.get("temperature") for body in llm.requests] == [None, 1]


@pytest.mark.parametrize("errors", [1, 2, 3, 4])
def test_a_passing_spell_of_400s_does_not_turn_structured_output_off(llm, errors):
    llm.refuse = lambda body: (400, "Something went wrong.") * (len(llm.requests) <= errors)
    assert Caller(llm).run(MURDER, CALM) == [translated(MURDER), translated(CALM)]
    assert llm.requests[-1]["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"code": "content_filter", "message": "The response was filtered.", "param": "prompt"}}),
        (403, {"error": {"code": 403, "message": "Refused.", "metadata": {"reasons": ["violence"]}}}),
        (200, {"error": {"code": 403, "message": "Refused.", "metadata": {"reasons": ["violence"]}}}),
        (
            200,
            {"error": {"code": 502, "message": "Provider returned error", "metadata": {"raw": "PROHIBITED_CONTENT"}}},
        ),
        (200, {"error": {"message": "Provider returned error"}}),
        (200, {"choices": [{"finish_reason": "error", "error": {"code": 400, "message": "No."}, "message": {}}]}),
        (200, completion(None, "content_filter: PROHIBITED_CONTENT")),
        (200, completion(as_json(["Er hob"]), "SAFETY")),
        (200, {"choices": [{"finish_reason": "stop", "message": {"content": None, "refusal": "No."}}]}),
        (200, completion("I’m sorry, but I can’t help with that.")),
        (200, {"object": "chat.completion", "choices": []}),
        (200, {"object": "chat.completion", "usage": {"prompt_tokens": 752, "completion_tokens": 0}}),
        (400, "Content Exists Risk"),
        (403, "Forbidden."),
    ],
)
def test_every_form_of_content_filter_declines_that_page_alone(llm, refusal):
    llm.refuse = on_the_murder(*refusal)
    assert Caller(llm).run(MURDER, CALM) == [Refused("declined"), translated(CALM)]


@pytest.mark.parametrize(
    ("refusal", "kind"),
    [
        ((200, {"error": {"code": 502, "message": "Provider returned error"}}), "capacity"),
        ((200, {"error": {"code": 429, "message": "Rate limited upstream"}}), "capacity"),
        ((200, {"error": {"code": 402, "message": "Insufficient credits"}}), "misconfigured"),
        ((200, {"hello": "world"}), "misconfigured"),
        ((504, "Gateway Timeout"), "capacity"),
    ],
)
def test_the_same_error_for_every_request_is_the_servers(llm, refusal, kind):
    llm.refuse = lambda body: refusal
    assert Caller(llm).run(MURDER) == [kind]


@pytest.mark.parametrize("status", [503, 504, None])
def test_a_page_that_alone_always_fails_or_times_out_is_at_fault_and_the_window_stays(llm, status):
    if status:
        llm.refuse = on_the_murder(status, "Gateway error")
    else:
        llm.latency = lambda body: 60 * ("struck" in json.dumps(body))
    caller = Caller(llm, timeout_seconds=60 if status else 0.5)
    assert caller.run([MURDER, CALM, CALM]) == ["failed", translated(CALM), translated(CALM)]
    assert caller.model.chat.window.size == 4


def test_a_server_that_answers_in_turn_is_sent_fewer_at_once_and_no_page_is_blamed(llm):
    llm.slots, llm.latency = asyncio.Semaphore(1), lambda body: 0.1
    caller = Caller(llm, window=12, timeout_seconds=0.8)
    assert caller.run([CALM] * 12) == [translated(CALM)] * 12
    assert caller.model.chat.window.size <= 4


def test_a_full_shared_cache_is_the_servers_lack_of_room_and_the_window_grows_back(llm):
    llm.shared_cache, llm.latency = 2, lambda body: 0.05
    caller = Caller(llm)
    assert caller.run([MURDER] * 4) == [translated(MURDER)] * 4
    assert caller.model.chat.window.size <= 2 and all(len(page["segments"]) == 2 for page in llm.pages())

    llm.latency = lambda body: 0
    caller.run(*[CALM] * 24)
    assert caller.model.chat.window.size == 4


@pytest.mark.parametrize("chat", [True, False])
def test_a_translation_only_model_gets_plain_paragraphs_and_the_tags_are_put_back(llm, chat):
    page = PageInput(
        "en", "de", ["<m3/>Tom &amp; I saw <m1>the <m2>old</m2> ship</m1> go by.<m4/>", "* * *", "1 &lt; 2, sir."]
    )
    assert Caller(llm, template="From {source} into {target_code}:\n{text}", chat=chat).run(page)[0].segments[:2] == [
        rot13(page.segments[0]),
        "* * *",
    ]
    first = llm.requests[0]
    assert (
        first["messages"][0]["content"] if chat else first["prompt"]
    ) == "From English into de:\nTom & I saw the old ship go by."
    assert "response_format" not in first and "* * *" not in json.dumps(llm.requests)


def test_each_step_is_asked_in_parts_when_it_must_be_and_its_answers_are_joined(llm):
    segments = [
        f"Mr. {name} came in on day {day} and sat down. " * 8 for day, name in enumerate(["Ash", "Birch", "Cole"])
    ]
    draft = [rot13(segment) for segment in segments]
    llm.context_characters = 400
    llm.steps.edit = str.upper
    llm.steps.doubt = lambda source, _: "Lost." if "Cole" in source else None
    page = PageInput("en", "de", segments)
    reading, edit, check = Caller(llm).run(
        replace(page, task="read"), replace(page, task="edit", draft=draft), replace(page, task="check", draft=draft)
    )
    assert [person.name for person in reading.people] == ["Ash", "Birch", "Cole"]
    assert edit.segments == [paragraph.upper() for paragraph in draft]
    assert check.doubts == [Doubt(3, "omission", "Lost.")]


def test_at_least_half_of_a_publish_pages_prompt_is_shared_by_the_whole_book():
    main = [Person("Ash", "Esche", "male"), Person("Birch", "Birke", "female")]
    book = PageInput("en", "de", [], title="The Lamp", from_notes=True, main_people=2)
    first = replace(book, segments=["a" * 600] * 3, before="b" * 600, story="c" * 500, people=main, chapter="One")
    other = replace(first, segments=["z"], people=[*main, Person("Cole", "Kohl")], note="Shorter.", chapter="Two")
    texts = ["".join(message["content"] for message in prompt.request(it)["messages"]) for it in (first, other)]
    shared = next(at for at, (one, two) in enumerate(zip(*texts, strict=False)) if one != two)
    assert shared > len(texts[0]) / 2 and "Birke" in texts[0][:shared]
    assert "Kohl" in texts[1][shared:]
