"""Adds to FastAPI's document what holds for every route: the problems that it can answer with, and examples."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from octavo_api.openapi.examples import example
from octavo_api.web.problems import ConflictBody, ProblemBody

Json = dict[str, Any]

_INTRODUCTION = """\
Upload a book, see its exact price, pay from a wallet and download the translation.

- Send your key as `Authorization: Bearer KEY`. An ID that belongs to another workspace is a 404.
- A key has a role. What that may not do is a 403, and a proofreader is shown null for every price.
- Money is a decimal string of US dollars. Times are RFC 3339, in UTC.
- A list has `items` and a `next_cursor`. Pass that as `?cursor=` for the next page, until it is null.
- A command answers 200 or 201 with the resource, 202 if its outcome is still on its way, and 409 if it is refused.
- Repeating an upload, a start or a top-up does no harm. To say that a repeat is meant, send a new `Idempotency-Key`.
- A page, glossary or style has an `ETag`. Send it as `If-Match`, and your edit is merged with those made since.
- An error is an RFC 9457 problem, with a stable `code` and a `detail` that names the remedy.
- A field or parameter that a route does not read is a 422, or else is named in the answer's `Octavo-Ignored` header.
- Every answer has an `X-Request-ID`: yours, if you sent one.
"""
_TAGS = {
    "Books": "A book's life, from upload to deletion.",
    "Pages": "The unit of work and of billing: read, correct and redo.",
    "Search": "Find a text in a book, and replace it everywhere.",
    "Files": "The translation as a file.",
    "Editions": "Metadata, covers, the check before publishing, and the files for a shop and a printer.",
    "Glossaries and style": "One voice through a book.",
    "Notes": "What the reading of a book found: its people, terms and forms of address.",
    "Comments": "What people say of a paragraph, and their replies.",
    "Review": "Reading chapters, approving pages, and redoing one paragraph.",
    "Series": "Books that share a glossary, a style and notes for each language.",
    "Wallet": "Credit, and how it is bought and spent.",
    "Invoices": "Billing details, and a numbered document for every payment and refund.",
    "Workspace": "Taking all of it away, and erasing it.",
    "Shop": "Who sells, at what price, on what terms and within which limits.",
    "Notifications": "What happened, in an inbox, by email and by webhook.",
    "People and keys": "Who has access to a workspace, in which role, and what they did.",
    "Payment providers": "What Stripe and CoinPayments call. Each signs its requests.",
    "Operator": "Running the service. These routes take the operator's key.",
}
_PROBLEMS = {
    400: ("BadRequest", "bad_request", "The body cannot be read, or its signature is wrong."),
    401: ("Unauthorized", "unauthorized", "The key or token is missing, revoked or not known."),
    403: ("Forbidden", "forbidden", "The key or token is good, but not for this."),
    404: ("NotFound", "not_found", "There is no such thing in this workspace."),
    409: ("Refused", "book_cancelled", "It cannot be done in the present state."),
    412: (
        "Conflict",
        "edit_conflict",
        "It has changed since the version in `If-Match`, in a place that you changed too.",
    ),
    413: ("TooLarge", "too_large", "The body is over the limit."),
    422: ("Invalid", "invalid_request", "A value is missing or wrong."),
    429: ("RateLimited", "rate_limited", "Too many requests. Wait as `Retry-After` says."),
    503: ("Unavailable", "unavailable", "A passing outage. Send the same request again after `Retry-After`."),
}


def operations(document: Json) -> Iterator[tuple[str, str, Json]]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def complete(document: Json) -> Json:
    document["info"] = {"title": "Octavo", "version": version("octavo"), "description": _INTRODUCTION}
    schemas = document["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError", "ProblemBody"):
        schemas.pop(name, None)
    schemas["Problem"] = ProblemBody.model_json_schema()
    schemas["ConflictProblem"] = ConflictBody.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas |= schemas["ConflictProblem"].pop("$defs")
    document["components"]["responses"] = {name: _problem(status) for status, (name, _, _) in _PROBLEMS.items()}
    for method, path, operation in operations(document):
        operation["summary"] = operation["summary"].capitalize().replace("top up", "top-up").replace("xliff", "XLIFF")
        operation["tags"] = operation["tags"][-1:]
        responses = operation["responses"]
        responses.pop("422", None)
        for status in _problems_of(method, path, operation):
            responses[str(status)] = {"$ref": f"#/components/responses/{_PROBLEMS[status][0]}"}
        for part in (operation.get("requestBody", {}), *responses.values()):
            if part.get("description") == "Successful Response":
                part["description"] = "The result."
            if (media := part.get("content", {}).get("application/json")) and media.get("schema"):
                media["example"] = example(media["schema"], schemas)
    document["tags"] = [{"name": name, "description": description} for name, description in _TAGS.items()]
    return document


def _problems_of(method: str, path: str, operation: Json) -> list[int]:
    writes, secured = method != "GET", "security" in operation
    possible = {
        400: writes,
        401: secured,
        403: secured,
        404: "{" in path or writes,
        409: writes or path.endswith(("/download", "/layout", "/picture", "/xliff", "_id}")),
        412: any(it["name"] == "If-Match" for it in operation.get("parameters", ())),
        413: writes,
        422: writes or "parameters" in operation,
        429: secured,
        503: True,
    }
    return [status for status, can in possible.items() if can]


def _problem(status: int) -> Json:
    _, code, description = _PROBLEMS[status]
    shown = ProblemBody.of(status, code, description.replace("`", ""), "5f0c2b7e91d44a03b6c8e1aa").model_dump()
    schema = "ConflictProblem" if status == 412 else "Problem"
    media = {"schema": {"$ref": f"#/components/schemas/{schema}"}, "example": shown}
    response: Json = {"description": description, "content": {"application/problem+json": media}}
    if status in (429, 503):
        response["headers"] = {"Retry-After": {"description": "In seconds.", "schema": {"type": "integer"}}}
    return response
