from collections import defaultdict
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from octavo_messaging.envelope import Message
from octavo_messaging.ordering import in_order

TIME = datetime(2026, 3, 1, tzinfo=UTC)
LOGS = {key: [Message(None, key, "workspace", TIME, sequence=n) for n in range(1, 9)] for key in "abc"}
EVENTS = [event for log in LOGS.values() for event in log]


def read_log(key, after, upto):
    return LOGS[key][after:upto]


@given(st.lists(st.lists(st.sampled_from(EVENTS))))
def test_whatever_is_lost_repeated_or_reordered_each_log_is_applied_once_up_to_its_latest_delivery(batches):
    applied, latest = defaultdict(list), defaultdict(int)
    for batch in batches:
        for event in in_order({key: len(events) for key, events in applied.items()}, batch, read_log):
            applied[event.key].append(event)
        for event in batch:
            latest[event.key] = max(latest[event.key], event.sequence)

        assert applied == {key: LOGS[key][:sequence] for key, sequence in latest.items()}


def test_the_log_is_not_read_while_nothing_is_missing():
    assert in_order({"a": 2}, LOGS["a"] + LOGS["b"] + LOGS["a"], read_log=None) == LOGS["a"][2:] + LOGS["b"]
