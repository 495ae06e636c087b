import json
import re
from itertools import permutations

import avro.schema
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType

from octavo_messaging import generate, schemas
from octavo_messaging.envelope import DEAD_LETTERS, TOPICS

ON_RECORD = schemas.on_record()
ASYNCAPI = schemas.FOLDER.resolve().with_name("asyncapi.json")


def conflicts(versions):
    """(reader, writer) for each pair of versions, by place, of which the one cannot read the other."""
    parsed = [avro.schema.parse(json.dumps(definition)) for definition in versions]
    return [
        (reader, writer)
        for reader, writer in permutations(range(len(parsed)), 2)
        if ReaderWriterCompatibilityChecker().get_compatibility(parsed[reader], parsed[writer]).compatibility
        is not SchemaCompatibilityType.compatible
    ]


def test_each_file_parses_alone_and_is_named_for_its_place():
    assert len(ON_RECORD) == len(list(schemas.FOLDER.glob("**/*.avsc"))) > 0
    for schema in ON_RECORD:
        assert schema.topic in TOPICS
        assert avro.schema.parse(json.dumps(schema.definition)).fullname == f"octavo.{schema.topic}.{schema.name}"


def test_every_record_has_its_envelope():
    for schema in ON_RECORD:
        assert set(schemas.envelope(schema.topic)) <= {field["name"] for field in schema.definition["fields"]}, schema


def test_a_name_belongs_to_one_topic_and_a_fingerprint_to_one_file():
    assert len({(schema.topic, schema.name) for schema in ON_RECORD}) == len(schemas.current())
    assert len({schema.fingerprint for schema in ON_RECORD}) == len(ON_RECORD)


def test_fingerprints_are_those_of_the_reference_implementation():
    for schema in ON_RECORD:
        # The canonical form of a timestamp is "long", and Python's `avro` leaves it wrapped in an object.
        plain = json.dumps(schema.definition).replace('{"type": "long", "logicalType": "timestamp-micros"}', '"long"')
        assert avro.schema.parse(plain).fingerprint() == schema.fingerprint


def test_every_version_on_record_reads_every_other():
    for name in schemas.current():
        versions = [schema for schema in ON_RECORD if schema.name == name]
        assert [schema.version for schema in versions] == list(range(1, len(versions) + 1)), name
        assert conflicts([schema.definition for schema in versions]) == [], name


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda fields: [*fields, {"name": "words", "type": "int", "default": 0}], []),
        (lambda fields: [*fields, {"name": "words", "type": "int"}], [(1, 0)]),
        (lambda fields: fields[:-1], [(0, 1)]),
        (lambda fields: [field | {"type": "long"} if field["name"] == "page" else field for field in fields], [(0, 1)]),
    ],
    ids=["a new field with a default", "a new field without", "a field removed", "a type widened"],
)
def test_the_check_looks_both_ways(change, expected):
    old = schemas.current()["PageTranslated"].definition
    assert conflicts([old, old | {"fields": change(old["fields"])}]) == expected


def test_generated_files_follow_the_schemas():
    stale = [path.name for path, source in generate.files().items() if path.read_text() != source]
    assert stale == [], "Run: python -m octavo_messaging.generate"


def test_the_asyncapi_document_has_every_topic_and_refers_to_every_current_schema():
    text = ASYNCAPI.read_text()
    document = json.loads(text)
    assert {it["address"] for it in document["channels"].values()} == {f"octavo.{it}" for it in (*TOPICS, DEAD_LETTERS)}
    payloads = {
        message["name"]: json.loads((ASYNCAPI.parent / message["payload"]["schema"]["$ref"]).read_text())
        for topic in TOPICS
        for message in document["channels"][topic]["messages"].values()
    }
    current = {f"octavo.{it.topic}.{it.name}": it.definition for it in schemas.current().values()}
    assert payloads == current, "Run: python -m octavo_messaging.generate"
    for reference in re.findall(r'"\$ref": "#/([^"]+)"', text):
        target = document
        for step in reference.split("/"):
            target = target[step]
        assert target
