"""The AsyncAPI document of the topics. Its payloads refer to the Avro files, so the two cannot disagree."""

from importlib.metadata import version
from typing import Any

from octavo_messaging import schemas
from octavo_messaging.envelope import DEAD_LETTERS, TOPICS, owner
from octavo_messaging.settings import KafkaSettings

_ABOUT = """What happens to books and wallets, for any consumer that the operator allows. Topics span workspaces.

A value is one Avro record: in single-object encoding (`C3 01`, then the schema's CRC-64-AVRO fingerprint), or in
Confluent's framing (`00`, then the schema's ID) where a registry is configured. No message quotes a book."""
_EVENTS = "Written by {owner}. An event may come twice or late: `sequence` counts from 1 for each key, without gaps."
_COMMANDS = "Internal: taken by {owner}. Use the HTTP API, which checks who is asking."
_HEADERS = {
    "ce_specversion": "The version of CloudEvents: 1.0.",
    "ce_id": "The record's `id`.",
    "ce_source": "`/octavo/` and the topic without its prefix.",
    "ce_type": "The record's full name.",
    "ce_subject": "The key.",
    "ce_time": "The record's `time`, in RFC 3339.",
    "content-type": "application/avro",
    "traceparent": "The W3C trace context of what caused it.",
}
_DEAD_LETTER_HEADERS = {
    "octavo_service": "The service that could not handle it.",
    "octavo_topic": "The topic that it came from.",
    "octavo_cause": "The kind of error, and where it was raised.",
}


def _headers(described: dict[str, str]) -> dict[str, Any]:
    properties = {name: {"type": "string", "description": text} for name, text in described.items()}
    return {"type": "object", "required": list(described), "properties": properties}


def _message(schema: schemas.Schema) -> dict[str, Any]:
    return {
        "name": f"{schema.definition['namespace']}.{schema.name}",
        "summary": schema.definition["doc"],
        "traits": [{"$ref": f"#/components/messageTraits/{'book' if schema.topic.startswith('book.') else 'wallet'}"}],
        "payload": {
            "schemaFormat": "application/vnd.apache.avro;version=1.9.0",
            "schema": {"$ref": f"./avro/{schema.topic}/{schema.name}.v{schema.version}.avsc"},
        },
    }


def _trait(key: str) -> dict[str, Any]:
    binding = {"key": {"type": "string", "format": "uuid", "description": f"The {key}'s ID."}}
    return {"headers": {"$ref": "#/components/schemas/headers"}, "bindings": {"kafka": binding}}


def document() -> dict[str, Any]:
    prefix = KafkaSettings.model_fields["topic_prefix"].default
    channels: dict[str, Any] = {
        topic: {
            "address": f"{prefix}.{topic}",
            "description": (_EVENTS if topic.endswith(".events") else _COMMANDS).format(owner=owner(topic)),
            "messages": {name: _message(schema) for name, schema in schemas.current().items() if schema.topic == topic},
        }
        for topic in TOPICS
    }
    channels[DEAD_LETTERS] = {
        "address": f"{prefix}.{DEAD_LETTERS}",
        "description": "Copies of messages that can never be handled, with their key, value and headers as they came.",
        "messages": {
            "DeadLetter": {"contentType": "application/octet-stream", "headers": _headers(_DEAD_LETTER_HEADERS)}
        },
    }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Octavo", "version": version("octavo"), "description": _ABOUT},
        "defaultContentType": "application/avro",
        "channels": channels,
        "operations": {
            topic: {
                "action": "receive" if topic.endswith(".commands") else "send",
                "channel": {"$ref": f"#/channels/{topic}"},
            }
            for topic in channels
        },
        "components": {
            "schemas": {"headers": _headers(_HEADERS)},
            "messageTraits": {"book": _trait("book"), "wallet": _trait("workspace")},
        },
    }
