"""`/healthz`, `/readyz` and `/metrics` for a service with no HTTP server of its own."""

import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest


def answer(path: str, stalled: Callable[[], list[str]], ready: Callable[[], bool]) -> tuple[int, str, bytes]:
    """Status, media type and body."""
    match path:
        case "/healthz":
            loops = stalled()
            return (503, "text/plain", f"stalled: {', '.join(loops)}".encode()) if loops else (200, "text/plain", b"ok")
        case "/readyz":
            return (200, "text/plain", b"ok") if ready() else (503, "text/plain", b"not ready")
        case "/metrics":
            return 200, CONTENT_TYPE_LATEST, generate_latest()
    return 404, "text/plain", b"not found"


def serve(host: str, port: int, stalled: Callable[[], list[str]], ready: Callable[[], bool]) -> None:
    class Probes(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, media_type, body = answer(self.path.partition("?")[0], stalled, ready)
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def handle(self) -> None:
            with suppress(ConnectionError):  # a scraper that gave up would put a traceback among the JSON lines
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer((host, port), Probes)
    threading.Thread(target=server.serve_forever, args=[3600], name="probes", daemon=True).start()
