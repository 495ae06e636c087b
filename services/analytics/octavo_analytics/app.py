"""A Faust app that only consumes, connected as the other services are."""

import asyncio
import logging
import ssl
from typing import Any

import faust
from faust.app import BootStrategy

from octavo_messaging.kafka import heartbeat_seconds
from octavo_messaging.settings import KafkaSettings


class _ConsumeOnly(BootStrategy):
    enable_kafka_producer = False


class _App(faust.App):
    BootStrategy = _ConsumeOnly
    logger = logging.getLogger("faust")

    async def on_first_start(self) -> None:
        """Faust would make folders for tables here. There are none, and a container's disk is read-only."""


def _credentials(kafka: KafkaSettings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    context: Any = None  # Faust takes None, though its types do not say so
    if "SSL" in kafka.kafka_security_protocol:
        context = ssl.create_default_context(cafile=kafka.kafka_ca_file)
        if kafka.kafka_certificate_file:
            context.load_cert_chain(kafka.kafka_certificate_file, kafka.kafka_key_file)
    if "SASL" not in kafka.kafka_security_protocol:
        return faust.SSLCredentials(context) if context else None
    return faust.SASLCredentials(
        username=kafka.kafka_sasl_username,
        password=kafka.kafka_sasl_password.get_secret_value() if kafka.kafka_sasl_password else None,
        mechanism=kafka.kafka_sasl_mechanism,
        ssl_context=context,
    )


def create_app(kafka: KafkaSettings, loop: asyncio.AbstractEventLoop) -> faust.App:
    return _App(
        f"{kafka.topic_prefix}.analytics",
        loop=loop,
        broker=[f"kafka://{server.strip()}" for server in kafka.kafka.split(",")],
        broker_credentials=_credentials(kafka),
        broker_session_timeout=kafka.kafka_session_seconds,
        broker_heartbeat_interval=heartbeat_seconds(kafka),
        broker_commit_interval=10,  # a repeat is dropped by its number
        broker_max_poll_records=kafka.batch_messages,
        consumer_metadata_max_age_ms=30_000,
        key_serializer="raw",
        value_serializer="raw",
        stream_recovery_delay=0,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
