"""The workspace's people, and the log of what they did."""

from typing import Any

from fastapi import APIRouter, Response

from octavo_api.access.actors import Permission, requires
from octavo_api.books import actions
from octavo_api.console.browser import Customer, Visit
from octavo_api.members import api_keys
from octavo_api.members import service as members
from octavo_api.members.schemas import Access, Invitation, InvitedMember, NewKey
from octavo_api.web.shapes import Window

router = APIRouter()
_ROWS, _BOOKS = 50, 300


@router.get("/people")
@requires(Permission.MANAGE)
async def people_page(visit: Customer) -> Response:
    books = (await actions.list_books(visit.api, visit.actor, Window(limit=_BOOKS))).items
    people = (await members.list_members(visit.api, visit.actor)).items
    return await visit.page("members/people", people=people, books=books, own_id=visit.actor.member_id)


def _access(visit: Visit) -> dict[str, Any]:
    return {"role": visit.field("role") or "owner", "book_ids": visit.fields("book") or None}


def _sent(visit: Visit, member: InvitedMember) -> Response:
    notice = f"We sent an invitation to {member.email}."
    return visit.go("/people", notice if member.mailed else f"{member.email} is on the list. No mail was sent.")


@router.post("/people")
@requires(Permission.MANAGE)
async def invite(visit: Customer) -> Response:
    invitation = Invitation(email=visit.field("email"), **_access(visit))
    return _sent(visit, await members.invite_member(visit.api, visit.actor, invitation))


@router.post("/people/{member_id}/invitation")
@requires(Permission.MANAGE)
async def invite_again(visit: Customer, member_id: str) -> Response:
    return _sent(visit, await members.resend_invitation(visit.api, visit.actor, member_id))


@router.post("/people/{member_id}")
@requires(Permission.MANAGE)
async def change(visit: Customer, member_id: str) -> Response:
    member = await members.change_member(visit.api, visit.actor, member_id, Access(**_access(visit)))
    own = member.id == visit.actor.member_id
    return visit.go("/" if own else "/people", f"The role and books of {member.email} are saved.")


@router.post("/people/{member_id}/remove")
@requires(Permission.MANAGE)
async def remove(visit: Customer, member_id: str) -> Response:
    member = await members.remove_member(visit.api, visit.actor, member_id)
    return visit.go("/people", f"{member.email} is removed, with their sessions and keys.")


@router.post("/settings/keys")
@requires(Permission.MANAGE)
async def create_key(visit: Customer) -> Response:
    wanted = {"name": visit.field("name"), "member_id": visit.field("member") or None, **_access(visit)}
    key = await api_keys.create_key(visit.api, visit.actor, NewKey(**wanted))
    return await visit.page(
        "new_key", name=key.name, key=key.api_key, back="/people" if wanted["member_id"] else "/settings"
    )


@router.post("/settings/leave")
@requires(Permission.READ)
async def leave(visit: Customer) -> Response:
    await members.leave(visit.api, visit.actor)
    return visit.go("/sign-in", "You have left that workspace.")


@router.get("/people/activity")
@requires(Permission.MANAGE)
async def activity_page(visit: Customer, cursor: str | None = None) -> Response:
    return await visit.page(
        "members/activity", entries=await members.list_activity(visit.api, visit.actor, Window(cursor, _ROWS))
    )
