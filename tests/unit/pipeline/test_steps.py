import pytest

from octavo_pipeline.domain import steps
from octavo_translation import gate, protocol
from octavo_translation.doubts import Doubt
from octavo_translation.gate import Refused
from octavo_translation.page import STEPS, PageInput

SOURCE = ["The keeper lit <m1>the lamp</m1> at 6. Then he slept. It rained.", "Nobody came that night, or the next."]
FIRST = ["Der Wärter zündete um 6 <m1>die Lampe</m1> an. Dann schlief er. Es regnete.", "Niemand kam in jener Nacht."]
BETTER = "Niemand kam, weder in jener Nacht noch in der nächsten."
PAGE = PageInput("en", "de", SOURCE, glossary={"keeper": "Wärter"})
DOUBT = {"doubts": [{"segment": 2, "kind": "omission", "note": "The next night is missing."}]}
NO_DOUBT = {"doubts": []}


def run(*answers, tier=STEPS):
    """The draft after these answers, and what each step was sent."""
    draft, sent = None, []
    for answer in answers:
        sent.append(request := steps.request(PAGE, draft))
        output = {"segments": answer} if isinstance(answer, list) else answer
        verdict = answer if isinstance(answer, Refused) else protocol.judge(request, "octavo", output)
        draft = steps.advance(tier, PAGE, draft, verdict, "engine")
    return draft, sent


def test_a_page_goes_through_its_tiers_steps_and_keeps_what_the_edit_changed():
    draft, sent = run(FIRST, [FIRST[0], BETTER], NO_DOUBT)
    assert [(it.task, it.draft) for it in sent] == [("translate", None), ("edit", FIRST), ("check", [FIRST[0], BETTER])]
    assert (draft.step, draft.segments, draft.unedited, draft.flags) == (None, [FIRST[0], BETTER], FIRST, [])
    assert run(FIRST, tier=["translate"])[0].step is None
    assert run(FIRST, tier=["translate", "check"])[0].step == "check"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" Es regnete.", ""),
        ("Dann schlief er. Es regnete.", "Danach schlief er tief und fest."),
        ("Dann schlief er. Es regnete.", "So. Ja."),
        ("Wärter", "Türmer"),
        ("um 6", "abends"),
        ("<m1>die Lampe</m1>", "die helle Lampe"),
    ],
    ids=["a sentence", "a sentence, at the same length", "much of its length", "a term", "a number", "its tags"],
)
def test_an_edit_that_loses_something_is_discarded_for_that_paragraph(old, new):
    assert run(FIRST, [FIRST[0].replace(old, new), BETTER])[0].segments == [FIRST[0], BETTER]


def test_an_edit_that_the_gate_refuses_is_tried_again_and_then_done_without():
    assert run(FIRST, FIRST[:1])[0].step == "edit"
    draft, _ = run(FIRST, FIRST[:1], FIRST[:1], NO_DOUBT)
    assert (draft.step, draft.segments, draft.flags) == (None, FIRST, ["unedited"])


@pytest.mark.parametrize("code", ["worker_failed", "declined"])
def test_an_edit_that_cannot_be_had_spends_an_attempt(code):
    assert run(FIRST, Refused(code))[0] == Refused(code)


def test_a_check_never_fails_a_page():
    draft, _ = run(FIRST, FIRST, Refused("worker_failed"), {"nonsense": 1})
    assert (draft.step, draft.segments, draft.flags) == (None, FIRST, ["unchecked"])


def test_a_doubted_paragraph_alone_is_tried_again_with_the_doubt_as_its_note():
    draft, sent = run(FIRST, FIRST, DOUBT, [BETTER], [BETTER], NO_DOUBT)
    assert [(it.task, it.segments) for it in sent[3:]] == [(task, SOURCE[1:]) for task in STEPS[1:]]
    assert "Paragraph 1, omission: The next night is missing." in sent[3].note and SOURCE[0] in sent[3].before
    assert (draft.step, draft.segments, draft.flags, draft.doubts) == (None, [FIRST[0], BETTER], [], [])


@pytest.mark.parametrize(
    "second",
    [
        [[BETTER], [BETTER], {"doubts": [{"segment": 1, "kind": "meaning", "note": "Still wrong."}]}],
        [Refused("worker_failed")],
        [[BETTER], [BETTER], Refused("declined"), Refused("declined")],
    ],
    ids=["doubted again", "not translated", "not checked"],
)
def test_a_doubt_that_stays_is_a_flag_with_its_reason(second):
    draft, _ = run(FIRST, FIRST, DOUBT, *second)
    assert (draft.step, draft.segments, draft.flags) == (None, FIRST, ["doubtful_meaning"])
    assert draft.doubts == [Doubt(2, "omission", "The next night is missing.")]
    assert set(draft.flags) <= gate.FLAGS.keys()


def test_doubts_that_name_no_paragraph_of_the_page_are_dropped():
    junk = [{"segment": 3}, {"segment": "1"}, {"segment": True}, "1", None, {"segment": 1, "kind": [], "note": "a\0b"}]
    assert run(FIRST, FIRST, {"doubts": junk})[0].doubts == [Doubt(1, "meaning", "ab")]
