"""A message's trace: a span for its wait in the outbox, and one for its handling."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from octavo_messaging import message_log
from octavo_messaging.envelope import Message
from octavo_messaging.settings import TracingSettings
from octavo_runtime import tracing
from octavo_runtime.service import Service


def configure(service: Service) -> None:
    settings = TracingSettings.load()
    if settings.otlp_url:
        flush = tracing.configure(service.name, settings.otlp_url, settings.trace_ratio)
        service.loop("traces", lambda: False, every=3600, close=flush)


def _attributes(topic: str, key: str) -> dict[str, str | int]:
    return {"messaging.system": "kafka", "messaging.destination.name": topic, "messaging.kafka.message.key": key}


def sent(topic: str, headers: dict[str, Any]) -> dict[str, Any]:
    """Records the time from a message's making until now, and gives the headers that make that its consumers' parent."""
    if not tracing.enabled():
        return headers
    try:
        made = min(time.time_ns(), int(datetime.fromisoformat(headers["ce_time"]).timestamp() * 1e9))
        name, parent = f"send {headers['ce_type'].rpartition('.')[2]}", headers["traceparent"]
        attributes = _attributes(topic, headers["ce_subject"]) | {"messaging.message.id": headers["ce_id"]}
    except (KeyError, ValueError):  # a dead letter has whatever headers its sender gave it
        return headers
    with tracing.span(name, parent, "producer", attributes, max(made, 0)) as span:
        return headers | {"traceparent": span.traceparent}


@contextmanager
def handling(topic: str, batch: list[Message[Any]]) -> Iterator[list[Message[Any]]]:
    """The batch, with each message's trace moved on to its span. Messages of one kind, key and trace share a span."""
    message_log.note("Handling", batch)
    if not tracing.enabled():
        yield batch
        return
    groups = [(type(message.body).__name__, message.key, tracing.trace_id(message.trace)) for message in batch]
    counts, parents = Counter(groups), {}
    with ExitStack() as spans:
        for group, message in zip(groups, batch, strict=True):
            if group not in parents:
                attributes = _attributes(topic, message.key) | {"messaging.batch.message_count": counts[group]}
                span = tracing.span(f"process {group[0]}", message.trace, "consumer", attributes)
                parents[group] = spans.enter_context(span).traceparent
        yield [replace(message, trace=parents[group]) for group, message in zip(groups, batch, strict=True)]
