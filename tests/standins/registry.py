"""The part of Confluent's schema registry that registering and reading need, on loopback, behind basic authentication."""

import base64
import json
import re

from aiohttp import web

from tests.standins.server import Server

USER, PASSWORD = "octavo", "registry-secret"


class Registry(Server):
    def __init__(self):
        self.schemas, self.subjects = {}, {}
        self.next_id = 100_001
        super().__init__()
        self.url = self.origin

    async def _serve(self, request):
        status, answer = self._answer(request.method, request.path, request.headers, await request.read())
        return web.json_response(answer, status=status, content_type="application/vnd.schemaregistry.v1+json")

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
