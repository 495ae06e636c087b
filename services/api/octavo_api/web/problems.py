"""Every error is an RFC 9457 problem that names its cause and its remedy."""

import logging
import math
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python
from starlette.exceptions import HTTPException as StarletteException
from starlette.requests import ClientDisconnect

from octavo_api.web import request_ids

log = logging.getLogger(__name__)
RETRY_SOON = {"Retry-After": "2"}


class ProblemBody(BaseModel):
    """An RFC 9457 problem."""

    model_config = ConfigDict(title="Problem", use_attribute_docstrings=True)

    type: str
    title: str
    status: int
    code: str
    """Stable, for programs to match."""
    detail: str
    """The cause and the remedy, for people."""
    request_id: str
    """Finds the request in the logs."""

    @classmethod
    def of(cls, status: int, code: str, detail: str, request_id: str) -> "ProblemBody":
        kind, title = f"urn:octavo:problem:{code}", HTTPStatus(status).phrase
        return cls(type=kind, title=title, status=status, code=code, detail=detail, request_id=request_id)


class Conflict(BaseModel):
    """One place that two people changed differently. Null stands for no entry."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    key: int | str
    """A segment's index from 0, a term, or a field's name."""
    yours: Any
    theirs: Any
    """What is stored now."""


class ConflictBody(ProblemBody):
    """To keep your own text, send `merged` with `If-Match` set to `version`."""

    model_config = ConfigDict(title="ConflictProblem")

    conflicts: list[Conflict] = []
    merged: list[Any] | dict[str, Any] | None = None
    """Your changes, and all others that do not meet them."""
    version: str | None = None


class Problem(HTTPException):
    def __init__(self, status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, detail, headers)
        self.code = code
        self.members: dict[str, object] = {}
        """What the answer holds besides the usual members."""


def not_found(what: str) -> Problem:
    return Problem(404, "not_found", f"There is no such {what}. Check the ID, and that the key is its workspace's.")


def too_many(what: str, seconds: float) -> Problem:
    wait = math.ceil(seconds)
    when = f"{wait} s" if wait < 120 else f"{math.ceil(wait / 60)} minutes"
    return Problem(429, "rate_limited", f"{what} Try again in {when}.", {"Retry-After": str(wait)})


def unavailable() -> Problem:
    return Problem(
        503, "unavailable", "Our storage cannot be reached just now. Send the same request again shortly.", RETRY_SOON
    )


def as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case RequestValidationError():
            causes = (f"{'.'.join(map(str, it['loc'][1:] or it['loc']))}: {it['msg']}" for it in error.errors()[:5])
            return Problem(422, "invalid_request", f"{'; '.join(causes)}. Mend that and send it again; see /docs.")
        case StarletteException():
            code = HTTPStatus(error.status_code).name.lower()
            return Problem(
                error.status_code, code, f"{error.detail}. See /docs for the routes.", dict(error.headers or {})
            )
        case ClientDisconnect():
            return Problem(400, "cut_off", "The request was cut off. Send it again.")
    log.error("A request failed", exc_info=error, extra={"request_id": request_ids.current.get()})
    if isinstance(error, OSError):
        return unavailable()
    detail = "Something went wrong on our side, and was logged. It is safe to try again."
    return Problem(500, "internal_error", detail, {"Connection": "close"})  # which uvicorn does, without saying so


async def respond(_request: Request, error: Exception) -> JSONResponse:
    problem = as_problem(error)
    status, detail = problem.status_code, problem.detail.encode(errors="replace").decode()
    body = ProblemBody.of(status, problem.code, detail, request_ids.current.get())
    content = body.model_dump() | to_jsonable_python(problem.members)
    return JSONResponse(content, status, problem.headers, media_type="application/problem+json")


def install(app: FastAPI, respond: Callable[[Request, Exception], Awaitable[Response]]) -> None:
    for kind in (StarletteException, RequestValidationError, ValidationError, ClientDisconnect, OSError, Exception):
        app.add_exception_handler(kind, respond)
