"""Looks into Kafka, and meddles with it, from outside."""

import uuid
from contextlib import closing

from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from tests.support.waiting import eventually


class Topic:
    def __init__(self, stack, name):
        self.name = f"octavo.{name}"
        self._servers = {"bootstrap.servers": stack.kafka}
        self._admin = AdminClient(self._servers)
        self._partitions = list(self._admin.list_topics(self.name, timeout=60).topics[self.name].partitions)

    def _consumer(self, group):
        options = {"group.id": group, "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        return closing(Consumer(self._servers | options))

    def _spans(self, consumer):
        return {n: consumer.get_watermark_offsets(TopicPartition(self.name, n), timeout=60) for n in self._partitions}

    def records(self, key=None):
        with self._consumer(str(uuid.uuid4())) as consumer:
            spans, found = self._spans(consumer), []
            consumer.assign([TopicPartition(self.name, n, first) for n, (first, _) in spans.items()])
            total = sum(end - first for first, end in spans.values())
            eventually(
                lambda: found.extend(consumer.consume(100_000, 0.05)) or len(found) >= total, "the topic's records"
            )
        return [record for record in found if key is None or record.key() == key.encode()]

    def send(self, *records):
        """Each a key and a value."""
        producer = Producer(self._servers | {"partitioner": "murmur2_random"})
        for key, value in records:
            producer.produce(self.name, value, key)
        assert producer.flush(60) == 0

    def lose_everything(self):
        for done in self._admin.delete_records(
            [TopicPartition(self.name, n, OFFSET_END) for n in self._partitions]
        ).values():
            done.result()

    def _group(self, service):
        return f"octavo.{service}.{self.name.removeprefix('octavo.')}"

    def rewind(self, service):
        """While the service is down."""
        with self._consumer(self._group(service)) as consumer:
            offsets = [TopicPartition(self.name, n, first) for n, (first, _) in self._spans(consumer).items()]

            def commit():
                try:
                    return consumer.commit(offsets=offsets, asynchronous=False)
                except Exception as error:  # the group still counts a member that has left
                    raise AssertionError from error

            eventually(commit, "the offsets to move")

    def wait_until_consumed(self, service):
        with self._consumer(self._group(service)) as consumer:
            spans = {n: span for n, span in self._spans(consumer).items() if span[0] < span[1]}

            def consumed():
                offsets = consumer.committed([TopicPartition(self.name, n) for n in spans], timeout=60) if spans else []
                return all(it.offset >= spans[it.partition][1] for it in offsets)

            eventually(consumed, f"{service} to consume {self.name}")
