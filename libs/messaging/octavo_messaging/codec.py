"""Messages to bytes and back, in Avro's single-object encoding; and bodies to JSON and back, for the event log."""

import importlib
import io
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
SchemaFinder = Callable[[bytes], dict[str, Any] | None]
"""Finds by its fingerprint a schema that this release does not know, written by a later one."""


class Undecodable(Exception):
    """Its message is fixed text, never the bytes."""


@dataclass(frozen=True)
class _Kind:
    topic: str
    prefix: bytes
    schema: Any
    adapter: TypeAdapter[Any]


@cache
def _kind(name: str) -> _Kind:
    schema = schemas.current()[name]
    module = importlib.import_module(f"octavo_messaging.messages.{schema.topic.replace('.', '_')}")
    parsed = fastavro.parse_schema(schema.definition)
    return _Kind(schema.topic, MARKER + schema.fingerprint, parsed, TypeAdapter(getattr(module, name)))


@cache
def _writers() -> dict[bytes, Any]:
    return {MARKER + schema.fingerprint: fastavro.parse_schema(schema.definition) for schema in schemas.on_record()}


def topic_of(body: object) -> str:
    return _kind(type(body).__name__).topic


def encode(message: Message[object]) -> bytes:
    kind = _kind(type(message.body).__name__)
    record = kind.adapter.dump_python(message.body)
    record.update(id=message.id, time=message.time, workspace_id=message.workspace_id, sequence=message.sequence)
    if kind.topic.startswith("book."):
        record["book_id"] = message.key
    buffer = io.BytesIO()
    buffer.write(kind.prefix)
    fastavro.schemaless_writer(buffer, kind.schema, record)
    return buffer.getvalue()


def decode(topic: str, value: bytes, trace: str | None = None, find: SchemaFinder | None = None) -> Message[Any]:
    """A kind of message that this release has never heard of has the body None."""
    prefix = value[:10]
    if not prefix.startswith(MARKER):
        raise Undecodable("It is not in Avro's single-object encoding.")
    if prefix not in _writers():
        if not (definition := find and find(prefix[2:])):
            raise Undecodable(f"No schema has the fingerprint {prefix[2:].hex()}.")
        _writers()[prefix] = fastavro.parse_schema(definition)
    writer = _writers()[prefix]
    namespace, _, name = writer["name"].rpartition(".")
    if namespace != f"octavo.{topic}":
        raise Undecodable(f"{name} does not belong on this topic.")
    kind = _kind(name) if name in schemas.current() else None
    try:
        reader = kind.schema if kind and kind.prefix != prefix else None
        record: Any = fastavro.schemaless_reader(io.BytesIO(value[10:]), writer, reader)
        key = record["book_id" if topic.startswith("book.") else "workspace_id"]
        key, workspace_id, message_id = (str(UUID(text)) for text in (key, record["workspace_id"], record["id"]))
        body = kind and kind.adapter.validate_python(record)
    except Exception:
        raise Undecodable(f"Its bytes are not a {name}.") from None
    return Message(body, key, workspace_id, record["time"], message_id, record.get("sequence", 0), trace)


def to_json(body: object) -> str:
    return _kind(type(body).__name__).adapter.dump_json(body).decode()


def from_json(name: str, data: dict[str, Any]) -> Any:
    return _kind(name).adapter.validate_python(data) if name in schemas.current() else None
