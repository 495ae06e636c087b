"""A book's report."""

from fastapi import APIRouter, Response
from markupsafe import Markup

from octavo_api.console import rendering
from octavo_api.console.views.books import OwnBook
from octavo_api.console.visits import Customer
from octavo_api.routes import reports

router = APIRouter(prefix="/books/{book_id}")


@router.get("/report")
async def report_page(visit: Customer, book: OwnBook) -> Response:
    link = f"{visit.api.prefix}/books/{book.id}/pages/"
    body = await reports.written(visit.api, book, lambda it: rendering.text("report_body", report=it, link=link))
    return await visit.page("report", book=book, body=Markup(body))


@router.get("/report.html")
async def report_file(visit: Customer, book: OwnBook) -> Response:
    return await reports.get_report(visit.api, book, "html")
