from datetime import UTC, datetime

from octavo_messaging.envelope import Message
from octavo_messaging.slow_lane import Waiting


def sent(*ids):
    """Each belongs to the workspace that is its first letter."""
    return [Message(None, "book", id[0], datetime(2026, 1, 1, tzinfo=UTC), id) for id in ids]


def test_a_costly_workspace_waits_in_order_until_all_its_commands_are_done():
    waiting = Waiting()
    assert waiting.divert(sent("a1", "b1", "a2"), {"a1": 0.6, "a2": 0.6, "b1": 0.9}) == sent("b1")
    batch = waiting.take(500)
    assert waiting.divert(sent("a1", "a3"), {}) == []
    assert (batch, waiting.take(500)) == (sent("a1", "a2"), [])

    waiting.finish(batch)
    assert waiting.take(500) == sent("a3")
    waiting.finish(sent("a3"))
    assert waiting.divert(sent("a4"), {}) == sent("a4")


def test_workspaces_take_turns_of_a_bounded_cost_and_an_outage_loses_no_turn():
    waiting, turns = Waiting(), []
    waiting.divert(sent("a1", "a2", "b1"), {"a1": 20, "a2": 20, "b1": 1})
    waiting.give_back(waiting.take(500))
    while batch := waiting.take(500):
        turns.append(batch)
        waiting.finish(batch)
    assert turns == [sent("a1"), sent("b1"), sent("a2")]


def test_a_command_that_failed_is_left_to_the_consumer_which_can_make_it_a_dead_letter():
    waiting = Waiting()
    waiting.divert(sent("a1"), {"a1": 5})
    waiting.finish(waiting.take(500), failed=True)
    assert waiting.divert(sent("a1", "a2"), {"a1": 5, "a2": 5}) == sent("a1")


def test_a_workspace_that_has_had_its_share_of_the_time_rests_while_another_goes_on():
    now = 100
    waiting = Waiting(lambda: now)
    waiting.divert(sent("a1", "a2"), {"a1": 20, "a2": 20})
    batch = waiting.take(500)
    now += 10
    waiting.finish(batch)
    waiting.divert(sent("b1"), {"b1": 1})
    assert (waiting.take(500), waiting.take(500)) == (sent("b1"), [])

    now += 100
    assert waiting.take(500) == sent("a2")
