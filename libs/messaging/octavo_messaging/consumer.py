"""Takes a topic's messages in batches, and moves the offset only after a batch is committed."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException
from prometheus_client import Counter, Gauge

from octavo_database import Transaction, transient
from octavo_messaging import codec, dead_letters, kafka, registry
from octavo_messaging.envelope import Message
from octavo_messaging.gathering import gather
from octavo_messaging.node import Node
from octavo_runtime import faults, logs, tracing

log = logging.getLogger(__name__)
HANDLED = Counter("octavo_messages_handled", "Messages taken from a topic", ["topic"])
LAG = Gauge("octavo_consumer_lag", "Messages waiting on this replica's partitions", ["topic"])

Apply = Callable[[Transaction, list[Message[Any]]], list[Message[Any]] | None]
"""It may return some of the messages, which it is given again in the next transaction."""
_Record = confluent_kafka.Message


class BatchConsumer:
    """Has the fault points `SERVICE.TYPE.before_commit` and `SERVICE.TYPE.after_commit` for each type of message."""

    def __init__(self, node: Node, topic: str, apply: Apply) -> None:
        self._node, self._topic, self._apply = node, topic, apply
        self._consumer: confluent_kafka.Consumer | None = None
        self._broken = False
        self._batch: list[_Record] = []
        node.service.loop(topic, self._step, every=0, close=self._close)

    def _step(self) -> bool:
        # A batch that met an outage is still here, and blocks those behind it.
        self._batch = self._batch or self._poll()
        if self._batch:
            self._handle(self._batch)
            HANDLED.labels(self._topic).inc(len(self._batch))
            for record in {record.partition(): record for record in self._batch}.values():
                with suppress(KafkaException):  # the partition has moved, and its new owner will drop the repeats
                    assert self._consumer is not None
                    self._consumer.store_offsets(record)
            self._batch = []
        return True

    def _poll(self) -> list[_Record]:
        if self._broken:
            self._close()
        if self._consumer is None:
            settings, group = self._node.kafka, f"{self._node.service.name}.{self._topic}"
            watch = {"error_cb": self._on_error, "stats_cb": self._on_statistics, "statistics.interval.ms": 10_000}
            self._consumer = kafka.consumer(settings, group, **watch)
            self._consumer.subscribe([kafka.topic_name(settings, self._topic)])
        records = gather(self._consumer, self._node.kafka.batch_messages, self._node.kafka.gather_seconds)
        for record in records:
            if error := record.error():
                self._on_error(error)
        return [record for record in records if not record.error()]

    def _on_error(self, error: KafkaError) -> None:
        # A broker that comes back may have lost its disk, and a client's memory of offsets and epochs would mislead it.
        gone = (KafkaError._ALL_BROKERS_DOWN, KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC)
        if error.fatal() or error.code() in gone:
            self._broken = True

    def _on_statistics(self, report: str) -> None:
        partitions = [p for topic in json.loads(report)["topics"].values() for p in topic["partitions"].values()]
        LAG.labels(self._topic).set(sum(max(0, p["consumer_lag_stored"]) for p in partitions if p["desired"]))

    def _close(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer is not None:
            consumer.close()
        if self._broken:
            self._node.service.stopping.wait(0.5)
        self._broken = False

    def _handle(self, records: list[_Record]) -> None:
        try:
            messages = [self._decode(record) for record in records]
            while messages:
                messages = self._commit(messages)
        except Exception as error:
            if transient(error):
                raise
            if len(records) == 1:
                self._dead_letter(records[0], error)
            else:  # find the one at fault by halves
                self._handle(records[: len(records) // 2])
                self._handle(records[len(records) // 2 :])

    def _commit(self, messages: list[Message[Any]]) -> list[Message[Any]]:
        """Returns those that are left."""
        with self._node.database.transaction() as tx:
            tx.keep_to_indexes()
            left = self._apply(tx, messages) or []
            later = {it.id for it in left}
            points = {f"{self._node.service.name}.{type(it.body).__name__}" for it in messages if it.id not in later}
            for point in points:
                faults.point(f"{point}.before_commit")
        for point in points:
            faults.point(f"{point}.after_commit")
        return left

    def _decode(self, record: _Record) -> Message[Any]:
        trace = tracing.valid(_text(dict(record.headers() or ()).get("traceparent")))
        return codec.decode(self._topic, record.value() or b"", trace, partial(registry.find, self._node.database))

    def _dead_letter(self, record: _Record, error: Exception) -> None:
        undecodable = isinstance(error, codec.Undecodable)
        letter = dead_letters.Letter(
            service=self._node.service.name,
            topic=self._topic,
            key=_text(record.key()),
            value=record.value() or b"",
            headers=_headers(record),
            cause=str(error) if undecodable else logs.cause(error),
        )
        with self._node.database.transaction() as tx:
            dead_letters.store(tx, letter, None if undecodable else self._decode(record))
        log.error("A message was dead-lettered", exc_info=error, extra={"topic": self._topic, "cause": letter.cause})


def _text(data: bytes | str | None) -> str:
    text = data.decode(errors="replace") if isinstance(data, bytes) else data or ""
    return text.replace("\0", "\ufffd")


def _headers(record: _Record) -> dict[str, str]:
    return {_text(name): _text(value) for name, value in dict(record.headers() or ()).items()}
