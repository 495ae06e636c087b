"""A PDF's own pages: how the translation fits into them, and a picture of each."""

from typing import Annotated

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.service import OwnBook
from octavo_api.exports import renderings
from octavo_api.exports.downloads import require_pdf, written
from octavo_api.exports.responses import RenderedFile
from octavo_api.exports.schemas import Fit
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found


@requires(Permission.READ)
async def get_layout(api: Context, actor: Caller, book: OwnBook) -> Fit:
    """How the translation fits into its PDF's own pages. It makes the file that the download then gets."""
    return Fit(**(await written(api, book, None, layout="original")).result["fit"])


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
    picture = await renderings.of_book(
        api, book, "picture", of_translation=translated, number=number, translated=translated
    )
    caching = "no-store" if translated else "private, max-age=3600"
    return RenderedFile(
        api, picture, "image/png", headers={"Octavo-PDF-Page": str(picture.result["page"]), "Cache-Control": caching}
    )
