from datetime import UTC, datetime, timedelta

import pytest

from octavo_api.books.domain.progress import Work, fraction, seconds_left
from octavo_api.notes.domain.outdated import Change, Outdated, Translated

NOON = datetime(2026, 3, 14, 12, tzinfo=UTC)
ASH, PAIR = "people\tAsh", "address\tAsh\tBirch"
STEPS = ("read", "translate", "edit", "check")


def ash(translation, **more):
    return {"name": "Ash", "translation": translation, "gender": "female", "aliases": ["the widow"]} | more


def touched(replaced, now, source="Ash came.", turn=1, glossary=(), corrected_at=None):
    outdated = Outdated([Change(it, {"1": 1}, NOON) for it in replaced], now, dict(glossary))
    return outdated.notes(Translated(1, turn, [source], corrected_at))


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ({}, ["Ash"]),
        ({"source": "So the widow came."}, ["Ash"]),
        ({"source": "Ashford burnt to ash."}, []),
        ({"turn": 2}, []),
        ({"glossary": {"Ash": "Eberesche"}}, []),
        ({"corrected_at": NOON - timedelta(hours=1)}, ["Ash"]),
        ({"corrected_at": NOON + timedelta(hours=1)}, []),
    ],
)
def test_a_new_spelling_touches_the_pages_that_were_sent_the_old_one_and_name_the_person(page, expected):
    assert touched([{ASH: ash("Asche")}], {ASH: ash("Esche")}, **page) == expected


def test_a_change_that_was_undone_touches_nothing():
    assert touched([{ASH: ash("Asche")}, {ASH: ash("Esche")}], {ASH: ash("Asche")}) == []


def test_a_glossary_outranks_a_spelling_but_not_a_gender():
    assert touched([{ASH: ash("Asche")}], {ASH: ash("Asche", gender="male")}, glossary={"Ash": "Esche"}) == ["Ash"]


def test_a_form_of_address_touches_only_a_page_that_names_both():
    before, now = [{PAIR: {"form": "formal"}}], {PAIR: {"form": "informal"}}
    assert touched(before, now, "Ash met Birch.") == ["Ash → Birch"] and touched(before, now, "Ash came.") == []


def test_progress_grows_with_every_step_and_is_whole_only_on_delivery():
    reading = [
        Work(STEPS, {"notes": 8, "read": 2}),
        Work(STEPS, {"notes": 9, "read": 1}, 1),
        Work(STEPS, {"notes": 10}, 2),
    ]
    fractions = [fraction(work, 0, 10) for work in (*reading, Work(STEPS, {"edit": 10}), Work(STEPS, {"check": 10}))]
    assert (
        fractions == sorted(set(fractions)) and fractions[0] == 0 and fractions[-1] < fraction(Work(STEPS), 10, 10) == 1
    )


def test_time_left_counts_begun_pages_and_not_the_wait_for_approval():
    assert seconds_left(Work(), left=30, delivered=10, seconds=60, since_approval=None) == 180
    assert seconds_left(Work(STEPS, {"translate": 10}), 10, 0, 60, None) is None
    assert seconds_left(Work(("translate", "edit"), {"edit": 10}), 10, 0, 60, None) == 60
    assert seconds_left(Work(STEPS, {"check": 10}), 10, 0, 86_400, since_approval=80) == 20
