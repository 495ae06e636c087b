"""One request from a browser: who it is from, its form, and the ways to answer it.

A view gets its visit as `Anyone`, `Customer` or `Operator`. Each checks a posted form's token, so that no view can forget.
"""

import hmac
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from itsdangerous import BadData, URLSafeSerializer
from starlette.datastructures import FormData, UploadFile

from octavo_api.access import sessions
from octavo_api.access.actors import Actor, Permission
from octavo_api.access.authentication import admit, suspended
from octavo_api.console.rendering import render
from octavo_api.members.sign_in import workspaces_of
from octavo_api.notifications.inbox import count_unread
from octavo_api.wallet.service import read_wallet
from octavo_api.web import tasks
from octavo_api.web.context import Api, Context
from octavo_api.web.idempotency import Repeats, fingerprint
from octavo_api.web.problems import Problem
from octavo_database import Row, Transaction
from octavo_segments import NOT_IN_XML

CUSTOMER, OPERATOR, BROWSER, _NOTICE = "octavo_session", "octavo_operator", "octavo_browser", "octavo_notice"
SIGNED_OUT = "signed_out"
_MOST_FIELDS = 50_000
"""A glossary has two for each term."""


class Question(Problem):
    """The form is carried out only once it is sent again, with this question in the field `confirmed`."""

    def __init__(self, question: str, fields: list[tuple[str, str]], back: str) -> None:
        super().__init__(409, "unconfirmed", question)
        self.fields, self.back = fields, back


@dataclass
class Visit:
    api: Api
    request: Request
    cookie: str
    """The secret that the visit's forms are bound to."""
    session: Row = None
    form: FormData = field(default_factory=FormData)

    @cached_property
    def actor(self) -> Actor:
        return sessions.actor_of(self.session)

    @property
    def token(self) -> str:
        return hmac.new(sessions.secret(self.api), f"form {self.cookie}".encode(errors="replace"), "sha256").hexdigest()

    @property
    def by_script(self) -> bool:
        return "octavo-script" in self.request.headers

    @property
    def repeats(self) -> Repeats:
        """A form that carries `once` has one effect, however often it is sent with the same values."""
        route = f"POST {self.request.url.path}"
        key = fingerprint(route, [(name, self.fields(name)) for name in self.form]).hex()
        return Repeats(self.api, route, key if self.field("once") else None)

    def fields(self, name: str) -> list[str]:
        return [NOT_IN_XML.sub("", value) for value in self.form.getlist(name) if isinstance(value, str)]

    def field(self, name: str) -> str:
        return "".join(self.fields(name)[:1]).strip()

    def file(self, name: str) -> UploadFile | None:
        file = self.form.get(name)
        return file if isinstance(file, UploadFile) and file.filename else None

    def ask(self, question: str, back: str) -> None:
        """Returns only if the visitor has agreed to these very words, so a sum that has changed is asked about again."""
        question = " ".join(NOT_IN_XML.sub("", question).split())
        if self.field("confirmed") != question:
            sent = [(name, value) for name in self.form if name != "confirmed" for value in self.fields(name)]
            raise Question(question, sent, back)

    async def page(self, template: str, /, **context: object) -> Response:
        notice = None
        with suppress(BadData, KeyError):
            notice = None if self.by_script else self._notices.loads(self.request.cookies[_NOTICE])
        shared = {
            "header": await self.api.run(self._header) if self.session else None,
            "may": {it.name.lower(): bool(self.session) and self.actor.may(it) for it in Permission},
            "notice": notice,
            "token": self.token,
            "once": secrets.token_hex(12),
            "path": self.request.url.path,
        }
        response = render(self.api, template, **shared | context)
        if notice:
            self.set_cookie(response, _NOTICE, "", timedelta(0))
        if not self.session:
            self.set_cookie(response, BROWSER, self.cookie)
        return response

    async def sign_in_page(self, then: str = "", template: str = "members/sign_in", **context: object) -> Response:
        by_mail = not then.startswith("/operator") and await self.api.run(tasks.mail_is_set_up)
        return await self.page(template, by_mail=by_mail, sign_up=self.api.console.sign_up, next=then, **context)

    def go(self, path: str, notice: str | None = None) -> Response:
        """The script is told where to go, since a redirect that it followed would use the notice up."""
        response = JSONResponse({"location": self.api.prefix + path}) if self.by_script else RedirectResponse(path, 303)
        if notice:
            self.set_cookie(response, _NOTICE, self._notices.dumps(notice), timedelta(minutes=1))
        return response

    def go_after(self, outcome: Response, path: str, notice: str | None = None) -> Response:
        """`outcome` is the response that was handed to a command."""
        return self.go(
            path, "That is accepted, and will show here in a moment." if outcome.status_code == 202 else notice
        )

    def set_cookie(self, response: Response, name: str, value: str, lifetime: timedelta | None = None) -> None:
        response.set_cookie(
            name,
            value,
            max_age=None if lifetime is None else round(lifetime.total_seconds()),
            path=self.api.prefix or "/",
            secure=self.api.public_url.startswith("https:") or self.request.url.scheme == "https",
            httponly=True,
            samesite="lax",
        )

    @property
    def _notices(self) -> URLSafeSerializer:
        return URLSafeSerializer(sessions.secret(self.api), salt="notice")

    def _header(self, tx: Transaction) -> dict[str, object]:
        if self.session.operator:
            return {"operator": True, "both": CUSTOMER in self.request.cookies}
        return {
            "operator": False,
            "suspended": self.actor.suspension and suspended(self.api, self.actor.suspension),
            "both": OPERATOR in self.request.cookies,
            "workspace": self.session.name if len(workspaces_of(tx, self.actor)) > 1 else None,
            "wallet": self.actor.may(Permission.SPEND) and read_wallet(tx, self.actor.workspace_id),
            "unread": self.actor.may(Permission.ADD_BOOKS)
            and count_unread(tx, self.actor.workspace_id, among_newest=100),
        }


async def chunks(file: UploadFile) -> AsyncIterator[bytes]:
    while chunk := await file.read(1 << 20):
        yield chunk


async def signed_in(api: Api, request: Request, cookie: str) -> Visit | None:
    token = request.cookies.get(cookie)
    session = token and await sessions.look_up(api, "session", token)
    if not token or not session or not (session.operator if cookie == OPERATOR else session.workspace_id):
        return None
    visit = Visit(api, request, token, session)
    admit(api, visit.actor, request)
    return visit


def _visit(cookie: str) -> Callable[..., AsyncIterator[Visit]]:
    async def visit(api: Context, request: Request) -> AsyncIterator[Visit]:
        if cookie == BROWSER:
            found = Visit(api, request, request.cookies.get(BROWSER) or secrets.token_urlsafe(24))
        elif known := await signed_in(api, request, cookie):
            found = known
        else:
            raise Problem(401, SIGNED_OUT, "You are signed out. Sign in again in another tab, then reload this page.")
        if request.method != "POST":
            yield found
            return
        stale = Problem(403, "stale_form", "This form is out of date, or came from another site. Reload the page.")
        if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
            raise stale
        async with request.form(max_files=2, max_fields=_MOST_FIELDS) as found.form:
            if not hmac.compare_digest(found.field("token").encode(), found.token.encode()):
                raise stale
            yield found

    return visit


Anyone = Annotated[Visit, Depends(_visit(BROWSER))]
Customer = Annotated[Visit, Depends(_visit(CUSTOMER))]
Operator = Annotated[Visit, Depends(_visit(OPERATOR))]
