"""Handles each command once, and records its outcome in the inbox, where its sender looks for it."""

from collections.abc import Callable, Mapping
from typing import Any

from octavo_database import Transaction, columns
from octavo_messaging import spans
from octavo_messaging.consumer import BatchConsumer
from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.node import Node
from octavo_messaging.slow_lane import Cost, SlowLane
from octavo_runtime.service import IDLE, Idle

Handler = Callable[[Transaction, list[Message[Any]]], Mapping[str, Refusal]]
"""Carries out a batch of new commands in order, and returns the refusals by command ID."""


class UnknownCommand(Exception):
    """From a later release. Its sender repeats it until a replica that knows it has the partition."""


def consume(
    node: Node, topic: str, handle: Handler, *, forgettable: tuple[type, ...] = (), cost: Cost | None = None
) -> None:
    """`forgettable` commands do no harm when repeated, so their IDs are pruned; all others are kept for ever.

    With a `cost`, a workspace whose commands take long is served beside the consumer.
    """

    def apply(tx: Transaction, messages: list[Message[Any]]) -> None:
        if any(message.body is None for message in messages):
            raise UnknownCommand
        commands = {message.id: message for message in messages}
        rows = sorted((c.id, c.key, not isinstance(c.body, forgettable)) for c in commands.values())
        new = set(
            tx.values(
                """INSERT INTO inbox (id, key, kept) SELECT * FROM unnest(%(id)s::uuid[], %(key)s::uuid[], %(kept)s::bool[])
                   ON CONFLICT DO NOTHING RETURNING id""",
                **columns("id key kept", rows),
            )
        )
        with spans.handling(topic, [command for command in commands.values() if command.id in new]) as fresh:
            refusals = fresh and handle(tx, fresh)
        if refusals:
            tx.execute(
                """UPDATE inbox SET refusal = r.code, detail = r.detail
                   FROM unnest(%(id)s::uuid[], %(code)s::text[], %(detail)s::text[]) r (id, code, detail)
                   WHERE inbox.id = r.id""",
                **columns("id code detail", ((id, it.code, it.detail) for id, it in refusals.items())),
            )

    def prune() -> bool | Idle:
        with node.database.transaction() as tx:
            tx.execute(
                """DELETE FROM messaging.dead_letters d
                   WHERE service = %(service)s AND EXISTS (SELECT FROM inbox WHERE inbox.id = d.message_id)""",
                service=node.service.name,
            )
            return (
                tx.execute(
                    """DELETE FROM inbox WHERE id IN (
                       SELECT id FROM inbox WHERE NOT kept AND time < now() - %(hours)s * interval '1h'
                       LIMIT 5000 FOR UPDATE SKIP LOCKED)""",
                    hours=node.kafka.inbox_hours,
                )
                > 0
            ) or IDLE

    BatchConsumer(node, topic, SlowLane(node, topic, apply, cost).apply if cost else apply)
    node.service.loop(f"{topic} pruning", prune, every=node.kafka.resend_seconds * 2)
