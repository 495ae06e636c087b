"""The Avro schemas on record: `avro/TOPIC/NAME.vN.avsc`, the highest N being the one that is written."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fastavro.schema import fingerprint, to_parsing_canonical_form

FOLDER = Path(__file__).parent / "avro"
ENVELOPE = ("id", "time", "workspace_id", "book_id", "sequence")


@dataclass(frozen=True)
class Schema:
    topic: str
    name: str
    version: int
    definition: dict[str, Any]

    @property
    def fingerprint(self) -> bytes:
        return bytes.fromhex(fingerprint(to_parsing_canonical_form(self.definition), "CRC-64-AVRO"))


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
