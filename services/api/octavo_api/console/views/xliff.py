"""Bringing in an editor's XLIFF file, and what became of its edits."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from octavo_api.console.views.books import OwnBook
from octavo_api.console.visits import Customer
from octavo_api.console.wording import count
from octavo_api.problems import Problem
from octavo_api.routes.xliff import XliffReport, correct_from_xliff

router = APIRouter(prefix="/books/{book_id}")


async def _chunks(file: UploadFile) -> AsyncIterator[bytes]:
    while chunk := await file.read(1 << 20):
        yield chunk


def _summary(report: XliffReport) -> str:
    changed = f"Changed {count(report.changed_segments, 'paragraph')} on {count(len(report.changed_pages), 'page')}."
    had = f" The book already had {count(report.unchanged_segments, 'edit')}." if report.unchanged_segments else ""
    return f"{changed}{had} Skipped {report.skipped_segments or 'none'}."


@router.post("/xliff")
async def take_edits(visit: Customer, book: OwnBook, outcome: Response) -> Response:
    if not (file := visit.file("file")):
        raise Problem(422, "invalid_request", "Choose the edited XLIFF file first.")
    overwrite = bool(visit.field("overwrite"))
    report = await correct_from_xliff(visit.api, book, _chunks(file), visit.repeats, outcome, overwrite=overwrite)
    summary = _summary(report)
    if outcome.status_code == 202:
        summary = "The edits are accepted, and not all stored yet. Bring in the file again shortly to check them."
    if report.skipped and not visit.by_script:
        return await visit.page("xliff_report", book=book, report=report, summary=summary)
    return visit.go(f"/books/{book.id}", summary)
