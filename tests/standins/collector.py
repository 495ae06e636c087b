"""An OpenTelemetry collector on loopback, which takes spans over OTLP/HTTP."""

from typing import NamedTuple

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.standins.server import Server


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    service: str
    name: str
    attributes: dict
    error: str


def _attributes(holder):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in holder.attributes}


class Collector(Server):
    def __init__(self):
        self.spans, self.received = [], bytearray()
        super().__init__()
        self.url = self.origin

    def trace(self, traceparent):
        return [span for span in list(self.spans) if span.trace == traceparent[3:35]]

    async def _serve(self, request):
        if (request.method, request.path) != ("POST", "/v1/traces"):
            return web.Response(status=404)
        self._take(await request.content.read())
        return web.Response()

    def _take(self, body):
        self.received.extend(body)
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            service = _attributes(resource.resource)["service.name"]
            for span in (span for scope in resource.scope_spans for span in scope.spans):
                ids = span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()
                self.spans.append(Span(*ids, service, span.name, _attributes(span), span.status.message))
