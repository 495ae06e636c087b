"""Carries the outbox to Kafka, and keeps sending commands until they are answered."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pydantic_core
from confluent_kafka import KafkaError, KafkaException, Producer
from prometheus_client import Gauge

from octavo_database import Database
from octavo_messaging import kafka, registry, spans
from octavo_messaging.envelope import OWNERS
from octavo_messaging.settings import KafkaSettings
from octavo_runtime import faults
from octavo_runtime.service import IDLE, Idle

OUTBOX_AGE = Gauge("octavo_outbox_age_seconds", "Age of the oldest message that is not sent or not answered")


class NotDelivered(Exception):
    pass


class Relay:
    def __init__(self, database: Database, settings: KafkaSettings) -> None:
        self._database, self._settings = database, settings
        self._producer: Producer | None = None

    def step(self) -> bool:
        schema, batch = self._database.schema, self._settings.batch_messages
        with self._database.transaction() as tx:
            tx.keep_to_indexes()
            # Two relays at once would reorder a key. Losing this transaction only sends messages twice, so it need not
            # wait for the disk.
            tx.execute(
                "SELECT pg_advisory_xact_lock(hashtext(%(name)s)), set_config('synchronous_commit', 'off', true)",
                name=f"{schema} relay",
            )
            rows = tx.all(
                "SELECT position, topic, key, value, headers FROM outbox WHERE sent_at IS NULL ORDER BY position LIMIT %(n)s",
                n=batch,
            )
            if not rows:
                return False
            delivered: list[int] = []
            try:
                self._producer = self._producer or kafka.producer(self._settings)
                for row in rows:
                    self._producer.produce(
                        kafka.topic_name(self._settings, row.topic),
                        registry.frame(tx, self._settings, row.topic, row.value),
                        row.key,
                        headers=spans.sent(row.topic, pydantic_core.from_json(row.headers)),
                        on_delivery=partial(_note_delivery, delivered, row.position),
                    )
                self._producer.flush(kafka.DELIVERY_SECONDS + 1)
            except (KafkaException, BufferError, SystemError):
                pass  # counted as not delivered, below
            faults.point(f"{schema}.relay.after_send")
            tx.execute(
                """WITH events AS (DELETE FROM outbox WHERE position = ANY(%(sent)s::bigint[]) AND receiver IS NULL)
                   UPDATE outbox SET sent_at = now(), sends = sends + 1
                   WHERE position = ANY(%(sent)s::bigint[]) AND receiver IS NOT NULL""",
                sent=delivered,
            )
        if len(delivered) < len(rows):
            self._start_afresh()
            raise NotDelivered
        return len(rows) == batch

    def _start_afresh(self) -> None:
        """The broker may have lost its disk, and with it the topics and this producer's sequence numbers."""
        if self._producer is not None:
            self._producer.purge()
        self._producer = None
        with suppress(KafkaException):
            kafka.create_topics(self._settings, timeout=2)

    def resend(self, wake: Callable[[], None]) -> Idle | None:
        """Forget answered commands, with their attachments, and put the overdue ones back in line.

        It wakes the relay whenever the outbox holds anything, which also makes up for a lost notification.
        """
        with self._database.transaction() as tx:
            age = tx.value("SELECT extract(epoch FROM now() - min(created_at)) FROM outbox")
            OUTBOX_AGE.set(age or 0)
            if age is None:
                return IDLE
            if tx.value("SELECT pg_try_advisory_xact_lock(hashtext(%(name)s))", name=f"{self._database.schema} resend"):
                for receiver in OWNERS.values():
                    tx.execute(
                        f"""DELETE FROM outbox o WHERE receiver = %(receiver)s AND sent_at IS NOT NULL
                            AND (SELECT true FROM {receiver}.outcomes_view answered WHERE answered.id = o.id)""",
                        receiver=receiver,
                    )
                tx.execute(
                    """UPDATE outbox SET sent_at = NULL WHERE receiver IS NOT NULL
                       AND sent_at < now() - %(first)s * 2 ^ least(sends - 1, 6) * interval '1s'""",
                    first=self._settings.resend_seconds,
                )
        wake()
        return None


def _note_delivery(delivered: list[int], position: int, error: KafkaError | None, _message: object) -> None:
    if error is None:
        delivered.append(position)
