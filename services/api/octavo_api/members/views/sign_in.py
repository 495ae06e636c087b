"""Signing up, in and out: by a mailed link, by a link made with a key, or with the key itself."""

import re
from datetime import timedelta

from fastapi import APIRouter, Response

from octavo_api.access import actors, keys, sessions
from octavo_api.access.actors import Permission, public, requires
from octavo_api.access.authentication import admit
from octavo_api.access.sessions import Holder
from octavo_api.console.browser import CUSTOMER, OPERATOR, Anyone, Customer, Operator, Visit, signed_in
from octavo_api.members import addresses, sign_in
from octavo_api.web.problems import Problem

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
    address, then = addresses.normalise(visit.field("email")), visit.field("next")
    await visit.api.run(sign_in.mail_link, visit.api, address, then if _OWN_PAGE.fullmatch(then) else None)
    return visit.go("/sign-in/sent", f"We sent a link to {address}." if visit.api.console.sign_up else None)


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
    if (
        not (found.key_id or found.operator)
        or not asked_for
        or (present and found.workspace_id not in (None, present.actor.workspace_id))
    ):
        return await visit.page("members/link", link=found)
    return await use_link(visit, link)


@router.post("/sign-in/{link}")
@public
async def use_link(visit: Anyone, link: str) -> Response:
    if not (found := await sessions.look_up(visit.api, "link", link)):
        return visit.go("/sign-in", _LAPSED)
    by_mail = not (found.key_id or found.operator)
    holder = Holder(email=found.email) if by_mail else sessions.holder_of(visit.api, sessions.actor_of(found))
    return await _open_session(visit, holder, found.destination or "", link=link)


@router.get("/invitation/{link}")
@public
async def invitation_page(visit: Anyone, link: str) -> Response:
    return await visit.page("members/invitation", invitation=await visit.api.run(sign_in.find_invitation, link))


@router.post("/invitation/{link}")
@public
async def accept_invitation(visit: Anyone, link: str) -> Response:
    return await _open_session(visit, await visit.api.run(sign_in.accept_invitation, link))


@router.post("/workspaces/{workspace_id}/switch")
@requires(Permission.READ)
async def switch_workspace(visit: Customer, workspace_id: str) -> Response:
    """A new session, so that a form which is still open in another tab is refused, and not applied to this workspace."""
    return await _open_session(visit, await sign_in.switch_workspace(visit.api, visit.actor, workspace_id))


async def _open_session(visit: Visit, holder: Holder, then: str = "", *, link: str | None = None) -> Response:
    settings = visit.api.console
    cookie, home, lifetime = (
        (OPERATOR, "/operator", timedelta(hours=settings.operator_session_hours))
        if holder.operator
        else (CUSTOMER, "/", timedelta(days=settings.session_days))
    )
    token = await visit.api.run(
        sign_in.open_session, visit.api, holder, lifetime, visit.request.cookies.get(cookie, ""), link
    )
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
