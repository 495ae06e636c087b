import json
from pathlib import Path

import jsonschema
import pytest
import schemathesis

from octavo_api import openapi
from octavo_api.app import routed

DOCUMENT = json.loads((Path(__file__).parents[3] / "schemas" / "openapi.json").read_text())
OPERATIONS = [it for _, _, it in openapi.operations(DOCUMENT)]


def test_the_committed_document_is_the_codes():
    if routed().openapi() != DOCUMENT:
        pytest.fail("schemas/openapi.json is out of date. Run `python -m octavo_api.openapi`.")


def test_it_is_valid_openapi():
    schemathesis.openapi.from_dict(DOCUMENT).validate()


def test_every_operation_is_described_under_a_name_of_its_own():
    assert [it["operationId"] for it in OPERATIONS if not it.get("description")] == []
    assert len({it["operationId"] for it in OPERATIONS}) == len(OPERATIONS)
    assert {tag for it in OPERATIONS for tag in it["tags"]} == {
        tag["name"] for tag in DOCUMENT["tags"] if tag["description"]
    }


def test_every_json_body_has_an_example_that_fits_its_schema():
    parts = [part for it in OPERATIONS for part in (it.get("requestBody", {}), *it["responses"].values())]
    parts += DOCUMENT["components"]["responses"].values()
    bodies = [media for part in parts for kind, media in part.get("content", {}).items() if kind.endswith("json")]
    assert len(bodies) > len(OPERATIONS)

    for media in bodies:
        schema = media["schema"] | {"components": DOCUMENT["components"]}
        jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker()).validate(media["example"])
        assert '"…"' not in json.dumps(media["example"], ensure_ascii=False), "add its field to openapi/examples.py"
