from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.domain.findings import Observation, review

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
LATER = NOON + timedelta(minutes=1)
DRIFT = Observation("wallet", "workspace", "Off by a cent.")


def run(kind, *, on_file=(), examined=("wallet",), seen=(), now=LATER):
    return review("drift", kind, "Mend it.", {it.subject: it for it in on_file}, examined, seen, now)


def opened(kind):
    [finding] = run(kind, seen=[DRIFT, replace(DRIFT, summary="Seen twice in one run.")], now=NOON)
    return finding


def test_a_finding_opens_in_its_subjects_workspace_with_the_checks_remedy():
    it = opened("standing")
    assert (it.workspace_id, it.summary, it.remedy, it.state) == ("workspace", "Off by a cent.", "Mend it.", "open")


def test_a_condition_that_lasts_refreshes_its_finding_and_keeps_it_acknowledged():
    known = replace(opened("standing"), state="acknowledged")
    worse = replace(DRIFT, summary="Off by two.", remedy="Hurry.")
    assert run("standing", on_file=[known], seen=[worse]) == [
        replace(known, summary="Off by two.", remedy="Hurry.", last_seen=LATER, count=2)
    ]


def test_a_finding_clears_only_if_its_subject_was_examined():
    known = opened("standing")
    assert run("standing", on_file=[known], examined=["another"]) == []
    assert run("standing", on_file=[known]) == [replace(known, state="cleared", closed_at=LATER)]


def test_a_condition_that_returns_is_a_new_finding():
    closed = replace(opened("standing"), state="cleared", closed_at=NOON)
    [again] = run("standing", on_file=[closed], seen=[DRIFT])
    assert again.id != closed.id
    assert (again.first_seen, again.count) == (LATER, 1)


def test_a_fact_is_found_once_and_never_clears_by_itself():
    known = opened("event")
    assert run("event", on_file=[known], seen=[DRIFT]) == []
    assert run("event", on_file=[known]) == []
    assert run("event", on_file=[replace(known, state="resolved", closed_at=NOON)], seen=[DRIFT]) == []


@pytest.mark.parametrize(
    ("cadence", "time"),
    [("MINUTE", "01 12:08"), ("FIVE_MINUTES", "01 12:10"), ("HOUR", "01 13:00"), ("DAY", "02 00:00")],
)
def test_a_check_is_next_due_when_its_next_period_begins(cadence, time):
    now = NOON + timedelta(minutes=7, seconds=20)
    assert f"{now + timedelta(seconds=Cadence[cadence].seconds_to_next(now)):%d %H:%M:%S}" == f"{time}:00"
