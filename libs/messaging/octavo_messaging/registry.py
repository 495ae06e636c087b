"""Confluent's schema registry. Only `octavo migrate` calls it; services find its IDs in PostgreSQL, and so outlive it."""

import json
import logging
from functools import cache
from typing import Any

from octavo_database import Database, Transaction
from octavo_messaging import codec, kafka, schemas
from octavo_messaging.envelope import DEAD_LETTERS
from octavo_messaging.settings import KafkaSettings
from octavo_runtime.settings import BadSetting

log = logging.getLogger(__name__)
_ids: dict[bytes, int] = {}


def register(settings: KafkaSettings) -> dict[int, schemas.Schema]:
    """A topic carries many kinds of record, so subjects follow `TopicRecordNameStrategy`."""
    import httpx  # most services have no other use for its memory

    user, password = settings.schema_registry_username, settings.schema_registry_password
    ids = {}
    with httpx.Client(
        base_url=settings.schema_registry_url or "",
        auth=(user, password.get_secret_value() if password else "") if user else None,
        headers={"Content-Type": "application/vnd.schemaregistry.v1+json"},
        timeout=settings.schema_registry_seconds,
    ) as http:
        for schema in schemas.on_record():
            subject = f"{kafka.topic_name(settings, schema.topic)}-{schema.definition['namespace']}.{schema.name}"
            try:
                answer = http.post(f"/subjects/{subject}/versions", json={"schema": json.dumps(schema.definition)})
                ids[int(answer.raise_for_status().json()["id"])] = schema
            except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
                status = isinstance(error, httpx.HTTPStatusError) and f"HTTP {error.response.status_code}"
                raise BadSetting(
                    f"OCTAVO_SCHEMA_REGISTRY_URL: the registry did not take {subject} ({status or type(error).__name__}). "
                    "Check its address, OCTAVO_SCHEMA_REGISTRY_USERNAME and _PASSWORD, and the subject's compatibility."
                ) from None
    return ids


def record(tx: Transaction, ids: dict[int, schemas.Schema]) -> None:
    for number, schema in ids.items():
        on_record = tx.value(
            """INSERT INTO messaging.registry_ids VALUES (%(id)s, %(fingerprint)s)
               ON CONFLICT (id) DO UPDATE SET given_at = now() RETURNING fingerprint""",
            id=number,
            fingerprint=schema.fingerprint,
        )
        # Some commands differ only in their name, so a pause still on its way could be read as a cancellation.
        if on_record != schema.fingerprint:
            raise BadSetting(
                f"OCTAVO_SCHEMA_REGISTRY_URL: the registry calls {schema.name} {number}, an ID that earlier messages use "
                "for another schema. Restore the old registry's subjects, or follow 'Changing registry' in docs/events.md."
            )


def frame(tx: Transaction, settings: KafkaSettings, topic: str, value: bytes) -> bytes:
    """A value from the outbox, as it goes to Kafka."""
    if not settings.schema_registry_url or topic == DEAD_LETTERS or not value.startswith(codec.MARKER):
        return value
    fingerprint = value[2:10]
    if fingerprint not in _ids:
        query = "SELECT id FROM messaging.registry_ids WHERE fingerprint = %(f)s ORDER BY given_at DESC LIMIT 1"
        if (number := tx.value(query, f=fingerprint)) is None:
            _report_unregistered(fingerprint)
            return value
        _ids[fingerprint] = number
    return codec.CONFLUENT_MARKER + _ids[fingerprint].to_bytes(4) + value[10:]


@cache
def _report_unregistered(fingerprint: bytes) -> None:
    text = "A schema is not registered, so its messages keep the single-object encoding. Run `octavo migrate`."
    log.error(text, extra={"fingerprint": fingerprint.hex()})


def find(database: Database, reference: bytes) -> Any:
    """A `codec.SchemaFinder`, once given its database."""
    with database.transaction() as tx:
        return tx.value(
            """SELECT definition FROM messaging.schemas WHERE fingerprint = %(reference)s
               OR fingerprint = (SELECT fingerprint FROM messaging.registry_ids WHERE int4send(id) = %(reference)s)""",
            reference=reference,
        )
