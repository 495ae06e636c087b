"""Somebody's webhook receiver, on loopback."""

import asyncio
import json
import threading
from dataclasses import dataclass

from aiohttp import web
from standardwebhooks import Webhook

from tests.standins.server import Server
from tests.support.waiting import eventually


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes

    @property
    def payload(self):
        return json.loads(self.body)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Subscriber(Server):
    """Answers with `status` and `headers`. While `answering` is cleared, its answer drips and never ends."""

    def __init__(self, tls=None):
        self.calls, self.status, self.headers = [], 204, {}
        self.answering = threading.Event()
        self.answering.set()
        super().__init__(tls)
        self.url = f"{self.origin}/hook"

    def wait_for(self, count=1):
        return eventually(lambda: len(self.calls) >= count and list(self.calls), f"{count} webhook(s)")

    async def _serve(self, request):
        body, status, connection = await request.read(), self.status, request.transport
        self.calls.append(Call(request.path_qs, {k.lower(): v for k, v in request.headers.items()}, body))
        connection.write(f"HTTP/1.0 {status} Status\r\n".encode())  # by hand, since aiohttp sends its headers at once
        while not self.answering.is_set():
            connection.write(b"x-wait: a little longer\r\n")
            await asyncio.sleep(0.05)
        connection.write("".join(f"{k}: {v}\r\n" for k, v in self.headers.items()).encode() + b"\r\n")
        connection.close()
        return web.Response()
