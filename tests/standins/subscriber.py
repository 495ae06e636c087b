"""Somebody's webhook receiver, on loopback."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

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


class Subscriber:
    """Answers with `status` and `headers`. While `answering` is cleared, its answer drips and never ends."""

    def __init__(self, tls=None):
        self.calls, self.status, self.headers = [], 204, {}
        self.answering = threading.Event()
        self.answering.set()
        subscriber = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status = subscriber.status
                subscriber.calls.append(Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
                with suppress(OSError):
                    self.wfile.write(f"HTTP/1.0 {status} Status\r\n".encode())
                    while not subscriber.answering.wait(0.05):
                        self.wfile.write(b"x-wait: a little longer\r\n")
                    self.wfile.write("".join(f"{k}: {v}\r\n" for k, v in subscriber.headers.items()).encode() + b"\r\n")

            do_GET = do_POST

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hook"
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()

    def wait_for(self, count=1):
        return eventually(lambda: len(self.calls) >= count and list(self.calls), f"{count} webhook(s)")

    def close(self):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()
