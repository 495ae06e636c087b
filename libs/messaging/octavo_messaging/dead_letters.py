"""Messages that can never succeed as they are: kept for the operator, and copied to the dead-letter topic."""

import hashlib
import json
from dataclasses import asdict, dataclass

from octavo_database import Transaction
from octavo_messaging import outbox
from octavo_messaging.envelope import DEAD_LETTERS, Message, derived_id, new_id

_COPIED_BYTES = 500_000
"""Past this the copy would not fit a default broker's limit, with its headers, and would block the outbox."""


@dataclass(frozen=True)
class Letter:
    service: str
    topic: str
    key: str
    value: bytes
    headers: dict[str, str]
    cause: str


def store(tx: Transaction, letter: Letter, message: Message[object] | None) -> None:
    """Once for each message, however often it comes."""
    letter_id = derived_id(letter.service, letter.topic, hashlib.sha256(letter.value).hexdigest())
    if tx.execute(
        """INSERT INTO messaging.dead_letters VALUES (%(id)s, %(service)s, %(topic)s, %(key)s, %(value)s, %(headers)s,
               %(cause)s, %(message_id)s, %(message_key)s, %(sequence)s) ON CONFLICT DO NOTHING""",
        id=letter_id,
        message_id=message and message.id,
        message_key=message and message.key,
        sequence=message and message.sequence,
        **asdict(letter),
    ):
        notes = {"octavo_service": letter.service, "octavo_topic": letter.topic, "octavo_cause": letter.cause}
        fits = len(letter.value) + len(letter.key) + len(json.dumps(letter.headers)) < _COPIED_BYTES
        key, value, headers = (letter.key, letter.value, letter.headers) if fits else (letter_id, b"", {})
        outbox.enqueue(tx, [outbox.Entry(letter_id, DEAD_LETTERS, key, value, json.dumps(headers | notes))])


def discard(tx: Transaction, letter_id: str) -> bool:
    return bool(tx.execute("DELETE FROM messaging.dead_letters WHERE id = %(id)s", id=letter_id))


def replay(tx: Transaction, letter_id: str) -> bool:
    """Send it to its topic again. If it fails again, it is buried again."""
    row = tx.first("DELETE FROM messaging.dead_letters WHERE id = %(id)s RETURNING *", id=letter_id)
    if row:
        outbox.enqueue(tx, [outbox.Entry(new_id(), row.topic, row.key, row.value, json.dumps(row.headers))])
    return row is not None
