"""A PDF's own pages: how the translation fits into them, and a picture of each."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

import octavo_documents
from octavo_api.books import OwnBook
from octavo_api.context import Context
from octavo_api.problems import not_found
from octavo_api.routes.downloads import BINARY, from_source, require_pdf
from octavo_api.shapes import Resource

router = APIRouter(prefix="/v1/books/{book_id}", tags=["Files"])


class Fit(Resource):
    pages: int = Field(examples=[212])
    """Of the PDF."""
    added_pages: int = Field(examples=[1])
    """After the last, for the text that did not fit."""
    continued_pages: list[int] = Field(examples=[[14, 87]])
    """The PDF's pages, from 1, whose text goes on there."""
    smallest_scale: float = Field(examples=[0.7])
    """Of any text, as a share of its source's size."""
    full_size_share: float = Field(examples=[0.98])
    """Of the body text: how much is at 85% of its size or more."""


@router.get("/layout")
async def get_layout(api: Context, book: OwnBook) -> Fit:
    """How the translation fits into its PDF's own pages. This takes as long as the download does."""
    require_pdf(book)
    with TemporaryDirectory(prefix="octavo-") as folder:
        out = Path(folder, "book")
        written, _ = await from_source(api, book, octavo_documents.write, out, name=book.file_name, layout="original")
    return Fit.model_validate(written.fit, from_attributes=True)


@router.get("/pages/{number}/picture", response_class=Response, responses={200: {"content": {"image/png": BINARY}}})
async def get_page_picture(
    api: Context,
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
