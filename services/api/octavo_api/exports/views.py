"""The console's downloads, its XLIFF import and a book's report."""

from fastapi import APIRouter, Response
from markupsafe import Markup

from octavo_api.access.actors import Permission, requires
from octavo_api.console import rendering
from octavo_api.console.books import ShownBook
from octavo_api.console.browser import Customer, chunks
from octavo_api.console.wording import count
from octavo_api.editions.schemas import Trim
from octavo_api.exports import downloads, layouts, reports, xliff
from octavo_api.exports.schemas import XliffReport
from octavo_api.exports.xliff import correct_from_xliff
from octavo_api.web.problems import Problem

router = APIRouter()


@router.get("/books/{book_id}/download")
@requires(Permission.READ)
async def download(
    visit: Customer,
    book: ShownBook,
    format: str | None = None,
    bilingual: bool = False,
    layout: downloads.Layout | None = None,
    trim: Trim | None = None,
) -> Response:
    if format == "xliff":
        return await xliff.export_xliff(visit.api, visit.actor, book)
    if format == "original":  # the form has one list for formats and layouts
        format, layout = "pdf", "original"
    return await downloads.download_book(visit.api, visit.actor, book, format, bilingual, layout, trim)


@router.get("/books/{book_id}/layout")
@requires(Permission.READ)
async def layout_page(visit: Customer, book: ShownBook) -> Response:
    return await visit.page("exports/layout", book=book, fit=await layouts.get_layout(visit.api, visit.actor, book))


@router.get("/books/{book_id}/pages/{number}/picture")
@requires(Permission.READ)
async def picture(visit: Customer, book: ShownBook, number: int, translated: bool = False) -> Response:
    return await layouts.get_page_picture(visit.api, visit.actor, book, number, translated)


def _summary(report: XliffReport) -> str:
    changed = f"Changed {count(report.changed_segments, 'paragraph')} on {count(len(report.changed_pages), 'page')}."
    had = f" The book already had {count(report.unchanged_segments, 'edit')}." if report.unchanged_segments else ""
    notes = f" Added {count(report.new_comments, 'comment')}." if report.new_comments else ""
    notes += f" {count(report.skipped_comments, 'note')} did not fit." if report.skipped_comments else ""
    return f"{changed}{had} Skipped {report.skipped_segments or 'none'}.{notes}"


@router.post("/books/{book_id}/xliff")
@requires(Permission.CORRECT)
async def take_edits(visit: Customer, book: ShownBook, outcome: Response) -> Response:
    if not (file := visit.file("file")):
        raise Problem(422, "invalid_request", "Choose the edited XLIFF file first.")
    overwrite = bool(visit.field("overwrite"))
    report = await correct_from_xliff(
        visit.api, visit.actor, book, chunks(file), visit.repeats, outcome, overwrite=overwrite
    )
    summary = _summary(report)
    if outcome.status_code == 202:
        summary = "The edits are accepted, and not all stored yet. Bring in the file again shortly to check them."
    if report.skipped and not visit.by_script:
        return await visit.page("exports/xliff_report", book=book, report=report, summary=summary)
    return visit.go(f"/books/{book.id}", summary)


@router.get("/books/{book_id}/report")
@requires(Permission.READ)
async def report_page(visit: Customer, book: ShownBook) -> Response:
    link = f"{visit.api.prefix}/books/{book.id}/pages/"
    body = await reports.written(
        visit.api, book, lambda it: rendering.text("exports/report_body", report=it, link=link)
    )
    return await visit.page("exports/report", book=book, body=Markup(body))


@router.get("/books/{book_id}/report.html")
@requires(Permission.READ)
async def report_file(visit: Customer, book: ShownBook) -> Response:
    return await reports.get_report(visit.api, visit.actor, book, "html")
