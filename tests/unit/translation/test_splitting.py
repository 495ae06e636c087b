import asyncio
import json
import re

from octavo_translation import gate, protocol
from octavo_translation.catalogue import Engine
from octavo_translation.llm.model import Model
from octavo_translation.llm.replies import Reply
from octavo_translation.page import PageInput
from octavo_translation.usage import Usage
from tests.standins.llm import as_json, completion, rot13

LONG = " ".join(f"On day {day} the ferry left." for day in range(100))


def translate(segments, answer):
    asked = []

    async def send(body):
        asked.append(part := PageInput("en", "de", [*json.loads(body["messages"][1]["content"])["segments"].values()]))
        return Reply(200, completion(as_json(map(answer, part.segments))))

    page, model = (
        PageInput("en", "de", segments),
        Model(Engine(kind="openai", url="http://x", window=1, characters=500)),
    )
    return protocol.judge(page, "octavo", asyncio.run(model.run(page, send, Usage()))), asked


def test_a_page_that_fits_is_asked_for_once():
    verdict, asked = translate(["Yes.", "No."], rot13)
    assert (verdict, len(asked)) == (gate.Accepted(["Lrf.", "Ab."], []), 1)


def test_a_long_paragraph_is_cut_between_sentences_and_joined_with_its_tags_and_flags():
    segments = ["Yes.", f"<m1>{LONG}</m1><m2/>"]
    verdict, asked = translate(segments, lambda segment: re.sub("<.*?>", "", rot13(segment)))
    assert verdict == gate.Accepted([rot13(segment) for segment in segments], ["repaired_tags"])
    assert all(len(part.segments[0]) <= 500 and part.segments[0].startswith("<m1>On day") for part in asked[1:])


def test_the_first_part_that_is_refused_ends_it():
    verdict, asked = translate([LONG], lambda segment: "")
    assert (verdict, len(asked)) == (gate.Refused("empty"), 1)
