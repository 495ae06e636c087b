"""The routes of series."""

from fastapi import Request, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.guides import glossaries
from octavo_api.guides.schemas import Glossary
from octavo_api.notes.schemas import Notes
from octavo_api.series import guides, offers
from octavo_api.series import service as series
from octavo_api.series.guides import OwnGuide
from octavo_api.web.context import Context
from octavo_api.web.routing import Router
from octavo_api.web.versions import IfMatch

router = Router("Series")

router.add("POST /series", series.create_series, status_code=201)
router.add("GET /series", series.list_series)
router.add("GET /series/{series_id}", series.get_series)
router.add("PUT /series/{series_id}", series.rename_series)
router.add("DELETE /series/{series_id}", series.delete_series, status_code=204)
router.add("GET /series/{series_id}/books", series.list_series_books)
router.add("PUT /books/{book_id}/series", series.set_book_series)

router.add("GET /series/{series_id}/styles/{language}", guides.get_series_style)
router.add("PUT /series/{series_id}/styles/{language}", guides.set_series_style)
router.add("GET /series/{series_id}/notes/{language}", guides.get_series_notes, response_model=Notes)
router.add("PUT /series/{series_id}/notes/{language}", guides.set_series_notes, response_model=Notes)
router.add("GET /series/{series_id}/offers/{language}", offers.list_offers)
router.add("POST /series/{series_id}/offers/{language}", offers.answer_offers)


@router.get("/series/{series_id}/glossaries/{language}", **glossaries.READ)
@requires(Permission.ADD_BOOKS)
async def get_series_glossary(api: Context, actor: Caller, guide: OwnGuide, request: Request) -> Response:
    """The terms for its books into this language. As JSON, or as CSV on `Accept: text/csv`."""
    return await glossaries.get(api, request, actor.workspace_id, guide.glossary)


@router.put("/series/{series_id}/glossaries/{language}", response_model=Glossary, openapi_extra=glossaries.WRITE)
@requires(Permission.ADD_BOOKS)
async def set_series_glossary(
    api: Context, actor: Caller, guide: OwnGuide, request: Request, seen: IfMatch = None
) -> Response:
    """Replace them. They outrank the workspace's, and a book's own outrank them."""
    return await glossaries.put(api, request, actor.workspace_id, guide.glossary, guide.language, seen)
