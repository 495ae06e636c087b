"""With the real model, which is downloaded on first use."""

import asyncio
import re

import pytest

from octavo_segments import plain
from octavo_translation import protocol
from octavo_translation.gate import Accepted
from octavo_translation.page import PageInput
from octavo_translation.sentences import sentences
from octavo_worker import prepare
from octavo_worker.handler import handle
from octavo_worker.settings import SmallModelSettings
from octavo_worker.small_model.engine import SmallModel


@pytest.fixture(scope="module")
def engine():
    return SmallModel(SmallModelSettings(model_threads=1))


def translate(engine, segment, target="de", **more):
    page = PageInput("en", target, [segment], **more)
    output = asyncio.run(handle(engine, {"input": protocol.job_input(page, "octavo")}))
    verdict = protocol.judge(page, "octavo", output)
    assert isinstance(verdict, Accepted)
    assert verdict.segments == output["segments"], "the gate had to repair it"
    return verdict.segments[0]


@pytest.mark.parametrize(
    ("segment", "target", "expected"),
    [
        ("She was <m1>very</m1> tired.<m2/>", "de", ["<m1>sehr</m1>", ".<m2/>"]),
        ("He has a <m1>red</m1> <m2>car</m2>.", "fr", ["<m2>voiture</m2> <m1>rouge</m1>"]),
        ("I have <m1>read</m1> the book.", "de", ["<m1>gelesen</m1>"]),
        ("<m1>T</m1>he house is small.", "de", ["<m1>D</m1>as Haus"]),
        ("The house is small.<m1><m2>12</m2></m1> It is old.", "de", ["klein.<m1><m2>12</m2></m1> "]),
        ("The night is dark<m1/>The day is long", "de", ["dunkel<m1/>Der Tag"]),
        ("<m1>It is late. We must go.</m1>", "de", ["<m1>Es ist", ".</m1>"]),
        ("Is that from <m1>Dr.</m1> Jekyll?", "de", [" <m1>Dr.</m1> Jekyll"]),
        ("CHAPTER II.", "de", ["KAPITEL II."]),
    ],
)
def test_tags_land_on_the_words_that_they_belong_to(engine, segment, target, expected):
    translation = translate(engine, segment, target)
    assert all(part in translation for part in expected), translation


def test_a_tag_whose_word_the_model_dropped_still_holds_a_word(engine):
    translation = translate(engine, "“I own I felt something of what you describe,” said <m1>Mr.</m1> Utterson.")
    assert re.search(r"<m1>\w", translation), translation


def test_no_space_follows_an_opening_quotation_mark(engine):
    assert "„ " not in translate(engine, "“And now,” said Mr. Utterson, “you have heard the news?”")


@pytest.mark.parametrize(
    "kept", ["Zoë", "Núñez", "Øyvind", "κῆτος μέγα", "東京", "😀", "{x}", "https://example.com/a_b"]
)
def test_what_the_model_cannot_spell_survives(engine, kept):
    translation = translate(engine, f"Yesterday my brother saw {kept} in the garden.")
    assert translation.count(kept) == 1
    assert "Bruder" in translation


@pytest.mark.parametrize("segment", ["", "* * * * *", "XIV", "1914–1918", "<m1/>", "Ἐν ἀρχῇ ἦν ὁ λόγος"])
def test_nothing_is_invented_for_a_segment_without_words(engine, segment):
    assert translate(engine, segment) == segment


def test_the_glossary_is_honoured(engine):
    terms = {"Time Traveller": "Zeitwanderer", "whale": "Leviathan", "hat": "Ölmütze", "Weena": "Wina"}
    translation = translate(engine, "The <m1>Time Traveller</m1> saw a whale and lost his hat. Weena!", glossary=terms)
    assert all(word in translation for word in terms.values())
    assert "Zeitwanderer</m1>" in translation


def test_a_sentence_longer_than_the_model_can_read_is_translated_to_its_end(engine):
    clauses = ", ".join(f"in the year {year} the king built a new house" for year in range(1801, 1841))
    translation = plain(translate(engine, clauses + "."))
    assert all(str(year) in translation for year in range(1801, 1841))


def test_pages_in_one_batch_keep_their_own_language(engine):
    async def both():
        pages = (PageInput("en", target, ["The house is small."]) for target in ("de", "fr"))
        return await asyncio.gather(*map(engine.translate, pages))

    assert asyncio.run(both()) == [["Das Haus ist klein."], ["La maison est petite."]]


def test_a_language_that_the_model_lacks_is_not_answered_in_german(engine):
    output = asyncio.run(handle(engine, {"input": protocol.job_input(protocol.canary("en", "es"), "octavo")}))
    assert protocol.failure(output["error"]) == "misconfigured"


def test_a_ctranslate2_folder_is_used_as_it_is_and_another_folder_is_explained(engine, tmp_path):
    folder = prepare.model_folder(SmallModelSettings().model)
    assert prepare.model_folder(str(folder)) == folder
    with pytest.raises(prepare.ModelUnavailable, match=r"has no spiece\.model"):
        prepare.model_folder(str(tmp_path))


def test_sentences_do_not_end_at_abbreviations():
    text = "Mr. Hyde met J. R. Smith at 5 p.m. on Monday. “Why?” he asked. So did I. No one knew."
    assert [text[start:end] for start, end in sentences(text)] == [
        "Mr. Hyde met J. R. Smith at 5 p.m. on Monday.",
        "“Why?” he asked.",
        "So did I.",
        "No one knew.",
    ]
