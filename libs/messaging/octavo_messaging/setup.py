"""Brings the database and the topics up to date."""

import json
from collections.abc import Sequence

from octavo_database import Transaction
from octavo_database.grants import grant
from octavo_database.leases import announce_due_rows
from octavo_database.migrate import migrating, upgrade
from octavo_messaging import kafka, registry, schemas
from octavo_messaging.settings import KafkaSettings


def migrate(services: Sequence[str], then: Sequence[str] = ()) -> None:
    """`then` is SQL for the same transaction."""
    settings = KafkaSettings.load()
    with migrating() as connection:
        upgrade(connection, "messaging", __package__, "migrations/shared")
        for service in services:
            upgrade(connection, service, __package__, "migrations/service")
            upgrade(connection, service, f"octavo_{service}")
        for statement in then:
            connection.exec_driver_sql(statement)
        announce_due_rows(Transaction(connection), services, shared="messaging")
        grant(connection, services, shared="messaging")
        # So that replicas of the last release can read what this one writes.
        connection.exec_driver_sql(
            "INSERT INTO messaging.schemas VALUES (%s, %s) ON CONFLICT DO NOTHING",
            [(schema.fingerprint, json.dumps(schema.definition)) for schema in schemas.on_record()],
        )
    kafka.create_topics(settings, timeout=30)
    if settings.schema_registry_url:
        ids = registry.register(settings)
        with migrating() as connection:
            registry.record(Transaction(connection), ids)
