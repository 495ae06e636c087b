import pytest
from hypothesis import given
from hypothesis import strategies as st

from octavo_pipeline.domain.corrections import PageText, correct
from octavo_pipeline.domain.editions import EarlierPage, carry_over
from octavo_segments.versions import merge, version

MAPPINGS = st.dictionaries(st.sampled_from("abcd"), st.sampled_from("xyz"))


@given(MAPPINGS, MAPPINGS, MAPPINGS)
def test_a_merge_keeps_each_sides_change_or_names_it_as_a_conflict(base, yours, theirs):
    merged, conflicts = merge(base, yours, theirs)
    for key in "abcd":
        changes = {side.get(key) for side in (yours, theirs)} - {base.get(key)}
        assert (key in conflicts) == (len(changes) == 2)
        assert merged.get(key) == (yours.get(key) if key in conflicts else next(iter(changes), base.get(key)))


def test_with_no_base_every_difference_is_a_conflict():
    assert merge(None, {"a": "x", "b": "x"}, {"a": "x", "c": "x"}).conflicts == ["b", "c"]


def test_a_version_follows_the_content_and_not_its_order():
    assert version({"a": "x", "b": "y"}) == version({"b": "y", "a": "x"}) != version({"a": "y", "b": "x"})


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        (["a", "b", "C"], PageText(["A", "b", "C"], [0, 2])),
        (["A", "b", "c"], PageText(["A", "b", "c"], [0])),
        (["Ä", "b", "C"], None),
    ],
)
def test_a_late_correction_is_merged_by_paragraph_and_marks_only_what_it_changed(translation, expected):
    assert correct(PageText(["A", "b", "c"], [0]), translation, base=["a", "b", "c"]) == expected


def test_a_revised_edition_knows_which_of_its_kept_paragraphs_a_person_wrote():
    earlier = [EarlierPage(["One.", "Two.", "Three."], ["Eins.", "Zwei!", None], True, [1])]

    first, second = carry_over([["One.", "Three."], ["New.", "One.", "Two."]], earlier)

    assert (first.kept, first.kept_by_hand) == (["Eins.", None], False)
    assert (second.kept, second.kept_hand_segments) == ([None, "Eins.", "Zwei!"], [2])
