"""Commands that take long are carried out beside the consumer, so that other workspaces do not wait behind them.

They wait in memory, and their offsets move on. That loses nothing, as a sender repeats a command until it is answered.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from octavo_database import Transaction, transient
from octavo_messaging.consumer import Apply
from octavo_messaging.envelope import Message
from octavo_messaging.node import Node
from octavo_runtime.time_shares import TimeShares

log = logging.getLogger(__name__)
Cost = Callable[[Transaction, list[Message[Any]]], Mapping[str, float]]
"""By command ID, the work that it needs. 1 is as much as one workspace may add to a batch."""

_THREADS = 2
_COST_OF_A_TURN = 20
_COST_OF_A_QUICK_TRANSACTION = 1
"""So the first books of a burst get under way while the others are stored, and no transaction grows with the burst."""
_MOST_WAITING = 5000
"""For one workspace. Any more are left to be sent again."""


def up_to(most: float, commands: Iterable[tuple[Message[Any], float]]) -> list[Message[Any]]:
    """The first commands, ending with the one whose cost brings the total to `most`."""
    first, total = [], 0.0
    for message, cost in commands:
        first.append(message)
        if (total := total + cost) >= most:
            break
    return first


class Waiting:
    """Each workspace's commands in order. Workspaces take turns, and none is served by two threads at once."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._shares = clock, TimeShares(clock)
        self._lock = threading.Lock()
        self._queues: dict[str, dict[str, tuple[Message[Any], float]]] = {}
        self._served: dict[str, float] = {}
        """Since when."""
        self._failed: dict[str, None] = {}

    def divert(self, messages: list[Message[Any]], costs: Mapping[str, float]) -> list[Message[Any]]:
        """Keeps the commands of the costly workspaces, and of those that are here already. Returns the others."""
        totals: dict[str, float] = defaultdict(float)
        for message in messages:
            totals[message.workspace_id] += costs.get(message.id, 0)
        others = []
        with self._lock:
            for message in messages:
                workspace = message.workspace_id
                if message.id in self._failed or (totals[workspace] < 1 and workspace not in self._queues):
                    others.append(message)
                elif len(queue := self._queues.setdefault(workspace, {})) < _MOST_WAITING:
                    queue.setdefault(message.id, (message, costs.get(message.id, 0)))
        return others

    def take(self, most: int) -> list[Message[Any]]:
        """The next workspace's first commands, up to a bounded cost. Pass them to `finish` or `give_back`."""
        with self._lock:
            ready = (it for it in self._queues if it not in self._served and not self._shares.wait_seconds(it))
            if (workspace := next(ready, None)) is None:
                return []
            self._served[workspace] = self._clock()
            return up_to(_COST_OF_A_TURN, islice(self._queues[workspace].values(), most))

    def give_back(self, batch: list[Message[Any]]) -> None:
        with self._lock:
            del self._served[batch[0].workspace_id]

    def finish(self, batch: list[Message[Any]], *, failed: bool = False) -> None:
        """A command that `failed` is left to the consumer when it comes again, as that makes the dead letters."""
        workspace = batch[0].workspace_id
        with self._lock:
            queue, began = self._queues.pop(workspace), self._served.pop(workspace)
            costs = [queue.pop(message.id)[1] for message in batch]
            if max(costs) > 1:  # or a long book's quick commands would be slowed
                self._shares.spend(workspace, self._clock() - began)
            if queue:
                self._queues[workspace] = queue  # at the back
            if failed:
                self._failed = dict.fromkeys([*self._failed, *(message.id for message in batch)][-_MOST_WAITING:])


class SlowLane:
    def __init__(self, node: Node, topic: str, apply: Apply, cost: Cost) -> None:
        self._node, self._apply, self._cost = node, apply, cost
        self._waiting = Waiting()
        self._loops = [node.service.loop(f"{topic} slow lane {n + 1}", self._step, every=1) for n in range(_THREADS)]

    def apply(self, tx: Transaction, messages: list[Message[Any]]) -> list[Message[Any]]:
        """For the consumer. It carries out the first quick commands, and returns the other quick ones."""
        costs = self._cost(tx, messages)
        quick = self._waiting.divert(messages, costs)
        if len(quick) < len(messages):
            for loop in self._loops:
                loop.wake()
        if first := up_to(_COST_OF_A_QUICK_TRANSACTION, ((it, costs.get(it.id, 0)) for it in quick)):
            self._apply(tx, first)
        return quick[len(first) :]

    def _step(self) -> bool:
        if not (batch := self._waiting.take(self._node.kafka.batch_messages)):
            return False
        try:
            with self._node.database.transaction() as tx:
                tx.keep_to_indexes()
                self._apply(tx, batch)
        except Exception as error:
            if transient(error):
                self._waiting.give_back(batch)
                raise
            log.exception("Slow commands failed, and will be sent again", extra={"commands": len(batch)})
            self._waiting.finish(batch, failed=True)
        else:
            self._waiting.finish(batch)
        return True
