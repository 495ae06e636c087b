"""OpenTelemetry spans, each given its parent as a W3C `traceparent`, since that is how it crosses tables and topics.

Until `configure` is called the SDK is not even imported, and a span only hands its parent on, for the logs.
"""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from octavo_runtime import logs

if TYPE_CHECKING:
    from opentelemetry import trace

Attributes = Mapping[str, str | int]
"""IDs, codes and counts. Never text from a user."""
_TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
_tracer: "trace.Tracer | None" = None


def new_trace() -> str:
    return f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01"


def valid(traceparent: str | None) -> str | None:
    return traceparent if traceparent and _TRACEPARENT.fullmatch(traceparent) else None


def trace_id(traceparent: str | None) -> str | None:
    return traceparent and traceparent[3:35]


def enabled() -> bool:
    return _tracer is not None


def configure(service: str, url: str, ratio: float) -> Callable[[], None]:
    """Returns what to call at the end, to send the last spans."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.sampling import TraceIdRatioBased

    global _tracer
    # Sampled by the trace's ID and not by its parent's flag: every service then decides alike, whatever a client says.
    resource = Resource.create({"service.name": f"octavo-{service}"})
    provider = TracerProvider(TraceIdRatioBased(ratio), resource, shutdown_on_exit=False)
    endpoint = url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint)))
    _tracer = provider.get_tracer("octavo")
    return provider.shutdown


@dataclass(frozen=True, slots=True)
class Span:
    traceparent: str
    """The parent of whatever this work causes."""
    _recorded: "trace.Span | None" = None

    def describe(self, name: str, attributes: Attributes) -> None:
        """For what is known only at the end, such as a request's route and status."""
        if self._recorded:
            self._recorded.update_name(name)
            self._recorded.set_attributes(attributes)


@contextmanager
def span(
    name: str,
    parent: str | None,
    kind: Literal["internal", "server", "client", "producer", "consumer"] = "internal",
    attributes: Attributes | None = None,
    began_nanoseconds: int | None = None,
) -> Iterator[Span]:
    """With no parent, or a malformed one, it begins a trace."""
    parent = valid(parent)
    if _tracer is None:
        yield Span(parent or new_trace())
        return
    from opentelemetry import trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    propagator = TraceContextTextMapPropagator()
    within = propagator.extract({"traceparent": parent or ""})
    recorded = _tracer.start_span(name, within, trace.SpanKind[kind.upper()], attributes, start_time=began_nanoseconds)
    headers: dict[str, str] = {}
    propagator.inject(headers, trace.set_span_in_context(recorded))
    try:
        yield Span(headers["traceparent"], recorded)
    except Exception as error:
        recorded.set_status(trace.StatusCode.ERROR, logs.cause(error))  # not its message, which may quote a book
        raise
    finally:
        recorded.end()
