"""The programs in docs/events.md, run as they are printed."""

import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from confluent_kafka import Producer

from octavo_messaging import codec, schemas
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_commands import CancelBook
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
def framed(shared_stack, registry, tmp_path_factory):
    settings = {
        "OCTAVO_SCHEMA_REGISTRY_URL": registry.url,
        "OCTAVO_SCHEMA_REGISTRY_USERNAME": USER,
        "OCTAVO_SCHEMA_REGISTRY_PASSWORD": PASSWORD,
    }
    without = ("notifier", "reconciler", "analytics")
    with beside(shared_stack, "framed", tmp_path_factory.mktemp("framed"), settings, without) as stack:
        yield stack


def migrate(stack, **settings):
    command = [sys.executable, "-m", "octavo", "migrate"]
    return subprocess.run(command, env=stack.environment | settings, capture_output=True, text=True)


def test_twenty_lines_and_the_schemas_are_enough_to_read_the_events(stack, customer, tmp_path):
    assert len(PLAIN.splitlines()) <= 20
    with running(PLAIN, tmp_path, stack.kafka) as printed:
        book = customer.book(pages=2)
        micros = int(Decimal(book.translate()["charged"]) * 10**6)
        eventually(lambda: f"{book.id} 2 {micros}" in printed(), "the consumer to print the book")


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


def test_services_that_write_confluents_framing_still_read_the_other(framed):
    customer = framed.customer(credit="0")
    book = customer.book(pages=1)
    producer = Producer({"bootstrap.servers": framed.kafka, "partitioner": "murmur2_random"})

    cancel = Message(CancelBook(), book.id, customer.id, datetime.now(UTC))
    producer.produce("framed.book.commands", codec.encode(cancel), book.id)
    assert producer.flush(60) == 0

    book.wait_for("cancelled")


def test_a_registry_that_refuses_stops_the_migration_and_the_setting_is_named(framed):
    result = migrate(framed, OCTAVO_SCHEMA_REGISTRY_PASSWORD="not-the-password")
    assert result.returncode != 0
    assert "OCTAVO_SCHEMA_REGISTRY_URL" in result.stderr and "HTTP 401" in result.stderr
    assert "Traceback" not in result.stderr and "not-the-password" not in result.stderr


def test_a_registry_that_gives_an_old_id_to_another_schema_is_refused(framed):
    before = framed.sql("SELECT * FROM messaging.registry_ids ORDER BY id")
    with Registry() as emptied:
        emptied.next_id += 1
        result = migrate(framed, OCTAVO_SCHEMA_REGISTRY_URL=emptied.url)

    assert result.returncode != 0 and "for another schema" in result.stderr
    assert framed.sql("SELECT * FROM messaging.registry_ids ORDER BY id") == before
