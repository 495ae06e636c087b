"""The routes of editions."""

from typing import Any

from fastapi import Request, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.schemas import Book
from octavo_api.books.service import OwnBook
from octavo_api.editions import covers, metadata, publishing
from octavo_api.exports.responses import BINARY
from octavo_api.web.context import Context
from octavo_api.web.routing import Router

router = Router("Editions")


def _file(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: BINARY}}}}


router.add("GET /books/{book_id}/metadata", metadata.get_metadata)
router.add("PUT /books/{book_id}/metadata", metadata.set_metadata)
router.add("GET /metadata-defaults", metadata.get_metadata_defaults)
router.add("PUT /metadata-defaults", metadata.set_metadata_defaults)
router.add("GET /series/{series_id}/metadata-defaults", metadata.get_series_metadata_defaults)
router.add("PUT /series/{series_id}/metadata-defaults", metadata.set_series_metadata_defaults)

router.add("GET /books/{book_id}/cover", covers.get_cover, **_file("image/*"))
router.add("DELETE /books/{book_id}/cover", covers.delete_cover, status_code=204)
router.add("GET /books/{book_id}/edition-cover", covers.get_edition_cover, **_file("image/*"))

router.add("GET /books/{book_id}/preflight", publishing.get_preflight)
router.add("GET /books/{book_id}/print-pages/{number}", publishing.get_print_page, **_file("image/png"))
router.add("GET /books/{book_id}/package", publishing.download_package, **_file("application/zip"))


@router.put(
    "/books/{book_id}/cover",
    openapi_extra={"requestBody": {"required": True, "content": {"image/jpeg": BINARY, "image/png": BINARY}}},
)
@requires(Permission.SPEND)
async def set_cover(api: Context, actor: Caller, book: OwnBook, request: Request) -> Book:
    """A JPEG or PNG of up to 20 MB, best 1,600 by 2,560 pixels. It takes the place of the source's in the EPUB."""
    return await covers.upload_cover(api, actor, book, request.stream())
