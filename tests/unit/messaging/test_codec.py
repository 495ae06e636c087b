import dataclasses
import importlib
import io
import json
from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import get_args, get_origin

import avro.io
import avro.schema
import fastavro
import pytest
from hypothesis import given
from hypothesis import strategies as st

from octavo_messaging import codec, schemas
from octavo_messaging.envelope import Message, new_id
from octavo_messaging.messages.book_events import PageTranslated

TIME = datetime(2026, 3, 1, 12, 30, 15, 123456, UTC)
PAGE = Message(PageTranslated(new_id(), 7, 18_000, 1800, 950), new_id(), new_id(), TIME, sequence=9)


def example(kind, *, full):
    """With every optional value set, or with none."""
    if dataclasses.is_dataclass(kind):
        return kind(*(example(field.type, full=full) for field in dataclasses.fields(kind)))
    if get_origin(kind) is list:
        return [example(get_args(kind)[0], full=it) for it in (True, False)] if full else []
    if isinstance(kind, UnionType):
        return example(get_args(kind)[0], full=True) if full or NoneType not in get_args(kind) else None
    return {str: "żółć 本", int: 2**31 - 1 if full else 0, bool: full, float: 0.25, datetime: TIME}[kind]


def written_by_a_later_release(name, extra_field, value):
    definition = schemas.current()["PageTranslated"].definition
    definition = definition | {"name": name, "fields": [extra_field, *definition["fields"]]}
    record = dataclasses.asdict(PAGE.body) | {extra_field["name"]: value}
    record |= {"id": PAGE.id, "time": TIME, "workspace_id": PAGE.workspace_id, "book_id": PAGE.key, "sequence": 9}
    buffer, fingerprint = io.BytesIO(), schemas.fingerprint_of(definition)
    fastavro.schemaless_writer(buffer, definition, record)
    return codec.MARKER + fingerprint + buffer.getvalue(), {fingerprint: definition}.get


@pytest.mark.parametrize("name", schemas.current())
def test_a_message_comes_back_as_it_went_and_the_reference_implementation_reads_it(name):
    schema, workspace = schemas.current()[name], new_id()
    kind = getattr(importlib.import_module(f"octavo_messaging.messages.{schema.topic.replace('.', '_')}"), name)
    key = new_id() if schema.topic.startswith("book.") else workspace
    for full in (True, False):
        body = example(kind, full=full)
        message = Message(body, key, workspace, TIME, sequence=3 * schema.topic.endswith(".events"))
        value = codec.encode(message)

        assert codec.decode(schema.topic, value) == message
        assert codec.from_json(name, json.loads(codec.to_json(body))) == body
        assert value[:10] == b"\xc3\x01" + schema.fingerprint
        reader = avro.io.DatumReader(avro.schema.parse(json.dumps(schema.definition)))
        record = reader.read(avro.io.BinaryDecoder(io.BytesIO(value[10:])))
        assert (record["id"], record["time"]) == (message.id, TIME)


def test_confluents_framing_is_read_by_the_id_of_its_schema():
    find = {(70_001).to_bytes(4): schemas.current()["PageTranslated"].definition}.get
    assert codec.decode("book.events", b"\0" + (70_001).to_bytes(4) + codec.encode(PAGE)[10:], find=find) == PAGE


def test_a_later_releases_new_field_is_passed_over():
    value, find = written_by_a_later_release("PageTranslated", {"name": "words", "type": "int", "default": 0}, 310)
    assert codec.decode("book.events", value, find=find) == PAGE


def test_a_later_releases_new_event_keeps_its_place_in_the_log():
    value, find = written_by_a_later_release("PageProofread", {"name": "reader", "type": "string"}, "model")
    assert codec.decode("book.events", value, find=find) == dataclasses.replace(PAGE, body=None)
    assert codec.from_json("PageProofread", {"reader": "model"}) is None


@pytest.mark.parametrize(
    ("topic", "value", "cause"),
    [
        ("book.events", b"", "neither in Avro's single-object encoding nor"),
        ("book.events", b'{"text": "Call me Ishmael"}', "neither in Avro's single-object encoding nor"),
        ("book.events", b"\xc3\x01" + bytes(8) + b"Ishmael", "No schema has the fingerprint 0000000000000000"),
        ("book.events", b"\0\0\0\1\0Ishmael", "No schema has the ID 256"),
        ("book.events", codec.encode(PAGE)[:-3], "not a PageTranslated"),
        ("book.events", codec.encode(dataclasses.replace(PAGE, key="Ishmael")), "not a PageTranslated"),
        ("book.commands", codec.encode(PAGE), "does not belong on this topic"),
    ],
    ids=["empty", "json", "unknown fingerprint", "unknown id", "cut short", "bad key", "wrong topic"],
)
def test_what_cannot_be_read_is_refused_without_being_quoted(topic, value, cause):
    with pytest.raises(codec.Undecodable, match=cause) as refusal:
        codec.decode(topic, value, find=lambda _: None)
    assert "Ishmael" not in str(refusal.value)


@given(st.binary(max_size=60))
def test_noise_behind_a_known_fingerprint_is_refused(noise):
    with pytest.raises(codec.Undecodable):
        codec.decode("book.events", codec.encode(PAGE)[:10] + noise)
