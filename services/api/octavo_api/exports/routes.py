"""The routes of downloads, XLIFF and reports."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import FileResponse

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books import service as books
from octavo_api.books.service import OwnBook
from octavo_api.exports import downloads, layouts, reports, xliff
from octavo_api.exports.responses import BINARY
from octavo_api.exports.schemas import ImportedBook, Report
from octavo_api.exports.xliff import XLIFF
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.routing import Router

router = Router("Files")

router.add(
    "GET /books/{book_id}/download",
    downloads.download_book,
    response_class=FileResponse,
    responses={200: {"content": {"*/*": BINARY}}},
)

router.add(
    "GET /books/{book_id}/xliff",
    xliff.export_xliff,
    response_class=Response,
    responses={200: {"content": {XLIFF: BINARY}}},
)

router.add(
    "GET /books/{book_id}/report",
    reports.get_report,
    response_model=Report,
    responses={200: {"content": {"text/html": {"schema": {"type": "string"}}}}},
)

router.add("GET /books/{book_id}/layout", layouts.get_layout)
router.add(
    "GET /books/{book_id}/pages/{number}/picture",
    layouts.get_page_picture,
    response_class=Response,
    responses={200: {"content": {"image/png": BINARY}}},
)


@router.put(
    "/books/{book_id}/xliff",
    responses={202: {"model": ImportedBook, "description": "Accepted, and not yet stored. Send it again to be sure."}},
    openapi_extra={"requestBody": {"required": True, "content": {XLIFF: BINARY}}},
)
@requires(Permission.CORRECT)
async def import_xliff(
    api: Context,
    actor: Caller,
    book: OwnBook,
    repeats: Idempotency,
    request: Request,
    response: Response,
    overwrite: Annotated[bool, Query(description="Also store the edits that would be skipped.")] = False,
) -> ImportedBook:
    """Store the file's edits as corrections by hand, but none that would undo a later change. A faulty file stores none."""
    report = await xliff.correct_from_xliff(api, actor, book, request.stream(), repeats, response, overwrite=overwrite)
    return ImportedBook(**dict(await books.reload(api, book)), xliff=report)
