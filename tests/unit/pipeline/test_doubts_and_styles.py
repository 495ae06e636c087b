from octavo_pipeline.domain.corrections import PageText, dismiss, flags_left, typeset

DOUBTS = [{"segment": 1, "kind": "omission"}, {"segment": 1, "kind": "meaning"}, {"segment": 3, "kind": "addition"}]
TEXT = ["a", "b", "c"]


def test_the_flag_stays_until_every_doubted_paragraph_is_written_or_found_right():
    assert flags_left(DOUBTS, PageText(TEXT, [1])) == flags_left(DOUBTS, PageText(TEXT, [2])) == ["doubtful_meaning"]
    assert flags_left(DOUBTS, PageText(TEXT, [0, 2])) == []
    assert flags_left(dismiss(DOUBTS, [0], TEXT, PageText(TEXT, [2])), PageText(TEXT, [2])) == []


def test_a_doubt_is_not_dismissed_by_somebody_who_saw_another_text():
    after = dismiss(DOUBTS, [0, 2], TEXT, PageText(["redone", "b", "c"], []))
    assert [bool(doubt.get("dismissed")) for doubt in after] == [False, False, True]


def test_a_new_style_leaves_a_persons_paragraphs_and_the_gaps_of_a_revised_edition():
    text = PageText(["„Ja“", None, "„Nein“", "„Doch“"], [2])
    assert typeset(text, ["a", "b", "c", "d"], "de", "guillemets-inward") == ["»Ja«", None, "„Nein“", "»Doch«"]
