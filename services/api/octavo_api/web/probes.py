"""Liveness, readiness and metrics."""

import asyncio

from fastapi import APIRouter, Request, Response

from octavo_api.web.context import Context
from octavo_api.web.problems import Problem
from octavo_runtime import probes

router = APIRouter()


@router.get("/healthz")
@router.get("/readyz")
@router.get("/metrics")
async def probe(api: Context, request: Request) -> Response:
    service, path = api.node.service, "/" + request.url.path.rpartition("/")[2]
    if path == "/metrics" and {"forwarded", "x-forwarded-for"} & set(request.headers):
        raise Problem(404, "not_found", "Metrics are not served through a proxy. Scrape each replica directly.")
    status, media_type, body = await asyncio.to_thread(probes.answer, path, service.stalled, service.ready)
    return Response(body, status, media_type=media_type)
