"""Cuts a request off at its limit, whether or not it declared its length.

Starlette's own limit answers in plain text, in place of any problem that names the limit and the remedy.
"""

import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from octavo_api.settings import ApiSettings
from octavo_api.web.problems import Problem

# The whole path, since other routes read their body into memory, and before they look at the key.
_TAKES_A_FILE = re.compile(r"(/v1)?/books(/[^/]+/(xliff|cover))?")
_FORM_OVERHEAD = 64 << 10


class BodyLimit:
    def __init__(self, app: ASGIApp, settings: ApiSettings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_file = _TAKES_A_FILE.fullmatch(scope["path"])
        megabytes = self._settings.upload_megabytes if is_file else self._settings.body_megabytes
        received = 0

        def check(length: int) -> None:
            if length > (megabytes << 20) + _FORM_OVERHEAD:
                remedy = (
                    "Split the book into volumes, or shrink its pictures. Nothing was charged."
                    if is_file
                    else "Send less."
                )
                raise Problem(413, "too_large", f"This request is over the limit of {megabytes} MB. {remedy}")

        async def limited() -> Message:
            nonlocal received
            if not received:
                check(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return await self._app(scope, limited, send)
