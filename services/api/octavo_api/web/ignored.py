"""What a request sent that its route does not read. It is named in a header, or refused where ignoring it could do harm.

A route with a JSON body refuses unknown fields by itself (`shapes.Body`). This covers the query, the fields of an upload, and
a body sent to a route that takes none.
"""

import json
import re
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote

from fastapi import Depends, Request
from fastapi.routing import APIRoute

from octavo_api.web.problems import Problem

HEADER = "Octavo-Ignored"
# These routes give access or move money. With a field ignored they would give more of it than was asked for.
_STRICT = re.compile(
    r"/(keys|members|sign-in-links|sign-in-address|workspaces?|auto-top-up|webhook-endpoints|notification-settings"
    r"|top-ups|process|retry|redo)(/|$)"
)
_NAMES_SHOWN, _NAME_CHARACTERS = 20, 40


@dataclass(frozen=True)
class _Takes:
    query: Collection[str]
    lists: Collection[str]
    """The parameters that may be repeated."""
    form: Collection[str]
    body: bool
    strict: bool


_routes: dict[str, _Takes] = {}


def _takes(route: APIRoute) -> _Takes:
    if route.unique_id not in _routes:
        query = [*_query_fields(route.dependant)]
        content = (route.openapi_extra or {}).get("requestBody", {}).get("content", {})
        _routes[route.unique_id] = _Takes(
            query={it.alias for it in query},
            lists={it.alias for it in query if "list[" in str(it.field_info.annotation)},
            form=content.get("multipart/form-data", {}).get("schema", {}).get("properties", ()),
            body=bool(route.body_field or content) or route.path.startswith("/v1/webhooks/"),
            strict="GET" not in (route.methods or ()) and bool(_STRICT.search(route.path)),
        )
    return _routes[route.unique_id]


def _query_fields(dependant: Any) -> Iterator[Any]:
    yield from dependant.query_params
    for inner in dependant.dependencies:
        yield from _query_fields(inner)


def unread(sent: Iterable[str], known: Collection[str], lists: Collection[str] = ()) -> list[str]:
    """The unknown names, and those sent twice, of which only the last value is read."""
    return [name for name, times in Counter(sent).items() if name not in known or (times > 1 and name not in lists)]


def fields_of(body: bytes) -> list[str]:
    """The fields of a JSON object or a plain form. Anything else that is not empty is called `body`."""
    try:
        content = json.loads(body.strip() or "null")
    except (ValueError, RecursionError):
        form = re.fullmatch(rb"[\w.%+-]+=[!-~]*", body[:1000])
        return [name for name, _ in parse_qsl(form[0].decode(), keep_blank_values=True)] if form else ["body"]
    return list(content) if isinstance(content, dict) else ["body"] * bool(content)


def _listed(names: list[str]) -> str:
    return ", ".join(
        quote(name[:_NAME_CHARACTERS], safe="", errors="replace") or "%00" for name in names[:_NAMES_SHOWN]
    )


async def _check(request: Request) -> AsyncIterator[None]:
    takes = _takes(request.scope["route"])
    names = unread((name for name, _ in request.query_params.multi_items()), takes.query, takes.lists)
    if not takes.body and ("content-length" in request.headers or "transfer-encoding" in request.headers):
        names += fields_of(await request.body())
    if names and takes.strict:
        detail = (
            f"This route does not take {_listed(names)} there, or not twice. Ignoring that could grant more than you asked "
            "for, so nothing was done. See /docs for what it takes."
        )
        raise Problem(422, "unknown_field", detail)
    request.scope[HEADER] = _listed(names)
    yield
    if takes.form:  # the route has read it by now, having looked at the key first
        names += unread((name for name, _ in (await request.form()).multi_items()), takes.form)
        request.scope[HEADER] = _listed(names)


CHECK = Depends(_check, scope="function")
"""For every route of the API. The gateway adds the header, which this leaves in the request's scope."""
