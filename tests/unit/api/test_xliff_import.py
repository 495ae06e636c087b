import pytest

from octavo_api.exports.domain.xliff_import import plan
from octavo_api.pages.domain import corrections
from octavo_translation.xliff import BadXliff, Edit, stamp


@pytest.mark.parametrize(
    ("exported", "by_hand", "stored"),
    [
        ("Jetzt.", True, True),
        ("Früher.", True, False),
        ("Früher.", False, False),
        (None, True, False),
        (None, False, True),
    ],
)
def test_an_edit_is_stored_only_over_what_its_editor_saw_or_a_machine_added(exported, by_hand, stored):
    edits = {0: Edit("Neu.", exported and stamp(exported))}
    page = plan(1, ["Now."], ["Jetzt."], [0] if by_hand else [], edits, overwrite=False)
    assert (page.translation, page.skipped) == ((["Neu."], []) if stored else (None, [0]))


def test_a_page_is_never_stored_in_part():
    with pytest.raises(BadXliff, match="only in part"):
        plan(1, ["One.", "Two."], [None, None], [], {0: Edit("Eins.", None)}, overwrite=False)


def test_a_correction_stays_in_proportion_to_its_source():
    assert corrections.fault(1, ["One."], ["Eins." * 1000]) is None
    assert "over its limit" in corrections.fault(1, ["One."], ["Eins." * 1100])
