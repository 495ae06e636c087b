"""Octavo as other people's tools see it: the consumers printed in docs/events.md, a registry and a trace collector."""

import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from confluent_kafka import Producer

from octavo_database import Database
from octavo_database.settings import DatabaseSettings
from octavo_messaging import codec, schemas
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import CancelBook
from octavo_messaging.registry import record, register
from octavo_messaging.settings import KafkaSettings
from octavo_runtime.settings import BadSetting
from octavo_runtime.tracing import new_trace, trace_id
from tests.standins.collector import Collector
from tests.standins.registry import PASSWORD, USER, Registry
from tests.support.second_stack import beside
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
PLAIN, CONFLUENT = re.findall(r"```python\n(.*?)```", (ROOT / "docs/events.md").read_text(), re.DOTALL)


@contextmanager
def running(program, folder, *arguments):
    assert "import octavo" not in program and "from octavo" not in program
    output = folder / "output"
    with (
        output.open("w") as file,
        subprocess.Popen([sys.executable, "-c", program, *arguments], cwd=ROOT, stdout=file) as it,
    ):
        try:
            yield lambda: output.read_text().splitlines()
        finally:
            it.kill()


@pytest.fixture(scope="module")
def registry():
    with Registry() as registry:
        yield registry


@pytest.fixture(scope="module")
def collector():
    with Collector() as collector:
        yield collector


@pytest.fixture(scope="module")
def framed(shared_stack, registry, collector, tmp_path_factory):
    settings = {
        "OCTAVO_OTLP_URL": collector.url,
        "OTEL_BSP_SCHEDULE_DELAY": "100",
        "OCTAVO_RESEND_SECONDS": "300",  # so that Kafka brings every message, and never the services' own repairs
        "OCTAVO_SCHEMA_REGISTRY_URL": registry.url,
        "OCTAVO_SCHEMA_REGISTRY_USERNAME": USER,
        "OCTAVO_SCHEMA_REGISTRY_PASSWORD": PASSWORD,
    }
    without = ("reconciler", "analytics")
    with beside(shared_stack, "framed", tmp_path_factory.mktemp("framed"), settings, without) as stack:
        yield stack


def test_twenty_lines_and_the_schemas_are_enough_to_read_the_events(stack, customer, tmp_path):
    assert len(PLAIN.splitlines()) <= 20
    with running(PLAIN, tmp_path, stack.kafka) as printed:
        book = customer.book(pages=2)
        micros = int(Decimal(book.translate()["charged"]) * 10**6)
        eventually(lambda: f"{book.id} 2 {micros}" in printed(), "the consumer to print the book")


@pytest.mark.slow
def test_with_a_registry_confluents_deserializer_reads_every_event(framed, registry, tmp_path):
    url = registry.url.replace("://", f"://{USER}:{PASSWORD}@")
    with running(CONFLUENT, tmp_path, framed.kafka, "framed.book.events", url) as printed:
        book = framed.customer().book(pages=2)
        book.translate()
        log = framed.sql("SELECT * FROM pipeline.events_view WHERE key = %s", book.id)
        expected = {f"{book.id} {event.sequence} octavo.book.events.{event.type}" for event in log}
        eventually(lambda: expected <= set(printed()), "the consumer to print the book's log")

    assert "framed.book.events-octavo.book.events.PageTranslated" in registry.subjects
    assert len(registry.schemas) == len(schemas.on_record())
    assert framed.sql("SELECT * FROM messaging.dead_letters") == []
    assert PASSWORD not in framed.logs()


@pytest.mark.slow
def test_services_that_write_confluents_framing_still_read_the_other(framed):
    customer = framed.customer(credit="0")
    book = customer.book(pages=1)
    producer = Producer({"bootstrap.servers": framed.kafka, "partitioner": "murmur2_random"})

    cancel = Message(CancelBook(), book.id, customer.id, datetime.now(UTC))
    producer.produce("framed.book.commands", codec.encode(cancel), book.id)
    assert producer.flush(60) == 0

    book.wait_for("cancelled")


@pytest.mark.slow
def test_a_registry_that_refuses_stops_the_migration_and_the_setting_is_named(framed):
    environment = framed.environment | {"OCTAVO_SCHEMA_REGISTRY_PASSWORD": "not-the-password"}
    result = subprocess.run(
        [sys.executable, "-m", "octavo", "migrate"], env=environment, capture_output=True, text=True
    )
    assert result.returncode != 0
    assert "OCTAVO_SCHEMA_REGISTRY_URL" in result.stderr and "HTTP 401" in result.stderr
    assert "Traceback" not in result.stderr and "not-the-password" not in result.stderr


@pytest.mark.slow
def test_a_registry_that_gives_an_old_id_to_another_schema_is_refused(framed):
    with Registry() as emptied:
        emptied.next_id += 1
        login = {"schema_registry_username": USER, "schema_registry_password": PASSWORD}
        ids = register(KafkaSettings(kafka=framed.kafka, schema_registry_url=emptied.url, **login))

    database = Database("migrate", DatabaseSettings(database_url=framed.database_url))
    with closing(database), pytest.raises(BadSetting, match="for another schema"), database.transaction() as tx:
        record(tx, ids)


@pytest.mark.slow
def test_one_trace_follows_a_request_through_the_outbox_and_kafka_to_its_notification(
    framed, collector, new_subscriber
):
    customer, subscriber, trace = framed.customer(), new_subscriber(), new_trace()
    hook = {"url": subscriber.url, "kinds": ["book_complete"]}
    customer.http.post("/v1/webhook-endpoints", json=hook).raise_for_status()
    book = customer.book(pages=3)

    customer.http.post(f"{book.path}/process", headers={"traceparent": trace}).raise_for_status()

    def path_to(service, name):
        spans, path = {span.id: span for span in collector.trace(trace)}, []
        span = next((it for it in spans.values() if (it.service, it.name) == (f"octavo-{service}", name)), None)
        while span:
            path.insert(0, span)
            span = spans.get(span.parent)
        return path and path[0].parent == trace[36:52] and [f"{it.service[7:]}: {it.name}" for it in path]

    request = ["api: POST /v1/books/{book_id}/process", "api: send ProcessBook", "pipeline: process ProcessBook"]
    assert eventually(lambda: path_to("notifier", "deliver book_complete"), "the spans") == [
        *request,
        "pipeline: send BookCompleted",
        "notifier: process BookCompleted",
        "notifier: deliver book_complete",
    ]
    assert eventually(lambda: path_to("pipeline", "process GrantHold"), "the spans") == [
        *request,
        "pipeline: send JobOpened",
        "billing: process JobOpened",
        "billing: send GrantHold",
        "pipeline: process GrantHold",
    ]
    assert subscriber.wait_for()[0].payload["data"]["book_id"] == book.id
    assert book.mark.encode() not in collector.received and customer.key.encode() not in collector.received

    lines = [json.loads(line) for line in framed.logs().rpartition("\n")[0].splitlines()]
    logged = {line["service"] for line in lines if line.get("trace_id") == trace_id(trace)}
    assert logged == {"api", "pipeline", "billing", "notifier"}
