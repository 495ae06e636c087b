"""The commands against the API's own description, so that neither can change without the other."""

import re

import pytest

from octavo.commands.calls import Call
from octavo.main import octavo
from octavo_api.app import routed

WRITTEN_OUT = {
    "POST /v1/books",
    "GET /v1/books/{}/download",
    "GET /v1/books/{}/preflight",
    "GET /v1/books/{}/package",
    "PUT /v1/books/{}/metadata",
    "GET /v1/books/{}/reading",
    "POST /v1/books/{}/reading",
    "PUT /v1/books/{}/pages/{}",
    "GET /v1/books/{}/pages/{}/review",
    "GET /v1/books/{}/pages/{}/history",
    "POST /v1/books/{}/pages/{}/restore",
    "GET /v1/books/{}/search",
    "POST /v1/books/{}/replacements",
    "POST /v1/books/{}/replacements/{}/apply",
    "POST /v1/books/{}/replacements/{}/glossary",
    "DELETE /v1/books/{}/replacements/{}",
    "GET /v1/books/{}/report",
    "GET /v1/books/{}/review",
    "GET /v1/books/{}/chapters/{}",
    "PUT /v1/books/{}/pages/{}/approval",
    "GET /v1/books/{}/comments",
    "GET /v1/books/{}/pages/{}/comments",
    "PUT /v1/books/{}/typography",
    "PUT /v1/books/{}/xliff",
    "POST /v1/glossaries/{}/preview",
    "GET /v1/books/{}/notes",
    "PUT /v1/books/{}/notes",
    "GET /v1/books/{}/languages",
    "POST /v1/books/{}/languages",
    "GET /v1/series/{}/notes/{}",
    "PUT /v1/series/{}/notes/{}",
    "POST /v1/top-ups",
    "DELETE /v1/workspace",
    "DELETE /v1/keys/{}",
    "GET /v1/admin/analytics",
    "GET /v1/admin/margins",
    "GET /v1/admin/books/{}/cost",
    "POST /v1/admin/audit",
    "GET /v1/admin/audit/{}",
    "POST /v1/admin/reconcile",
    "GET /v1/admin/reconcile/{}",
}
NOT_FOR_A_TERMINAL = {"POST /v1/webhooks/stripe", "POST /v1/webhooks/coinpayments", "GET /v1/books/{}/map"}


def route(method, path):
    return f"{method.upper()} {re.sub(r'{.*?}', '{}', path.partition('?')[0])}"


def calls(command=octavo):
    if isinstance(command, Call):
        yield command
    for inner in getattr(command, "commands", {}).values():
        yield from calls(inner)


@pytest.fixture(scope="module")
def described():
    return routed().openapi()


@pytest.fixture(scope="module")
def operations(described):
    paths = {path: methods for path, methods in described["paths"].items() if path.startswith("/v1/")}
    return {route(method, path): it for path, methods in paths.items() for method, it in methods.items()}


def test_every_route_has_a_command(operations):
    assert {route(call.method, call.path) for call in calls()} | WRITTEN_OUT | NOT_FOR_A_TERMINAL == set(operations)


def test_each_command_sends_and_shows_only_fields_that_its_route_has(described, operations):
    def fields(schema):
        if "$ref" in schema:
            return fields(described["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        return schema.get("properties") or next(filter(None, map(fields, schema.get("anyOf", ()))), {})

    def body(part):
        return fields(part.get("content", {}).get("application/json", {}).get("schema", {}))

    unknown = []
    for call in calls():
        operation = operations[route(call.method, call.path)]
        taken = {it["name"] for it in operation.get("parameters", ())} | set(body(operation.get("requestBody", {})))
        shown = fields(body(operation["responses"]["200"])["items"]["items"]) if call.columns else {}
        unknown += [(call.path, name) for name in (call.fields - taken) | (set(call.columns) - set(shown))]
    assert unknown == []
