"""Writes the classes in `messages/`, and the AsyncAPI document, from the Avro schemas."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from octavo_messaging import asyncapi, schemas
from octavo_messaging.envelope import TOPICS

_PRIMITIVES = {"null": "None", "boolean": "bool", "int": "int", "long": "int", "double": "float", "string": "str"}


def _annotation(kind: Any, classes: dict[str, str]) -> str:
    match kind:
        case str():
            return _PRIMITIVES[kind]
        case list():
            return " | ".join(_annotation(member, classes) for member in reversed(kind))
        case {"logicalType": "timestamp-micros"}:
            return "datetime"
        case {"type": "array"}:
            return f"list[{_annotation(kind['items'], classes)}]"
    return _add_class(kind, classes, skip=())


def _add_class(record: dict[str, Any], classes: dict[str, str], skip: tuple[str, ...]) -> str:
    name: str = record["name"]
    lines = ["@dataclass(frozen=True, slots=True)", f"class {name}:", f'    """{record["doc"]}"""', ""]
    for field in sorted(record["fields"], key=lambda field: "default" in field):
        if field["name"] not in skip:
            default = f" = {field['default']!r}" if "default" in field else ""
            lines.append(f"    {field['name']}: {_annotation(field['type'], classes)}{default}")
            lines += [f'    """{field["doc"]}"""'] if "doc" in field else []
    classes[name] = "\n".join(lines)
    return name


def _modules() -> dict[Path, str]:
    sources = {}
    for topic in TOPICS:
        classes: dict[str, str] = {}
        records = [schema.definition for schema in schemas.current().values() if schema.topic == topic]
        if not (names := [_add_class(record, classes, schemas.envelope(topic)) for record in records]):
            continue
        body = "\n\n".join(classes.values())
        imports = ["from dataclasses import dataclass"] + ["from datetime import datetime"] * ("datetime" in body)
        union = topic.title().replace(".", "").removesuffix("s")
        head = f'"""Generated from schemas/avro/{topic}. Do not edit."""'
        path = Path(__file__).parent / "messages" / f"{topic.replace('.', '_')}.py"
        source = "\n".join([head, "", *imports, "", body, "", f"{union} = {' | '.join(names)}"])
        ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(path)]
        sources[path] = subprocess.run(ruff, input=source, text=True, capture_output=True, check=True).stdout
    return sources


def files() -> dict[Path, str]:
    document = schemas.FOLDER.resolve().with_name("asyncapi.json")
    return _modules() | {document: json.dumps(asyncapi.document(), indent=2) + "\n"}


if __name__ == "__main__":
    for path, source in files().items():
        path.write_text(source)
