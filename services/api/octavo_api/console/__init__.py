"""The web console: pages rendered on the server, from the same operations as the API."""

from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from octavo_api.console.browser import SIGNED_OUT, Question
from octavo_api.console.rendering import STATIC, render
from octavo_api.web import problems, request_ids


def static_files() -> StaticFiles:
    return StaticFiles(directory=STATIC)


async def respond(request: Request, error: Exception) -> Response:
    """A person gets a page. A program, the console's own script included, gets the problem."""
    path = request.url.path
    if path.startswith("/v1/"):
        return await problems.respond(request, error)
    problem = _in_plain_words(error)
    if "text/html" not in request.headers.get("accept", ""):
        return await problems.respond(request, problem)
    if problem.code == SIGNED_OUT:
        return RedirectResponse(f"/sign-in?next={quote(path)}" if request.method == "GET" else "/sign-in", 303)
    api = request.app.state.api
    if isinstance(problem, Question):
        page = render(api, "question", question=problem.detail, fields=problem.fields, back=problem.back, path=path)
    else:
        page = render(api, "problem", problem=problem, request_id=request_ids.current.get())
    page.status_code = problem.status_code
    page.headers.update(problem.headers or {})
    return page


def _in_plain_words(error: Exception) -> problems.Problem:
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        field = next((part for part in reversed(first["loc"]) if str(part).replace("_", "").isalpha()), "form")
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        return problems.Problem(422, "invalid_request", f"Check the {str(field).replace('_', ' ')}: {cause}.")
    problem = problems.as_problem(error)
    if problem.status_code in (404, 405):
        detail = "There is nothing at this address. It may have been deleted, or belong to another workspace."
        return problems.Problem(problem.status_code, problem.code, detail, dict(problem.headers or {}))
    return problem
