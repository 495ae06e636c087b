from typing import get_args

import pytest

from octavo_api.books.domain.status import Facts, job_state, status
from octavo_api.books.schemas import BookState
from octavo_pipeline.domain.transitions import State


def test_the_api_names_every_state_of_the_pipeline_in_its_own_words():
    assert set(get_args(BookState)) == set(State)
    assert len({status(Facts(state)).message for state in State}) == len(State)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (Facts("paused_needs_credit", next_price_micros=10, balance_micros=9), ("credit", None, "top_up")),
        (Facts("paused_needs_credit", next_price_micros=10, balance_micros=10), (None, "held_credit", "wait")),
        (Facts("paused_needs_credit", next_price_micros=10, endpoint="misconfigured"), ("credit", None, "top_up")),
        (Facts("paused_needs_capacity", job_funded=True), (None, "gpu_capacity", "wait")),
        (Facts("processing", job_funded=True, endpoint="misconfigured"), (None, "operator", "wait")),
        (Facts("failed", failed=1), ("retry", None, "retry")),
    ],
)
def test_a_status_says_whom_the_book_waits_for(facts, expected):
    found = status(facts)

    assert (found.blocked_on, found.waiting_on, found.next_action) == expected


def test_a_job_paused_for_capacity_is_queued_even_if_it_ran_before():
    assert job_state(Facts("paused_needs_capacity", job_funded=True, job_running=True)) == "queued"
