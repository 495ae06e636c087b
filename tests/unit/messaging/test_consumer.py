from contextlib import contextmanager
from datetime import UTC, datetime
from unittest.mock import Mock

from octavo_messaging import codec
from octavo_messaging.consumer import BatchConsumer
from octavo_messaging.envelope import Message, new_id
from octavo_messaging.messages.book_commands import PauseBook
from octavo_messaging.slow_lane import SlowLane


def test_a_burst_from_many_workspaces_is_committed_in_order_in_transactions_of_a_bounded_cost():
    costs = {new_id(): cost for cost in (0.6, 0, 0.6, 0.9, 5, 0.1, 0.2)}
    commands = [Message(PauseBook(), new_id(), new_id(), datetime(2026, 1, 1, tzinfo=UTC), id) for id in costs]
    committed = []

    @contextmanager
    def transaction():
        yield (tx := Mock(costs=[]))
        committed.append(tx.costs)

    node = Mock(**{"database.transaction": transaction})
    lane = SlowLane(
        node, "book.commands", lambda tx, batch: tx.costs.extend(costs[it.id] for it in batch), lambda *_: costs
    )
    records = [Mock(**{"value.return_value": codec.encode(it), "headers.return_value": None}) for it in commands]

    BatchConsumer(node, "book.commands", lane.apply)._handle(records)

    assert committed == [[0.6, 0, 0.6], [0.9, 0.1], [0.2]]  # the costly one is in the slow lane
