"""What a gateway expects of a service: a path prefix, request IDs and CORS. It wraps even the answer to a crash."""

import logging
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from octavo_api import request_ids
from octavo_api.context import Api

log = logging.getLogger(__name__)
_EXPOSED = ["Content-Disposition", "Location", "Octavo-Untranslated-Pages", "Retry-After", "X-Request-ID"]


def wrap(app: ASGIApp, api: Api) -> ASGIApp:
    prefix, origins = api.prefix, api.gateway.cors_origins
    shared = CORSMiddleware(app, origins, ["*"], ["*"], expose_headers=_EXPOSED) if origins else app

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        # Some gateways strip the prefix and some do not. The routes never see it.
        if prefix and f"{scope['path']}/".startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix) or "/"
        request_id, began = request_ids.choose(Headers(scope=scope).get("x-request-id")), time.monotonic()
        request_ids.current.set(request_id)

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = request_id
                headers["X-Content-Type-Options"] = "nosniff"
                if prefix and headers.get("location", "").startswith("/"):
                    headers["Location"] = prefix + headers["location"]
                _log(scope, message["status"], request_id, began)
            await send(message)

        is_api = scope["path"].startswith(("/v1/", "/openapi.json"))
        return await (shared if is_api else app)(scope, receive, stamped)

    return serve


def _log(scope: Scope, status: int, request_id: str, began: float) -> None:
    level = logging.DEBUG if scope["method"] == "GET" or status == 429 else logging.INFO
    if log.isEnabledFor(level):
        # The route's template, since a path may hold a secret.
        facts = {"method": scope["method"], "route": getattr(scope.get("route"), "path", None), "status": status}
        milliseconds = round((time.monotonic() - began) * 1000)
        log.log(level, "Answered", extra=facts | {"request_id": request_id, "milliseconds": milliseconds})
