"""Downloading everything, and erasing everything."""

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.console.browser import Customer
from octavo_api.workspace import export
from octavo_api.workspace import service as workspace
from octavo_api.workspace.schemas import Confirmation

router = APIRouter()


@router.get("/settings/export.zip")
@requires(Permission.MANAGE)
async def export_file(visit: Customer) -> Response:
    return await export.export_workspace(visit.api, visit.actor)


@router.get("/settings/erase")
@requires(Permission.MANAGE)
async def erasure_page(visit: Customer) -> Response:
    return await visit.page("workspace/erase", erasure=await workspace.preview_erasure(visit.api, visit.actor))


@router.post("/settings/erase")
@requires(Permission.MANAGE)
async def erase(visit: Customer) -> Response:
    await workspace.erase_workspace(visit.api, visit.actor, Confirmation(confirm=visit.field("confirm")))
    return visit.go(
        "/sign-in", "Your workspace is being erased, and you are signed out. Any refund takes a few days to show."
    )
