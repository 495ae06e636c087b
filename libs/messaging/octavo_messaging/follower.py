"""Follows another service's events. Kafka brings them fast; the owner's log is the truth, and fills every gap."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from octavo_database import Transaction, columns, transient
from octavo_messaging import codec, spans
from octavo_messaging.consumer import Apply, BatchConsumer
from octavo_messaging.envelope import Message, owner
from octavo_messaging.node import Node
from octavo_messaging.ordering import in_order
from octavo_runtime.service import IDLE, Idle

log = logging.getLogger(__name__)
_BEGINNING = datetime.fromtimestamp(0, UTC)


def follow(node: Node, topic: str, handle: Apply) -> None:
    """`handle` gets batches of events, each once and in order within its key, in the transaction that moves the cursor."""
    follower = Follower(node, topic, handle)
    BatchConsumer(node, topic, follower.apply)
    follower.keep_up()


class Follower:
    def __init__(self, node: Node, topic: str, handle: Apply) -> None:
        self._node, self._topic, self._handle, self._owner = node, topic, handle, owner(topic)
        self._checked_until = _BEGINNING

    def keep_up(self) -> None:
        loop = self._node.service.loop(f"{self._topic} catch-up", self.catch_up, every=self._node.kafka.resend_seconds)
        self._node.listener.on(f"{self._owner}_outbox", loop.alert)

    def apply(self, tx: Transaction, delivered: list[Message[Any]]) -> None:
        # Locks the cursors, in one order everywhere. It reads the heads as well, since Kafka may hold events from a future
        # that a restored database never had.
        rows = tx.all(
            f"""INSERT INTO cursors (topic, key, sequence) SELECT %(topic)s, unnest(%(keys)s::uuid[]), 0
                ON CONFLICT (topic, key) DO UPDATE SET sequence = cursors.sequence RETURNING key, sequence,
                    (SELECT sequence FROM {self._owner}.streams_view s WHERE s.key = cursors.key) AS head""",
            topic=self._topic,
            keys=sorted({event.key for event in delivered}),
        )
        heads = {row.key: row.head or 0 for row in rows}
        logged = [event for event in delivered if event.sequence <= heads[event.key]]
        if due := in_order({row.key: row.sequence for row in rows}, logged, partial(self._read_log, tx)):
            with spans.handling(self._topic, [event for event in due if event.body is not None]) as events:
                self._handle(tx, events)
            tx.execute(
                """UPDATE cursors SET sequence = c.sequence FROM unnest(%(key)s::uuid[], %(sequence)s::bigint[]) c (key, sequence)
                   WHERE topic = %(topic)s AND cursors.key = c.key""",
                topic=self._topic,
                **columns("key sequence", {event.key: event.sequence for event in due}.items()),
            )

    def _read_log(self, tx: Transaction, key: str, after: int, upto: int) -> Sequence[Message[Any]]:
        rows = tx.all(
            f"""SELECT * FROM {self._owner}.events_view
                WHERE key = %(key)s AND sequence > %(after)s AND sequence <= %(upto)s ORDER BY sequence""",
            key=key,
            after=after,
            upto=upto,
        )
        return [
            Message(codec.from_json(r.type, r.data), key, r.workspace_id, r.time, r.id, r.sequence, r.trace)
            for r in rows
        ]

    def catch_up(self) -> bool | Idle:
        """Fetch the tails that stay behind. The first pass looks at every log, later ones at those changed since."""
        settings, database = self._node.kafka, self._node.database
        with database.transaction() as tx:
            lagging = tx.all(
                f"""SELECT s.key, coalesce(c.sequence, 0) AS cursor, s.changed_at, (
                        SELECT time < now() - %(wait)s * interval '1s' FROM {self._owner}.events_view e
                        WHERE e.key = s.key AND e.sequence = coalesce(c.sequence, 0) + 1) AS overdue
                    FROM {self._owner}.streams_view s LEFT JOIN cursors c ON c.topic = %(topic)s AND c.key = s.key
                    WHERE s.changed_at >= %(since)s AND s.sequence > coalesce(c.sequence, 0)""",
                topic=self._topic,
                since=self._checked_until,
                wait=settings.resend_seconds,
            )
            behind = [row for row in lagging if row.overdue]
            tx.execute(
                """DELETE FROM messaging.dead_letters d USING cursors c
                   WHERE d.service = %(service)s AND d.topic = %(topic)s
                     AND (c.topic, c.key) = (d.topic, d.message_key) AND c.sequence >= d.sequence""",
                service=self._node.service.name,
                topic=self._topic,
            )
            # A log is stamped when its transaction begins, which may be well before others can see it.
            margin = timedelta(seconds=settings.resend_seconds + 2 * database.settings.statement_seconds)
            checked_until = min([tx.now - margin, *(row.changed_at for row in behind)])
        more = False
        for row in behind:
            try:
                with database.transaction() as tx:
                    events = self._read_log(tx, row.key, row.cursor, row.cursor + settings.batch_messages)
                    self.apply(tx, list(events))
                more |= len(events) == settings.batch_messages
            except Exception as error:
                if transient(error):
                    raise
                log.exception("An event cannot be applied", extra={"topic": self._topic, "key": row.key})
        self._checked_until = checked_until
        return more if lagging else IDLE
