import pytest
from hypothesis import given
from hypothesis import strategies as st

from octavo_api.pages.domain.differences import words

TEXTS = st.text("ab .\n猫は", max_size=30)
LONG = "He was a man of a rugged face that was never lighted by a smile " + " ".join(f"w{n}" for n in range(300))


@given(TEXTS, TEXTS)
def test_the_runs_make_up_both_texts(before, after):
    runs = words(before, after)
    assert "".join(run.text for run in runs if run.change != "added") == before
    assert "".join(run.text for run in runs if run.change != "removed") == after


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("Sie war müde.", "Sie war mürbe.", ["müde", "mürbe"]),
        ("Er ging sehr schnell heim.", "Er lief ganz rasch heim.", ["ging sehr schnell", "lief ganz rasch"]),
        (LONG, LONG.replace("was", "seemed", 1), ["was", "seemed"]),
        ("猫が寝た。", "猫は寝た。", ["が", "は"]),
    ],
    ids=["word", "phrase", "long paragraph", "no spaces"],
)
def test_a_change_is_a_whole_word_or_phrase(before, after, changed):
    assert [run.text for run in words(before, after) if run.change != "kept"] == changed
