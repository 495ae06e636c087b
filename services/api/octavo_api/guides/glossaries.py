"""A glossary over HTTP, as JSON or CSV, whether it is a book's, a series' or the workspace's."""

import asyncio
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import to_json

from octavo_api.guides import store as guide_store
from octavo_api.guides.schemas import Glossary
from octavo_api.web import versions
from octavo_api.web.context import Api
from octavo_segments.versions import version
from octavo_translation import glossary

CSV = {"text/csv": {"schema": {"type": "string"}}}
READ: dict[str, Any] = {"response_model": Glossary, "responses": {200: {"content": CSV}}}
WRITE: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": Glossary.model_json_schema()}} | CSV}
}


def _answer(terms: dict[str, str], *, as_csv: bool = False) -> Response:
    """For a thread, as a glossary may be megabytes long."""
    if as_csv:
        response = Response(glossary.write_csv(terms), media_type="text/csv")
    else:
        response = Response(to_json({"terms": terms}), media_type="application/json")
    response.headers["Vary"] = "Accept"
    versions.tag(response, version(terms))
    return response


async def get(api: Api, request: Request, workspace_id: str, part: guide_store.Part) -> Response:
    async with api.turns.of(workspace_id):
        as_csv = "text/csv" in request.headers.get("accept", "")
        return await asyncio.to_thread(_answer, await api.run(part.read), as_csv=as_csv)


def _from_json(body: bytes) -> dict[str, str]:
    try:
        return guide_store.checked(Glossary.model_validate_json(body).terms)
    except ValidationError as error:
        raise RequestValidationError([it | {"loc": ("body", *it["loc"])} for it in error.errors()[:5]]) from None


async def put(
    api: Api, request: Request, workspace_id: str, part: guide_store.Part, language: str, seen: str | None
) -> Response:
    body, headers = await request.body(), {}
    async with api.turns.of(workspace_id):
        if "json" in request.headers.get("content-type", ""):
            terms = await asyncio.to_thread(_from_json, body)
        else:
            reading = await asyncio.to_thread(guide_store.read_table, body, language)
            terms, headers = reading.terms, {"Octavo-Glossary-Headings": "found" if reading.headings else "none"}
        response = await asyncio.to_thread(_answer, await api.run(part.save, terms, seen))
    response.headers.update(headers)
    return response
