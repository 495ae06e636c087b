"""A draft is a form of a person's own writing. When it cannot be saved, it is shown again with all that they typed."""

from fastapi import Response
from fastapi.responses import JSONResponse

from octavo_api.console.browser import Visit


def show_again(visit: Visit, page: Response, status: int) -> Response:
    """The script takes the form out of the page, and puts it in place of the one that it sent."""
    if visit.by_script:
        return JSONResponse({"page": bytes(page.body).decode()}, status)
    page.status_code = status
    return page


def as_shown(typed: str, shown: str | None) -> str:
    """A browser changes the line ends of what it sends back. Text that differs only in those was not edited."""
    return shown if shown and _lines(shown) == _lines(typed) else typed


def _lines(text: str) -> str:
    return " ".join(text.strip().splitlines())
