"""The Avro schemas on record: `avro/TOPIC/NAME.vN.avsc`, the highest N being the one that is written."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fastavro.schema import fingerprint, to_parsing_canonical_form

FOLDER = Path(__file__).parent / "avro"


def envelope(topic: str) -> tuple[str, ...]:
    """The fields that belong to the `Message`, and not to its body."""
    key = ("book_id",) if topic.startswith("book.") else ()
    return ("id", "time", "workspace_id", *key, *(("sequence",) if topic.endswith(".events") else ()))


@dataclass(frozen=True)
class Schema:
    topic: str
    name: str
    version: int
    definition: dict[str, Any]

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint_of(self.definition)


def fingerprint_of(definition: dict[str, Any]) -> bytes:
    return bytes.fromhex(fingerprint(to_parsing_canonical_form(definition), "CRC-64-AVRO"))


@cache
def on_record() -> list[Schema]:
    found = []
    for path in FOLDER.glob("*/*.avsc"):
        name, version = path.stem.split(".v")
        found.append(Schema(path.parent.name, name, int(version), json.loads(path.read_text())))
    return sorted(found, key=lambda schema: (schema.topic, schema.name, schema.version))


@cache
def current() -> dict[str, Schema]:
    return {schema.name: schema for schema in on_record()}
