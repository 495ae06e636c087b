"""A PDF's own pages: how the translation fits into them, and a picture of each."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Query, Response

import octavo_documents
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.service import OwnBook
from octavo_api.exports.downloads import from_source, require_pdf
from octavo_api.exports.schemas import Fit
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found


@requires(Permission.READ)
async def get_layout(api: Context, actor: Caller, book: OwnBook) -> Fit:
    """How the translation fits into its PDF's own pages. This takes as long as the download does."""
    require_pdf(book)
    with TemporaryDirectory(prefix="octavo-") as folder:
        out = Path(folder, "book")
        written, _ = await from_source(api, book, octavo_documents.write, out, name=book.file_name, layout="original")
    return Fit.model_validate(written.fit, from_attributes=True)


@requires(Permission.READ)
async def get_page_picture(
    api: Context,
    actor: Caller,
    book: OwnBook,
    number: int,
    translated: Annotated[bool, Query(description="As `layout=original` will show it, and not as it came.")] = False,
) -> Response:
    """The PDF's page on which this page's text starts. `Octavo-PDF-Page` is its number there."""
    require_pdf(book)
    if not 1 <= number <= book.pages.total:
        raise not_found("page")
    with TemporaryDirectory(prefix="octavo-") as folder:
        out = Path(folder, "picture")
        page, _ = await from_source(api, book, octavo_documents.picture, out, number=number, translated=translated)
        headers = {"Octavo-PDF-Page": str(page), "Cache-Control": "no-store" if translated else "private, max-age=3600"}
        return Response(out.read_bytes(), headers=headers, media_type="image/png")
