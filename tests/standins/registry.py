"""The part of Confluent's schema registry that registering and reading need, on loopback, behind basic authentication."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USER, PASSWORD = "octavo", "registry-secret"


class Registry:
    def __enter__(self):
        self.schemas, self.subjects = {}, {}
        self.next_id = 100_001
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, answer = registry._answer(self.command, self.path.partition("?")[0], self.headers, body)
                content = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, method, path, headers, body):
        if headers.get("Authorization") != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if method == "POST" and (subject := re.fullmatch(r"/subjects/([^/]+)/versions", path)):
            schema = json.loads(body)["schema"]
            if schema not in self.schemas:
                self.schemas[schema], self.next_id = self.next_id, self.next_id + 1
            self.subjects[subject[1]] = self.schemas[schema]
            return 200, {"id": self.schemas[schema]}
        for schema, number in self.schemas.items():
            if (method, path) == ("GET", f"/schemas/ids/{number}"):
                return 200, {"schema": schema}
        return 404, {"error_code": 40403, "message": "Schema not found"}
