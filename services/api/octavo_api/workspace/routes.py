"""The routes of a whole workspace."""

from fastapi import Response

from octavo_api.web.attachments import ZIP
from octavo_api.web.routing import Router
from octavo_api.workspace import export
from octavo_api.workspace import service as workspace

router = Router("Workspace")

router.add("GET /workspace", workspace.get_workspace)
router.add("GET /workspace/export", export.export_workspace, response_class=Response, responses=ZIP)
router.add("GET /workspace/erasure", workspace.preview_erasure)
router.add("DELETE /workspace", workspace.erase_workspace)
