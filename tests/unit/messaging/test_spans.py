import subprocess
import sys
from datetime import UTC, datetime

import pytest

from octavo_messaging import spans
from octavo_messaging.envelope import Message
from octavo_messaging.messages.book_events import BookStarted, PageCorrected
from octavo_runtime import tracing
from tests.standins.collector import Collector

TIME = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def collector():
    with Collector() as collector:
        yield collector


@pytest.fixture
def configure(collector, monkeypatch):
    monkeypatch.setattr(tracing, "_tracer", None)  # and so put back afterwards
    return lambda ratio=1: tracing.configure("test", collector.url, ratio)


def test_while_tracing_is_off_a_trace_is_handed_on_and_the_sdk_is_not_loaded():
    script = """
import sys
from octavo_messaging import spans
from octavo_runtime import tracing
parent, batch, headers = tracing.new_trace(), [], {}
with tracing.span("work", parent) as span, spans.handling("book.events", batch) as handled:
    assert span.traceparent == parent and handled is batch and spans.sent("book.events", headers) is headers
assert not [name for name in sys.modules if name.startswith("opentelemetry")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("header", [None, "", "Call me Ishmael", f"00-{'0' * 32}-{'1' * 16}-01"])
def test_a_malformed_parent_begins_a_new_trace(header):
    with tracing.span("work", header) as span:
        assert tracing.valid(span.traceparent) and span.traceparent != header


def test_a_batch_has_one_span_for_each_kind_key_and_trace(configure, collector):
    flush, ours, theirs = configure(), tracing.new_trace(), tracing.new_trace()
    batch = [Message(PageCorrected(page), "a", "w", TIME, trace=ours) for page in range(3)]
    batch += [Message(BookStarted(), "a", "w", TIME, trace=ours), Message(BookStarted(), "b", "w", TIME, trace=theirs)]

    with spans.handling("book.events", batch) as handled:
        pass
    flush()

    found = {span.name: span for span in collector.trace(ours)}
    counts = {name: span.attributes["messaging.batch.message_count"] for name, span in found.items()}
    assert counts == {"process PageCorrected": 3, "process BookStarted": 1}
    assert {span.parent for span in found.values()} == {ours[36:52]}
    assert handled[0].trace[36:52] == found["process PageCorrected"].id
    assert len(collector.trace(theirs)) == 1


def test_a_failure_is_recorded_without_its_message(configure, collector):
    flush, parent = configure(), tracing.new_trace()
    with pytest.raises(ValueError), tracing.span("work", parent):
        raise ValueError("Call me Ishmael")
    flush()

    assert collector.trace(parent)[0].error.startswith("ValueError in ")
    assert b"Ishmael" not in collector.received


def test_a_dead_letters_odd_headers_are_sent_as_they_are(configure):
    flush = configure()
    assert spans.sent("dead-letters", {"ce_time": "noon"}) == {"ce_time": "noon"}
    flush()


def test_the_ratio_decides_by_the_trace_and_not_by_the_clients_flag(configure, collector):
    flush, kept, dropped = configure(0.5), f"00-{'1' * 32}-{'1' * 16}-00", f"00-{'f' * 32}-{'1' * 16}-01"
    for parent in (kept, dropped):
        with tracing.span("work", parent):
            pass
    flush()

    assert (len(collector.trace(kept)), len(collector.trace(dropped))) == (1, 0)
