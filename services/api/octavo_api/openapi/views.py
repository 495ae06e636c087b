"""The OpenAPI document, and the same as a page that needs no script and no other site."""

import json
from functools import cache
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse

from octavo_api import openapi
from octavo_api.access.actors import public
from octavo_api.console.rendering import render
from octavo_api.openapi import Json
from octavo_api.web.context import Api, Context

router = APIRouter()


@router.get("/openapi.json")
@public
async def document(api: Context, request: Request) -> Response:
    return JSONResponse(request.app.openapi() | {"servers": [{"url": api.prefix or "/"}]})


@router.get("/docs")
@public
async def reference(api: Context, request: Request) -> Response:
    page = _page(api, request.app)
    return Response(page.body, headers=page.headers)


@cache
def _page(api: Api, app: FastAPI) -> Response:
    """Rendered once: anybody may ask for it, and nothing else is served meanwhile."""
    whole = app.openapi()
    operations = [
        operation | {"method": method, "path": path, "curl": _curl(method, api.public_url + path, operation)}
        for method, path, operation in openapi.operations(whole)
    ]
    return render(api, "openapi/reference", document=whole, operations=operations, kind=_kind)


def _curl(method: str, url: str, operation: Json) -> str:
    lines = [f"curl {url}" if method == "GET" else f"curl -X {method} {url}"]
    if "security" in operation:
        lines.append(f'-H "Authorization: Bearer $OCTAVO_{"ADMIN" if "/v1/admin/" in url else "API"}_KEY"')
    for media_type, media in list(operation.get("requestBody", {}).get("content", {}).items())[:1]:
        if "example" in media:
            body = json.dumps(media["example"], ensure_ascii=False).replace("'", "'\\''")
            lines += ["-H 'Content-Type: application/json'", f"-d '{body}'"]
        elif media_type == "multipart/form-data":
            lines.append("-F file=@book.epub -F target_language=de")
        else:
            lines += [f"-H 'Content-Type: {media_type}'", "--data-binary @FILE"]
    return " \\\n  ".join(lines)


def _kind(schema: dict[str, Any]) -> list[tuple[str, str | None]]:
    """A type in words. Each part comes with the name of the schema that it links to, if any."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return [(name.replace("Listing_", "page of ").strip("_"), name)]
    if "anyOf" in schema:
        return [part for choice in schema["anyOf"] for part in (("or", None), *_kind(choice))][1:]
    if "enum" in schema:
        return [(" | ".join(map(str, schema["enum"])), None)]
    if schema.get("type") == "array":
        return [("list of", None), *_kind(schema.get("items", {}))]
    return [(schema.get("format") or schema.get("type", "any"), None)]
