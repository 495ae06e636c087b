"""Kafka, PostgreSQL and the file store."""

from contextlib import suppress
from typing import Any

import psycopg
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

import octavo_blobs
from octavo.diagnosis.machine import setting
from octavo.errors import OctavoError
from octavo.local import postgres
from octavo_database.settings import DatabaseSettings
from octavo_messaging.kafka import connection
from octavo_messaging.settings import KafkaSettings
from octavo_programs.java import installed_java

TIMEOUT_SECONDS = 5
_LATER = "none here; `octavo up` downloads one"


def broker() -> str:
    if not setting("KAFKA"):
        return f"runs locally on Java: {installed_java() or _LATER}"
    settings = KafkaSettings.load()
    complaints: list[object] = []
    quiet: dict[str, Any] = {"error_cb": complaints.append, "log_level": 0}
    try:
        admin = AdminClient(connection(settings) | quiet)
        try:
            return f"{len(admin.list_topics(timeout=TIMEOUT_SECONDS).brokers)} broker(s) at {settings.kafka}"
        finally:
            admin.poll(0)
    except KafkaException as error:
        cause = complaints[0] if complaints else error
        raise OctavoError(f"{cause}\nCheck the brokers and the OCTAVO_KAFKA* settings.") from None


def database() -> str:
    if not setting("DATABASE_URL"):
        return f"runs locally: {postgres.installed_programs() or _LATER}"
    url = DatabaseSettings.load().database_url.get_secret_value()
    try:
        with psycopg.connect(url, connect_timeout=TIMEOUT_SECONDS) as database:
            migrated = database.execute("SELECT FROM pg_namespace WHERE nspname = 'messaging'").rowcount
            version = database.info.server_version // 10000
    except psycopg.OperationalError as error:
        raise OctavoError(f"{error}\nCheck the server and OCTAVO_DATABASE_URL.") from None
    except psycopg.ProgrammingError:  # its message quotes the password
        raise OctavoError("OCTAVO_DATABASE_URL cannot be read. Percent-encode the password.") from None
    if version < postgres.OLDEST:
        raise OctavoError(f"The server is PostgreSQL {version}. Use {postgres.OLDEST} or later.")
    return f"version {version}{'' if migrated else ', empty until `octavo migrate` or `octavo up`'}"


def storage() -> str:
    if not setting("S3_BUCKET"):
        return setting("BLOB_FOLDER") or "a folder in the home"
    with suppress(octavo_blobs.Missing), octavo_blobs.connect().fetch("doctor"):
        pass
    return f"the bucket {setting('S3_BUCKET')} can be read"
