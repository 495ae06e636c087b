"""Messages to bytes and back; and bodies to JSON and back, for the event log.

Bytes are written in Avro's single-object encoding, and read in that or in Confluent's framing.
"""

import importlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import UUID

import fastavro
from pydantic import TypeAdapter

from octavo_messaging import schemas
from octavo_messaging.envelope import Message

MARKER = b"\xc3\x01"
CONFLUENT_MARKER = b"\x00"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SchemaFinder = Callable[[bytes], dict[str, Any] | None]
"""Finds a schema by the 8 bytes of its fingerprint, if a later release wrote it, or by the 4 of its ID in a registry."""


class Undecodable(Exception):
    """Its message is fixed text, never the bytes."""


@dataclass(frozen=True)
class _Kind:
    topic: str
    fingerprint: bytes
    schema: Any
    adapter: TypeAdapter[Any]


@cache
def _kind(name: str) -> _Kind:
    schema = schemas.current()[name]
    module = importlib.import_module(f"octavo_messaging.messages.{schema.topic.replace('.', '_')}")
    parsed = fastavro.parse_schema(schema.definition)
    return _Kind(schema.topic, schema.fingerprint, parsed, TypeAdapter(getattr(module, name)))


@cache
def _writers() -> dict[bytes, tuple[bytes, Any]]:
    return {it.fingerprint: (it.fingerprint, fastavro.parse_schema(it.definition)) for it in schemas.on_record()}


def topic_of(body: object) -> str:
    return _kind(type(body).__name__).topic


def encode(message: Message[object]) -> bytes:
    kind = _kind(type(message.body).__name__)
    record = kind.adapter.dump_python(message.body)
    record.update(id=message.id, time=message.time, workspace_id=message.workspace_id, sequence=message.sequence)
    if kind.topic.startswith("book."):
        record["book_id"] = message.key
    buffer = io.BytesIO()
    buffer.write(MARKER + kind.fingerprint)
    fastavro.schemaless_writer(buffer, kind.schema, record)
    return buffer.getvalue()


def split(value: bytes) -> tuple[bytes, bytes]:
    """What names the writer's schema, and the record."""
    if value.startswith(MARKER) and len(value) > 10:
        return value[2:10], value[10:]
    if value.startswith(CONFLUENT_MARKER) and len(value) > 5:
        return value[1:5], value[5:]
    raise Undecodable("It is neither in Avro's single-object encoding nor in Confluent's framing.")


def decode(topic: str, value: bytes, trace: str | None = None, find: SchemaFinder | None = None) -> Message[Any]:
    """A kind of message that this release has never heard of has the body None."""
    reference, content = split(value)
    if reference not in _writers():
        if not (definition := find and find(reference)):
            known_as = f"fingerprint {reference.hex()}" if len(reference) == 8 else f"ID {int.from_bytes(reference)}"
            raise Undecodable(f"No schema has the {known_as}.")
        _writers()[reference] = schemas.fingerprint_of(definition), fastavro.parse_schema(definition)
    fingerprint, writer = _writers()[reference]
    namespace, _, name = writer["name"].rpartition(".")
    if namespace != f"octavo.{topic}":
        raise Undecodable(f"{name} does not belong on this topic.")
    kind = _kind(name) if name in schemas.current() else None
    try:
        reader = kind.schema if kind and kind.fingerprint != fingerprint else None
        record: Any = fastavro.schemaless_reader(io.BytesIO(content), writer, reader)
        key = record["book_id" if topic.startswith("book.") else "workspace_id"]
        key, workspace_id, message_id = map(_uuid, (key, record["workspace_id"], record["id"]))
        body = kind and kind.adapter.validate_python(record)
    except Exception:
        raise Undecodable(f"Its bytes are not a {name}.") from None
    return Message(body, key, workspace_id, record["time"], message_id, record.get("sequence", 0), trace)


def _uuid(text: str) -> str:
    """Parsing three IDs would cost nearly as much as reading the record, so only an unusual spelling is parsed."""
    return text if _UUID.fullmatch(text) else str(UUID(text))


def to_json(body: object) -> str:
    return _kind(type(body).__name__).adapter.dump_json(body).decode()


def from_json(name: str, data: dict[str, Any]) -> Any:
    return _kind(name).adapter.validate_python(data) if name in schemas.current() else None
