"""Signing up, in and out: by a mailed link, by a link made with a key, or with the key itself."""

import re
from datetime import timedelta

from fastapi import APIRouter, Response

from octavo_api.access import actors, confirmations, keys, sessions
from octavo_api.access.actors import Permission, public, requires
from octavo_api.access.authentication import admit
from octavo_api.access.sessions import Holder
from octavo_api.console.browser import CUSTOMER, OPERATOR, Anyone, Customer, Operator, Visit, signed_in
from octavo_api.members import owners
from octavo_api.notifications.channels import set_address
from octavo_api.web import rate_limits, tasks, unknown_secrets
from octavo_api.web.domain.buckets import Allowance
from octavo_api.web.problems import Problem
from octavo_database import Transaction

router = APIRouter()
_OWN_PAGE = re.compile(r"(/[\w-]+)+", re.ASCII)
_LAPSED = "That link was used already, or is too old. Sign in here instead."


@router.get("/sign-in")
@public
async def sign_in_page(visit: Anyone, next: str = "") -> Response:
    return await visit.sign_in_page(next)


@router.post("/sign-in/key")
@public
async def sign_in_with_key(visit: Anyone) -> Response:
    api, key = visit.api, visit.field("key")
    if not (actor := actors.OPERATOR if keys.is_operators(api, key) else await keys.look_up(api, key)):
        raise Problem(403, "unknown_key", "That key is not known. Copy all of it, and check that it was not revoked.")
    return await _open_session(visit, sessions.holder_of(api, admit(api, actor, visit.request)), visit.field("next"))


@router.post("/sign-in/email")
@public
async def mail_a_link(visit: Anyone) -> Response:
    api, settings = visit.api, visit.api.console
    address, lifetime = owners.normalise(visit.field("email")), timedelta(minutes=settings.mailed_link_minutes)
    destination = visit.field("next") if _OWN_PAGE.fullmatch(visit.field("next")) else None
    limits = {
        f"mail for {unknown_secrets.address()}": settings.sign_in_mails_per_client,
        f"mail to {confirmations.mailbox(address)}": settings.sign_in_mails_per_address,
    }

    def send(tx: Transaction) -> None:
        if not tasks.mail_is_set_up(tx):
            raise Problem(409, "no_mail", "This service is not set up to send email. Sign in with an API key.")
        for name, most in limits.items():
            refusal = "Too many sign-in links were asked for. Use one that was already sent."
            rate_limits.take(tx, keys.digest(name).hex(), Allowance(most / 3600, most), refusal)
        # The answer is the same either way, so that nobody learns who is a customer.
        if settings.sign_up or tx.value("SELECT true FROM owners WHERE email = %(email)s", email=address):
            token, _ = sessions.issue(tx, "link", Holder(email=address), lifetime, destination)
            tasks.send_link(tx, address, sessions.link(api, token), lifetime.total_seconds())

    await api.run(send)
    return visit.go("/sign-in/sent", f"We sent a link to {address}." if settings.sign_up else None)


@router.get("/sign-in/sent")
@public
async def link_sent(visit: Anyone) -> Response:
    return await visit.page("members/link_sent", minutes=round(visit.api.console.mailed_link_minutes))


@router.get("/sign-in/{link}")
@public
async def open_link(visit: Anyone, link: str) -> Response:
    api, request = visit.api, visit.request
    found, present = await sessions.look_up(api, "link", link), await signed_in(api, request, CUSTOMER)
    if not found:
        return visit.go("/") if present else visit.go("/sign-in", _LAPSED)
    # Mail scanners open links, and another site could send someone into a workspace that is not theirs. So those ask first.
    asked_for = request.headers.get("sec-fetch-site", "none") == "none"
    if found.email or not asked_for or (present and found.workspace_id not in (None, present.actor.workspace_id)):
        return await visit.page("members/link", link=found)
    return await use_link(visit, link)


@router.post("/sign-in/{link}")
@public
async def use_link(visit: Anyone, link: str) -> Response:
    if not (found := await sessions.look_up(visit.api, "link", link)):
        return visit.go("/sign-in", _LAPSED)
    return await _open_session(
        visit, Holder(found.email, found.key_id, found.operator), found.destination or "", link=link
    )


def _sign_up(tx: Transaction, address: str) -> None:
    if not owners.is_taken(tx, address):
        workspace_id = tx.value(
            """WITH made AS (INSERT INTO workspaces (id, name) VALUES (gen_random_uuid(), %(email)s) RETURNING id)
               INSERT INTO owners SELECT %(email)s, id FROM made RETURNING workspace_id""",
            email=address,
        )
        set_address(tx, workspace_id, address)


async def _open_session(visit: Visit, holder: Holder, then: str = "", *, link: str | None = None) -> Response:
    settings = visit.api.console
    cookie, home, lifetime = (
        (OPERATOR, "/operator", timedelta(hours=settings.operator_session_hours))
        if holder.operator
        else (CUSTOMER, "/", timedelta(days=settings.session_days))
    )

    def begin(tx: Transaction) -> str:
        if link and not sessions.end(tx, link):
            raise Problem(409, "link_used", "That link was used just now. Ask for a new one.")
        if holder.email and settings.sign_up:
            _sign_up(tx, holder.email)
        sessions.end(tx, visit.request.cookies.get(cookie, ""))
        return sessions.issue(tx, "session", holder, lifetime)[0]

    token = await visit.api.run(begin)
    fits = _OWN_PAGE.fullmatch(then) and then.startswith("/operator") == bool(holder.operator)
    response = visit.go(then if fits else home)
    visit.set_cookie(response, cookie, token, lifetime)
    return response


@router.post("/sign-out")
@requires(Permission.READ)
async def sign_out(visit: Customer) -> Response:
    return await _end_sessions(visit)


async def _end_sessions(visit: Visit) -> Response:
    response = visit.go("/sign-in", "You are signed out.")
    for cookie in (CUSTOMER, OPERATOR):
        await visit.api.run(sessions.end, visit.request.cookies.get(cookie, ""))
        visit.set_cookie(response, cookie, "", timedelta(0))
    return response


@router.post("/operator/sign-out")
@requires(Permission.OPERATE)
async def sign_operator_out(visit: Operator) -> Response:
    return await _end_sessions(visit)
