"""What a gateway expects of a service: a path prefix, request IDs, traces and CORS. It wraps even the answer to a crash."""

import logging
import time
from contextlib import nullcontext

from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from octavo_api.web import ignored, request_ids, unknown_secrets
from octavo_api.web.context import Api
from octavo_runtime import tracing

log = logging.getLogger(__name__)
ANSWERS = Counter("octavo_http_answers", "Requests answered", ["route", "status"])
SECONDS = Histogram(
    "octavo_http_answer_seconds", "Time until an answer begins", ["route"], buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
)
_UNTRACED = ("/healthz", "/readyz", "/metrics", "/static/")
_EXPOSED = [
    "Content-Disposition",
    "ETag",
    "Location",
    "Octavo-Glossary-Headings",
    ignored.HEADER,
    "Octavo-Untranslated-Pages",
    "Retry-After",
    "X-Request-ID",
]


def wrap(app: ASGIApp, api: Api) -> ASGIApp:
    prefix, origins = api.prefix, api.gateway.cors_origins
    shared = CORSMiddleware(app, origins, ["*"], ["*"], expose_headers=_EXPOSED) if origins else app

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        # Some gateways strip the prefix and some do not. The routes never see it.
        if prefix and f"{scope['path']}/".startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix) or "/"
        sent, began = Headers(scope=scope), time.monotonic()
        request_id = request_ids.choose(sent.get("x-request-id"))
        request_ids.current.set(request_id)
        unknown_secrets.host.set(scope["client"][0] if scope.get("client") else "")

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = request_id
                headers["X-Content-Type-Options"] = "nosniff"
                if unread := scope.get(ignored.HEADER):
                    headers[ignored.HEADER] = unread
                if prefix and headers.get("location", "").startswith("/"):
                    headers["Location"] = prefix + headers["location"]
                _record(scope, message["status"], span, began)
            await send(message)

        inner = shared if scope["path"].startswith(("/v1/", "/openapi.json")) else app
        traced = not scope["path"].startswith(_UNTRACED)
        with tracing.span(scope["method"], sent.get("traceparent"), "server") if traced else nullcontext() as span:
            request_ids.trace.set(span.traceparent if span else None)
            return await inner(scope, receive, stamped)

    return serve


def _record(scope: Scope, status: int, span: tracing.Span | None, began: float) -> None:
    if span is None:
        return
    method, route = scope["method"], getattr(scope.get("route"), "path", "")  # not the path, which may hold a secret
    seconds = time.monotonic() - began
    ANSWERS.labels(route, status).inc()
    SECONDS.labels(route).observe(seconds)
    span.describe(f"{method} {route}".strip(), {"http.route": route, "http.response.status_code": status})
    level = logging.DEBUG if method == "GET" or status == 429 else logging.INFO
    if log.isEnabledFor(level):
        ids = {"request_id": request_ids.current.get(), "trace_id": tracing.trace_id(span.traceparent)}
        facts = {"method": method, "route": route, "status": status}
        log.log(level, "Answered", extra=facts | ids | {"milliseconds": round(seconds * 1000)})
