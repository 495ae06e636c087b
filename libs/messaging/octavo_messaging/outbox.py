"""Messages leave through the outbox, in the same transaction as the change that they tell of."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pydantic_core

from octavo_database import Transaction, columns
from octavo_messaging import codec
from octavo_messaging.envelope import Message, new_trace, owner


class Entry(NamedTuple):
    id: str
    topic: str
    key: str
    value: bytes
    headers: str
    receiver: str | None = None
    attachment: str | None = None


def send(tx: Transaction, *commands: Message[object], attachment: Mapping[str, object] | None = None) -> None:
    """Each stays in the outbox, and is sent again, until its receiver has answered it. The same ID is sent once.

    Text may not travel through Kafka: attach it, and the receiver reads it with `attachment`.
    """
    attached = None if attachment is None else json.dumps(attachment)
    entries = (_entry(command) for command in commands)
    enqueue(tx, [entry._replace(receiver=owner(entry.topic), attachment=attached) for entry in entries])


def attachment(tx: Transaction, sender: str, command: Message[object]) -> dict[str, Any]:
    query = f"SELECT attachment FROM {sender}.pending_commands_view WHERE id = %(id)s"
    return tx.value(query, id=command.id) or {}


def publish(tx: Transaction, events: Sequence[Message[object]]) -> None:
    """Number the events, add them to their keys' logs, and send them."""
    if not events:
        return
    counts = Counter(event.key for event in events)
    heads = tx.all(
        """INSERT INTO streams (key, sequence) SELECT * FROM unnest(%(key)s::uuid[], %(count)s::bigint[])
           ON CONFLICT (key) DO UPDATE SET sequence = streams.sequence + excluded.sequence, changed_at = now()
           RETURNING key, sequence""",
        **columns("key count", sorted(counts.items())),
    )
    last = {head.key: head.sequence - counts[head.key] for head in heads}
    numbered = []
    for it in events:
        last[it.key] += 1
        numbered.append(Message(it.body, it.key, it.workspace_id, it.time, it.id, last[it.key], it.trace))
    tx.execute(
        """INSERT INTO events (key, sequence, id, workspace_id, type, time, data, trace)
           SELECT * FROM unnest(%(key)s::uuid[], %(sequence)s::bigint[], %(id)s::uuid[], %(workspace)s::uuid[],
                                %(type)s::text[], %(time)b::timestamptz[], %(data)b::text[]::jsonb[], %(trace)b::text[])""",
        **columns(
            "key sequence id workspace type time data trace",
            (
                (e.key, e.sequence, e.id, e.workspace_id, type(e.body).__name__, e.time, codec.to_json(e.body), e.trace)
                for e in numbered
            ),
        ),
    )
    enqueue(tx, map(_entry, numbered))


def enqueue(tx: Transaction, entries: Iterable[Entry]) -> None:
    values = columns(" ".join(Entry._fields), entries)
    if values["id"]:
        tx.execute(
            """INSERT INTO outbox (id, topic, key, value, headers, receiver, attachment)
               SELECT * FROM unnest(%(id)s::uuid[], %(topic)s::text[], %(key)s::text[], %(value)b::bytea[],
                                    %(headers)b::text[], %(receiver)s::text[], %(attachment)s::jsonb[])
               ON CONFLICT (id) WHERE receiver IS NOT NULL DO NOTHING""",
            **values,
        )


def _entry(message: Message[object]) -> Entry:
    topic = codec.topic_of(message.body)
    headers = {
        "ce_specversion": "1.0",
        "ce_id": message.id,
        "ce_source": f"/octavo/{topic}",
        "ce_type": f"octavo.{topic}.{type(message.body).__name__}",
        "ce_subject": message.key,
        "ce_time": message.time.isoformat(),
        "content-type": "application/avro",
        "traceparent": message.trace or new_trace(),
    }
    return Entry(message.id, topic, message.key, codec.encode(message), pydantic_core.to_json(headers).decode())
