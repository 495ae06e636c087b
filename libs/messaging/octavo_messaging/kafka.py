"""Kafka clients, set up as this system needs them."""

import logging
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from octavo_messaging.envelope import DEAD_LETTERS, TOPICS
from octavo_messaging.settings import KafkaSettings

log = logging.getLogger("kafka")
DELIVERY_SECONDS = 4
"""Below the idle limit of a transaction, since the relay holds one while it waits."""


def topic_name(settings: KafkaSettings, topic: str) -> str:
    return f"{settings.topic_prefix}.{topic}"


def connection(settings: KafkaSettings) -> dict[str, Any]:
    password = settings.kafka_sasl_password
    optional = {
        "sasl.mechanism": settings.kafka_sasl_mechanism if "SASL" in settings.kafka_security_protocol else None,
        "sasl.username": settings.kafka_sasl_username,
        "sasl.password": password and password.get_secret_value(),
        "ssl.ca.location": settings.kafka_ca_file,
        "ssl.certificate.location": settings.kafka_certificate_file,
        "ssl.key.location": settings.kafka_key_file,
    }
    return {
        "bootstrap.servers": settings.kafka,
        "security.protocol": settings.kafka_security_protocol,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "enable.metrics.push": False,
        "logger": log,
        **{name: str(value) for name, value in optional.items() if value},
    }


def producer(settings: KafkaSettings) -> Producer:
    return Producer(
        {
            **connection(settings),
            "partitioner": "murmur2_random",  # as Java clients hash, so that other producers agree on a key's partition
            "enable.idempotence": True,
            "acks": "all",
            "linger.ms": 2,
            "message.timeout.ms": DELIVERY_SECONDS * 1000,
        }
    )


def heartbeat_seconds(settings: KafkaSettings) -> float:
    """A third of the usual session. A short one needs more to spare, as a busy machine delays heartbeats."""
    return max(settings.kafka_session_seconds / 6, min(3, settings.kafka_session_seconds / 2 - 1))


def consumer(settings: KafkaSettings, group: str, **options: object) -> Consumer:
    return Consumer(
        {
            **connection(settings),
            "group.id": f"{settings.topic_prefix}.{group}",
            "auto.offset.reset": "earliest",
            "enable.auto.offset.store": False,
            "auto.commit.interval.ms": 2000,
            "session.timeout.ms": round(settings.kafka_session_seconds * 1000),
            "heartbeat.interval.ms": round(heartbeat_seconds(settings) * 1000),
            "queued.max.messages.kbytes": 8192,
            "fetch.queue.backoff.ms": 20,
            "fetch.wait.max.ms": 2000,  # a message ends the wait at once
            **options,
        }
    )


def create_topics(settings: KafkaSettings, timeout: float) -> None:
    admin = AdminClient(connection(settings))
    existing = admin.list_topics(timeout=timeout).topics
    names = [topic_name(settings, topic) for topic in (*TOPICS, DEAD_LETTERS)]
    wanted = [
        NewTopic(name, settings.topic_partitions, settings.topic_replicas) for name in names if name not in existing
    ]
    for created in admin.create_topics(wanted, request_timeout=timeout).values() if wanted else ():
        try:
            created.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
