"""Every error is an RFC 9457 problem that names its cause and its remedy."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException as StarletteException
from starlette.requests import ClientDisconnect

log = logging.getLogger(__name__)
RETRY_SOON = {"Retry-After": "2"}


class ProblemBody(BaseModel):
    type: str
    title: str
    status: int
    code: str
    detail: str


class Problem(HTTPException):
    def __init__(self, status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, detail, headers)
        self.code = code


def not_found(what: str) -> Problem:
    return Problem(404, "not_found", f"There is no such {what}. Check the ID, and that the key is its workspace's.")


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
    log.error("A request failed", exc_info=error)
    if isinstance(error, OSError):
        return unavailable()
    return Problem(500, "internal_error", "Something went wrong on our side, and was logged. It is safe to try again.")


async def respond(_request: Request, error: Exception) -> JSONResponse:
    problem = as_problem(error)
    status = problem.status_code
    body = ProblemBody(
        type=f"urn:octavo:problem:{problem.code}",
        title=HTTPStatus(status).phrase,
        status=status,
        code=problem.code,
        detail=problem.detail.encode(errors="replace").decode(),
    )
    return JSONResponse(body.model_dump(), status, problem.headers, media_type="application/problem+json")


def install(app: FastAPI) -> None:
    for kind in (StarletteException, RequestValidationError, ClientDisconnect, OSError, Exception):
        app.add_exception_handler(kind, respond)
