"""The people of a workspace: inviting them, changing their roles and removing them, and the log of what they did."""

import secrets
from datetime import timedelta

from octavo_api.access import activity, confirmations, keys
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.access.domain.roles import Grant
from octavo_api.members import addresses
from octavo_api.members.schemas import Access, Activity, Invitation, InvitedMember, Member
from octavo_api.web import tasks
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, Paging, identifier
from octavo_database import Row, Transaction

_MEMBERS = """SELECT *, CASE WHEN invited_until IS NULL THEN 'active' WHEN invited_until > now() THEN 'invited' ELSE 'expired'
                        END AS state FROM members WHERE workspace_id = %(workspace)s"""


def find(tx: Transaction, workspace_id: str, member_id: str) -> Member:
    if row := tx.first(f"{_MEMBERS} AND id = %(id)s", workspace=workspace_id, id=identifier(member_id, "member")):
        return Member(**row._mapping)
    raise not_found("member")


def check_books(tx: Transaction, workspace_id: str, grant: Grant) -> None:
    query = "SELECT count(*) FROM uploads WHERE workspace_id = %(id)s AND id = ANY(%(books)s::uuid[])"
    if grant.books and tx.value(query, id=workspace_id, books=grant.books) < len(grant.books):
        raise not_found("book")


def described(name: str, grant: Grant) -> str:
    return f"{name} as {grant.role}" + ("" if grant.books is None else f" of {len(grant.books)} of the books")


@requires(Permission.MANAGE)
async def list_members(api: Context, actor: Caller) -> Listing[Member]:
    """All of them, oldest first, and those who are invited."""
    rows = await api.run(lambda tx: tx.all(f"{_MEMBERS} ORDER BY created_at, id", workspace=actor.workspace_id))
    return Listing(items=[Member(**row._mapping) for row in rows], next_cursor=None)


def _mail_invitation(tx: Transaction, api: Api, workspace_id: str, member: Member) -> InvitedMember:
    """Only the mail holds the link, never the answer: it signs in as that person, who may have other workspaces."""
    token, lifetime = secrets.token_urlsafe(32), timedelta(days=api.console.invitation_days)
    confirmations.limit_mail(
        tx, api, f"invitations for {workspace_id}", api.console.invitations_per_workspace, member.email
    )
    statement = "UPDATE members SET invitation = %(digest)s, invited_until = now() + %(lifetime)s WHERE id = %(id)s"
    tx.execute(statement, id=member.id, digest=keys.digest(token), lifetime=lifetime)
    if mailed := tasks.mail_is_set_up(tx):
        tasks.send_link(
            tx, member.email, f"{api.public_url}/invitation/{token}", lifetime.total_seconds(), "invitation"
        )
    activity.record(tx, workspace_id, "member_invited", described(member.email, Grant.of(member.role, member.book_ids)))
    return InvitedMember(**dict(find(tx, workspace_id, member.id)), mailed=mailed)


@requires(Permission.MANAGE)
async def invite_member(api: Context, actor: Caller, invitation: Invitation) -> InvitedMember:
    """Mail the person a link with which they join. A repeat gives the same member, and mails only if that link has expired."""
    actor.refuse_token()
    email, grant, workspace_id = addresses.normalise(invitation.email), invitation.grant, actor.workspace_id

    def invite(tx: Transaction) -> InvitedMember:
        confirmations.lock(tx, workspace_id)
        check_books(tx, workspace_id, grant)
        present = {row.email: Member(**row._mapping) for row in tx.all(_MEMBERS, workspace=workspace_id)}
        if member := present.get(email):
            if Grant.of(member.role, member.book_ids) != grant:
                detail = (
                    f"{email} is a member or invited already, with another role or other books. Change that member."
                )
                raise Problem(409, "already_member", detail)
            if member.state != "expired":
                return InvitedMember(**dict(member), mailed=False)
        elif len(present) >= api.console.members_per_workspace:
            detail = f"This workspace has {len(present)} people, which is the limit. Remove one first."
            raise Problem(409, "too_many_members", detail)
        else:
            member_id = tx.value(
                """INSERT INTO members (workspace_id, email, role, book_ids, invited_until)
                   VALUES (%(workspace)s, %(email)s, %(role)s, %(books)s, now()) RETURNING id""",
                workspace=workspace_id,
                email=email,
                role=grant.role,
                books=grant.books,
            )
            member = find(tx, workspace_id, member_id)
        return _mail_invitation(tx, api, workspace_id, member)

    return await api.run(invite)


@requires(Permission.MANAGE)
async def resend_invitation(api: Context, actor: Caller, member_id: str) -> InvitedMember:
    """Mail a new link. The earlier one stops working."""

    def resend(tx: Transaction) -> InvitedMember:
        confirmations.lock(tx, actor.workspace_id)
        if (member := find(tx, actor.workspace_id, member_id)).state == "active":
            raise Problem(
                409, "already_member", f"{member.email} has joined already, and can sign in with that address."
            )
        return _mail_invitation(tx, api, actor.workspace_id, member)

    return await api.run(resend)


def _keep_an_owner(tx: Transaction, workspace_id: str, member: Member) -> None:
    if addresses.of_owners(tx, workspace_id) == [member.email]:
        detail = f"{member.email} is the last owner, and a workspace must keep one. Make somebody else an owner first."
        raise Problem(409, "last_owner", detail)


@requires(Permission.MANAGE)
async def change_member(api: Context, actor: Caller, member_id: str, access: Access) -> Member:
    """Give them another role, or other books. It applies at once, and those of their keys that can do more end."""
    grant, workspace_id = access.grant, actor.workspace_id

    def change(tx: Transaction) -> Member:
        confirmations.lock(tx, workspace_id)
        member = find(tx, workspace_id, member_id)
        before = Grant.of(member.role, member.book_ids)
        if grant == before:
            return member
        if not before.covers(grant):
            actor.refuse_token()
        _keep_an_owner(tx, workspace_id, member)
        check_books(
            tx, workspace_id, Grant(book_ids=(grant.book_ids or frozenset()) - (before.book_ids or frozenset()))
        )
        statement = "UPDATE members SET role = %(role)s, book_ids = %(books)s WHERE id = %(id)s"
        tx.execute(statement, id=member.id, role=grant.role, books=grant.books)
        held = tx.all("SELECT id, role, book_ids FROM api_keys WHERE member_id = %(id)s", id=member.id)
        ended = [key.id for key in held if not grant.covers(Grant.of(key.role, key.book_ids))]
        tx.execute("DELETE FROM api_keys WHERE id = ANY(%(ids)s::uuid[])", ids=ended)
        keys.announce_change(tx, workspace_id)
        activity.record(tx, workspace_id, "member_changed", described(member.email, grant))
        return find(tx, workspace_id, member.id)

    return await api.run(change)


def _remove(tx: Transaction, workspace_id: str, member_id: str, action: str) -> Member:
    confirmations.lock(tx, workspace_id)
    member = find(tx, workspace_id, member_id)
    _keep_an_owner(tx, workspace_id, member)
    tx.execute("DELETE FROM members WHERE id = %(id)s", id=member.id)  # with their keys and sessions
    statement = "UPDATE mail_settings SET address = NULL WHERE workspace_id = %(id)s AND lower(address) = %(email)s"
    tx.execute(statement, id=workspace_id, email=member.email)
    keys.announce_change(tx, workspace_id)
    activity.record(tx, workspace_id, action, member.email)
    return member


@requires(Permission.MANAGE)
async def remove_member(api: Context, actor: Caller, member_id: str) -> Member:
    """Their sessions, keys and event streams end at once. The last owner cannot be removed."""
    return await api.run(_remove, actor.workspace_id, member_id, "member_removed")


@requires(Permission.READ)
async def leave(api: Api, actor: Actor) -> None:
    if not (actor.email and actor.member_id):
        raise Problem(409, "not_a_member", "You signed in with a key, and not as a person. Ask an owner to revoke it.")
    await api.run(_remove, actor.workspace_id, actor.member_id, "member_left")


def _entry(row: Row) -> Activity:
    return Activity(**row._mapping, time=row.created_at, amount=row.amount_micros)


@requires(Permission.MANAGE)
async def list_activity(api: Context, actor: Caller, window: Paging) -> Listing[Activity]:
    """Who did what, newest first: whatever spends or moves money, changes people, keys or webhooks, or deletes."""
    query = """SELECT *, (SELECT coalesce(title, file_name) FROM pipeline.books_view b WHERE b.id = book_id) AS title
               FROM activity WHERE workspace_id = %(id)s"""
    return await api.run(window.by_time, query, _entry, id=actor.workspace_id)
