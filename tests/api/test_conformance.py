"""Schemathesis, seeded, on every operation of the committed document: no 500, and no answer that it does not describe.

Most cases are given the IDs of things that exist, so that they get past the 404. `OCTAVO_FUZZ_EXAMPLES` makes it dig deeper.
"""

import json
import os
import re
from contextlib import closing
from pathlib import Path

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from octavo_api import openapi
from tests.standins.subscriber import Subscriber
from tests.support import books, invariants
from tests.support.payments import TopUp, once
from tests.support.waiting import eventually

DOCUMENT = json.loads((Path(__file__).parents[2] / "schemas" / "openapi.json").read_text())
OPERATIONS = {it["operationId"]: (method, path) for method, path, it in openapi.operations(DOCUMENT)}
EXAMPLES = int(os.environ.get("OCTAVO_FUZZ_EXAMPLES", "4"))
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


class World:
    """A workspace with one of everything."""

    def __init__(self, stack, stripe, subscriber):
        self.stack, self.subscriber, self.customer = stack, subscriber, stack.customer()
        self.book = self._book()
        self.book.translate()
        top_up = TopUp(self.customer, save_card=True)
        stripe.pay(top_up.reference)
        top_up.wait_for("confirmed")
        endpoint = self._endpoint("lasting")
        self._ids = {
            "book_id": self.book.id,
            "number": 1,
            "segment": 0,
            "target_language": "de",
            "workspace_id": self.customer.id,
            "top_up_id": top_up.id,
            "refund_id": top_up.refund(amount="1.00").json()["id"],
            "card_id": eventually(lambda: self.customer.items("/v1/wallet/cards"), "the saved card")[0]["id"],
            "endpoint_id": endpoint,
            "delivery_id": once(self.customer.http, f"/v1/webhook-endpoints/{endpoint}/test").json()["id"],
        }

    def ids(self, name):
        """An operation that ends something gets one of its own."""
        if name in ("delete_book", "cancel_book"):
            return {"book_id": self._book(name).id}
        if name in ("rotate_key", "revoke_key"):
            return {"key_id": self.customer.http.post("/v1/keys", json={"name": name}).json()["id"]}
        if name == "delete_webhook_endpoint":
            return {"endpoint_id": self._endpoint(name)}
        return self._ids

    def _book(self, title="The Lamp"):
        return self.customer.upload(books.epub(title=title), "lamp.epub")

    def _endpoint(self, name):
        return self.customer.http.post("/v1/webhook-endpoints", json={"url": f"{self.subscriber.url}/{name}"}).json()[
            "id"
        ]

    def come_to_rest(self, providers):
        for endpoint in self.customer.items("/v1/webhook-endpoints"):
            self.customer.http.delete(f"/v1/webhook-endpoints/{endpoint['id']}").raise_for_status()
        for book in self.customer.items("/v1/books"):
            self.customer.http.delete(f"/v1/books/{book['id']}").raise_for_status()

        def paid():
            query = "SELECT * FROM billing.top_ups_view WHERE workspace_id = %s AND state = 'pending'"
            pending = self.stack.sql(query, self.customer.id)
            for it in pending:
                if it.checkout_url and it.id not in settled:
                    settled.add(it.id)
                    providers[it.provider].pay(it.reference)
            if pending:  # by now they are polled seldom
                self.stack.admin.post("/v1/admin/reconcile").raise_for_status()
            return not pending

        settled = set()
        eventually(paid, "its top-ups to end")
        invariants.hold(self.stack)


@pytest.fixture(scope="module")
def world(shared_stack, shared_stripe, shared_coinpayments):
    with closing(Subscriber()) as subscriber:
        world = World(shared_stack, shared_stripe, subscriber)
        yield world
        world.come_to_rest({"stripe": shared_stripe, "coinpayments": shared_coinpayments})


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_answer_is_as_the_document_says(world, schema, name):
    method, path = OPERATIONS[name]
    operation, ids = schema[path][method], world.ids(name)
    key = world.stack.info["admin_key"] if path.startswith("/v1/admin") else world.customer.key

    def check(case, exists):
        if exists:
            case.path_parameters = {name: ids.get(name, value) for name, value in case.path_parameters.items()}
        if isinstance(case.body, dict) and "url" in case.body:
            case.body = case.body | {"url": world.subscriber.url}  # or a webhook would be sent to what was generated
        if isinstance(case.body, dict) and "target_language" in case.body and exists:
            case.body = case.body | {"target_language": "de"}
        headers = {"Authorization": f"Bearer {key}"}
        answer = case.call(world.stack.url, session, headers, allow_redirects=False, timeout=90)
        case.validate_response(answer, checks=CHECKS)
        return answer

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode), st.integers(0, 4))
    def generated(case, throw):
        check(case, exists=throw < 4)

    media = DOCUMENT["paths"][path][method.lower()].get("requestBody", {}).get("content", {}).get("application/json")
    body = {"body": media["example"], "media_type": "application/json"} if media else {}
    unknown = dict.fromkeys(re.findall(r"\{(\w+)\}", path), world.customer.id)
    with requests.Session() as session:
        session.trust_env = False
        answer = check(operation.Case(path_parameters=unknown, **body), exists=True)
        assert answer.status_code not in (401, 403)
        assert not (media and "invalid_request" in answer.text), "the document's own example is refused"
        generated()
