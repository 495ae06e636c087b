import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from octavo_segments import escape, fault, plain
from octavo_translation import gate, markup
from octavo_translation.gate import Accepted, Refused
from octavo_translation.page import PageInput
from tests.standins.llm import rot13

ENGLISH = "The ferry left the harbour at dusk, and nobody on the quay could say when it would come back."
GERMAN = "Die Fähre verließ den Hafen in der Dämmerung, und niemand am Kai konnte sagen, wann sie zurückkäme."
FRENCH = (
    "Le bac quitta le port au crépuscule, et personne sur le quai ne savait dire dans combien de temps il reviendrait."
)
JAPANESE = "山路を登りながら、こう考えた。智に働けば角が立つ。情に棹させば流される。とかくに人の世は住みにくい。"


def check(sources, answers, source="en", target="de", **more):
    return gate.check(PageInput(source, target, sources, **more), answers)


def test_a_good_page_passes_untouched():
    assert check([ENGLISH, "<m1>Yes</m1>."], [GERMAN, "<m1>Ja</m1>."]) == Accepted([GERMAN, "<m1>Ja</m1>."], [])


@pytest.mark.parametrize(
    ("answers", "code"),
    [
        ([GERMAN], "missing_segments"),
        ([GERMAN] * 3, "extra_segments"),
        ([GERMAN, " "], "empty"),
        ([GERMAN, "..."], "empty"),
        ([GERMAN, ENGLISH], "echo"),
        ([GERMAN, f"„{ENGLISH}“"], "echo"),
        ([GERMAN, ENGLISH[:56]], "echo"),
        ([GERMAN, GERMAN + " und so weiter" * 9], "loop"),
        ([GERMAN, "Die Fähre " * 10], "loop"),
        ([GERMAN, f"{GERMAN} " * 4], "loop"),
        ([GERMAN, "Zo ⁇ " + GERMAN], "unknown_character"),
    ],
)
def test_junk_is_refused(answers, code):
    assert check([ENGLISH, ENGLISH], answers) == Refused(code)
    assert code in gate.REFUSALS


def test_a_paragraph_that_stops_midway_is_cut_off():
    assert check([f"{ENGLISH} It was late. {ENGLISH} So it goes."], ["Die Fähre verließ den"]) == Refused("cut_off")


def test_an_echo_is_caught_in_short_lines_and_in_scripts_without_spaces():
    verse = ["The river sweats", "Oil and tar", "The barges drift", "With the turning tide"]
    assert check(verse, verse) == Refused("echo")
    assert check(["She was very tired."], ["She was very tired."]) == Refused("echo")
    assert check([JAPANESE], [JAPANESE], source="ja") == Refused("echo")


@pytest.mark.parametrize(
    "same",
    [
        "Zoë Núñez",
        "1914",
        "* * *",
        "https://example.com/a/long/path/to/the/page/that/you/want",
        "Ahab, Starbuck, Stubb, Flask, Queequeg, Tashtego, Daggoo, Fedallah and Ishmael",
        "Smith J, Jones K: The effect of the tide on the ferries that leave at dusk. Tides 2004, 12:33-45.",
        FRENCH,
    ],
)
def test_what_rightly_stays_the_same_is_no_failure(same):
    assert isinstance(check([ENGLISH, same], [GERMAN, same]), Accepted)


def test_a_page_of_names_or_numbers_or_in_another_language_may_stay_as_it_is():
    for page in (
        ["Moby-Dick", "Herman Melville"],
        ["1 2 3", "4.5"],
        [GERMAN],
        ["Arma virumque cano, Troiae qui primus ab oris"],
    ):
        assert check(page, page).segments == page


@pytest.mark.parametrize(
    "source", ["No, " * 60 + "no!", "word " * 900, f"{ENGLISH} " * 12, "Index " + "." * 200 + " 7"]
)
def test_an_author_may_repeat_himself_but_a_loop_is_still_seen(source):
    assert isinstance(check([source], [rot13(source)]), Accepted)
    assert check([source], [rot13(source) + " naq fb ba" * 400]) == Refused("loop")


def test_a_refrain_may_grow_in_translation():
    assert isinstance(check(["No, " * 15 + "no!"], ["Nein, " * 16 + "nein!"]), Accepted)


@pytest.mark.parametrize(
    "wrapped", ["<think>Easy.</think>\n{}", "```\n{}\n```", "Sure! Here is the German translation:\n\n{}"]
)
def test_chatter_around_a_good_answer_is_taken_off(wrapped):
    assert check([ENGLISH], [wrapped.format(GERMAN)]) == Accepted([GERMAN], [])


@pytest.mark.parametrize(
    "answer",
    [
        "Sie war sehr müde.",
        "Sie war <m1>sehr müde.<m2/>",
        "Sie war <m1>sehr<m1> müde.<m2/>",
        "Sie war <m1>sehr</m1> <m1>müde</m1>.<m2/><m2/>",
        "Sie war <M1>sehr</ m1> müde.<m2></m2>",
        "Sie war &lt;m1&gt;sehr&lt;/m1&gt; müde.<m2 />",
        "Sie war <m1></m1>sehr müde.<m2/>",
        "Sie war <i>sehr</i> <m7>müde</m7>.<m2/>",
    ],
)
def test_tags_are_repaired_and_flagged(answer):
    assert check(["She was <m1>very</m1> tired.<m2/>"], [answer]) == Accepted(
        ["Sie war <m1>sehr</m1> müde.<m2/>"], ["repaired_tags"]
    )


def test_crossed_tags_are_uncrossed():
    verdict = check(["<m1>red</m1> and <m2>blue</m2>"], ["<m1>rot <m2></m1>und blau</m2>"])
    assert verdict.segments == ["<m1>rot </m1><m2>und blau</m2>"]


def test_a_lost_note_keeps_its_number():
    verdict = check(["It sank.<m1>12</m1> Nobody saw it."], ["Es ist gesunken.12 Niemand sah es."])
    assert verdict.segments == ["Es ist gesunken.<m1>12</m1> Niemand sah es."]


def test_bare_signs_are_escaped_without_a_flag():
    verdict = check(['"Tom &amp; Ann" &lt; us'], ["&quot;Tom & Ann&quot; < wir\x00"])
    assert verdict == Accepted(['"Tom &amp; Ann" &lt; wir'], [])


@pytest.mark.parametrize(
    ("source", "answer", "more", "flags"),
    [
        (ENGLISH, "Die Fähre fuhr abends davon.", {}, ["odd_length"]),
        ("He paid 120 pounds.", "Er zahlte 210 Pfund.", {}, ["changed_numbers"]),
        ("He paid 0 or 12 pounds.", "Er zahlte 0 oder 120 Pfund.", {}, ["changed_numbers"]),
        ("He paid 0 or 12 pounds.", "Er zahlte 0 oder 12 Pfund.", {}, []),
        ("“He paid 12 or ١٩١٤ pounds.”", "Er zahlte 12 oder 191 Pfund.", {}, ["changed_numbers"]),
        ("“He paid 12 or 21 pounds.”", "Er zahlte 21 oder 12 Pfund.", {}, []),
        ("He paid 1,200.50 in 1914.", "1914 zahlte er 1 200,50.", {}, []),
        ("It was 1914.", "كان ذلك عام ١٩١٤.", {"target": "ar"}, []),
        (ENGLISH, GERMAN, {"glossary": {"ferry": "Nachen"}}, ["missed_term"]),
        ("The old ferries.", "Die alten Fähren.", {"glossary": {"old ferries": "alte Fähre", "dog": "Hund"}}, []),
        (ENGLISH, FRENCH, {}, ["doubtful_language"]),
        (ENGLISH, GERMAN, {"target": "ru"}, ["doubtful_language"]),
        (ENGLISH, JAPANESE, {"target": "ja"}, []),
    ],
)
def test_doubts_are_flagged_and_do_not_fail_the_page(source, answer, more, flags):
    assert check([source], [answer], **more) == Accepted([answer], flags)
    assert set(flags) <= gate.FLAGS.keys()


def numbered(tree, numbers):
    if isinstance(tree, str):
        return escape(tree)
    number = next(numbers)
    if tree is None:
        return f"<m{number}/>"
    return f"<m{number}>{''.join(numbered(child, numbers) for child in tree)}</m{number}>"


TREES = st.recursive(st.text("ab &<.", max_size=9) | st.none(), lambda inner: st.lists(inner, max_size=3), max_leaves=9)
SEGMENTS = st.lists(TREES, max_size=4).map(
    lambda trees: (numbers := iter(range(1, 999))) and "".join(numbered(tree, numbers) for tree in trees)
)
PIECES = [
    "<m1>",
    "</m1>",
    "<m2>",
    "</m2>",
    "<m3/>",
    "</m4>",
    "<",
    ">",
    "&",
    "&amp;",
    "&#0;",
    "&#1;",
    "\ud800",
    "xy",
    " ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(SEGMENTS, st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_whatever_is_accepted_can_be_written_into_the_book(source, answer):
    assert fault(source, markup.repair(source, answer)) is None
    verdict = check([source], [answer])
    assert isinstance(verdict, Refused) or fault(source, verdict.segments[0]) is None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(SEGMENTS, st.text("xyz <&", max_size=40))
def test_repair_never_changes_the_words(source, text):
    assert plain(markup.repair(source, escape(text))) == text
