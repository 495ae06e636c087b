"""The first terms of a glossary file, as they are read, for the script to show before the form is sent."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from octavo_api import guides
from octavo_api.console.rendering import render
from octavo_api.console.visits import Customer
from octavo_api.routes.guides import preview

router = APIRouter()


@router.post("/glossary-preview")
async def glossary_preview(visit: Customer) -> Response:
    data = await guides.upload_bytes(visit.file("glossary"), visit.api.settings.body_megabytes)
    reading = await preview(visit.api, visit.workspace_id, visit.field("target_language"), data)
    return JSONResponse({"page": bytes(render(visit.api, "glossary_preview", reading=reading).body).decode()})
