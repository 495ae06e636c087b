"""The check before publishing, the pages as they will be printed, and all files for a shop in one download."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated

from fastapi import Query, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.books.service import OwnBook
from octavo_api.editions import covers, metadata, store
from octavo_api.editions.domain import preflight
from octavo_api.editions.schemas import Epubcheck, Paperback, Preflight, PreflightFinding, Trim
from octavo_api.exports import renderings
from octavo_api.exports.downloads import written
from octavo_api.exports.responses import RenderedFile, file_name
from octavo_api.review.reading import get_review_progress
from octavo_api.web.context import Context
from octavo_api.web.problems import not_found
from octavo_documents.editions.paperback import spine_inches
from octavo_documents.publication import DEFAULT_TRIM, Printed
from octavo_documents.publishing.wording import has_words

_FILES = "octavo_documents.publishing.files"
ChosenTrim = Annotated[Trim, Query(description="The paperback's size, in inches.")]


@requires(Permission.READ)
async def get_preflight(api: Context, actor: Caller, book: OwnBook, trim: ChosenTrim = DEFAULT_TRIM) -> Preflight:
    """What is left to do before publishing. The first call after a change makes the files, which can take a minute."""
    source, _ = await metadata.described(api, book)
    _, cover = await covers.rendered(api, book)
    pdf, checked = await written(api, book, "pdf", trim=trim), None
    if not book.pages.pending + book.pages.processing:
        inputs = {"epub": await written(api, book, "epub")}
        checked = Epubcheck(**(await renderings.of_files(api, book, f"{_FILES}:epubcheck", inputs)).result)
    edition, review = await api.run(store.load, book), await get_review_progress(api, actor, book)
    printed = Printed(**pdf.result["printed"])
    facts = preflight.Facts(
        untranslated=pdf.result["untranslated"],
        unapproved=max(0, review.pages - review.approved),
        open_items=Counter(item.kind for item in review.open),
        own=edition.publication(),
        source=source,
        cover=metadata.cover_kind(edition, source),
        cover_size=(cover["width"], cover["height"]),
        has_words=has_words(book.target_language),
        printed=printed,
        epub_errors=checked.errors if checked else 0,
        epub_warnings=checked.warnings if checked else 0,
    )
    findings = [PreflightFinding(**it._asdict()) for it in preflight.findings(facts)]
    paperback = Paperback(**asdict(printed), trim=trim, spine_inches=spine_inches(printed.pages))
    return Preflight(
        ready=not any(it.blocking for it in findings), findings=findings, paperback=paperback, epubcheck=checked
    )


@requires(Permission.READ)
async def get_print_page(
    api: Context, actor: Caller, book: OwnBook, number: int, trim: ChosenTrim = DEFAULT_TRIM
) -> Response:
    """A picture of a page of the PDF for print, counted from the first in the file."""
    pdf = await written(api, book, "pdf", trim=trim)
    if not 1 <= number <= pdf.result["printed"]["pages"]:
        raise not_found("page")
    picture = await renderings.of_files(api, book, f"{_FILES}:page_picture", {"pdf": pdf}, number=number)
    return RenderedFile(api, picture, "image/png", headers={"Cache-Control": "no-store"})


@requires(Permission.READ)
async def download_package(api: Context, actor: Caller, book: OwnBook, trim: ChosenTrim = DEFAULT_TRIM) -> Response:
    """A ZIP of the EPUB, the PDF for print, the cover and an ONIX 3 record."""
    source, _ = await metadata.described(api, book)
    cover, about = await covers.rendered(api, book)
    epub, pdf = await written(api, book, "epub"), await written(api, book, "pdf", trim=trim)
    picture = "png" if about["media_type"] == "image/png" else "jpg"
    endings = {"epub": "epub", "pdf": f"{trim}.pdf", "cover": f"cover.{picture}", "onix": "onix.xml"}
    package = await renderings.of_files(
        api,
        book,
        f"{_FILES}:package",
        {"epub": epub, "pdf": pdf, "cover": cover},
        names={name: file_name(book, ending).replace("\\", "_").lstrip(".") for name, ending in endings.items()},
        trim=trim,
        pages=pdf.result["printed"]["pages"],
        **covers.as_published(book, await api.run(store.load, book), asdict(source)),
    )
    headers = {"Octavo-Untranslated-Pages": str(pdf.result["untranslated"])}
    return RenderedFile(api, package, "application/zip", file_name(book, "zip"), headers)
