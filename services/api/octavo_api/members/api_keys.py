"""Listing, rotating and revoking API keys, and turning one into a link to the console."""

from datetime import timedelta

from octavo_api.access import activity, confirmations, keys, sessions
from octavo_api.access.actors import Actor, Permission, public, requires
from octavo_api.access.authentication import Caller, EitherCaller, OperatorCaller
from octavo_api.access.domain.roles import Grant
from octavo_api.members import addresses
from octavo_api.members import service as members
from octavo_api.members.schemas import IssuedKey, Key, NewKey, Rotation, SignInLink
from octavo_api.web import tasks
from octavo_api.web.context import Api, Context
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, identifier
from octavo_database import Transaction


def issue(tx: Transaction, workspace_id: str, name: str, grant: Grant, member_id: str | None = None) -> IssuedKey:
    key = keys.new_secret(grant, "oct_")
    row = tx.first(
        """INSERT INTO api_keys (workspace_id, digest, hint, name, role, book_ids, member_id)
           VALUES (%(workspace)s, %(digest)s, %(hint)s, %(name)s, %(role)s, %(books)s, %(member)s) RETURNING *""",
        workspace=workspace_id,
        digest=keys.digest(key),
        hint=key[:8],
        name=name,
        role=grant.role,
        books=grant.books,
        member=member_id,
    )
    activity.record(tx, workspace_id, "key_created", members.described(f"“{name}”", grant))
    return IssuedKey(**row._mapping, api_key=key)


def _live(tx: Transaction, workspace_id: str) -> list[Key]:
    rows = tx.all(
        f"SELECT * FROM api_keys WHERE workspace_id = %(id)s AND {keys.LIVE} ORDER BY created_at, id", id=workspace_id
    )
    by_mail = addresses.of_owners(tx, workspace_id) and tasks.mail_is_set_up(tx)
    owners = {row.id for row in rows if Grant.of(row.role, row.book_ids) == Grant()}
    lasting = {row.id for row in rows if row.id in owners and row.expires_at is None}
    return [
        Key(**row._mapping, last_way_in=row.id in owners and not by_mail and not lasting - {row.id}) for row in rows
    ]


@requires(Permission.MANAGE)
async def list_keys(api: Context, actor: Caller) -> Listing[Key]:
    """All that work, oldest first."""
    return Listing(items=await api.run(_live, actor.workspace_id), next_cursor=None)


def _check_room(tx: Transaction, workspace_id: str, most: int, *, retiring: bool = False) -> None:
    """Keys in their grace period are counted apart, so that a workspace at its limit can still rotate them all."""
    confirmations.lock_unless_erased(tx, workspace_id)
    which, words = ("expires_at > now()", "keys in their grace period") if retiring else ("expires_at IS NULL", "keys")
    count = tx.value(f"SELECT count(*) FROM api_keys WHERE workspace_id = %(id)s AND {which}", id=workspace_id)
    if count >= most:
        raise Problem(
            409, "too_many_keys", f"This workspace has {count} {words}, which is the limit. Revoke one first."
        )


@requires(Permission.MANAGE)
async def create_key(api: Context, actor: Caller, key: NewKey) -> IssuedKey:
    """Only its hash is stored, so a repeat cannot show it again, and makes another key."""
    actor.refuse_token()

    def create(tx: Transaction) -> IssuedKey:
        _check_room(tx, actor.workspace_id, api.settings.keys_per_workspace)
        members.check_books(tx, actor.workspace_id, key.grant)
        if member_id := str(key.member_id) if key.member_id else actor.member_id:
            holder = members.find(tx, actor.workspace_id, member_id)
            if not Grant.of(holder.role, holder.book_ids).covers(key.grant):
                detail = f"This key could do more than {holder.email} may. Give it their role and books, or less."
                raise Problem(422, "key_exceeds_member", detail)
        return issue(tx, actor.workspace_id, key.name, key.grant, member_id)

    return await api.run(create)


def _retire(tx: Transaction, workspace_id: str, key_id: str, in_seconds: int, *, once: bool) -> Key:
    values = {"id": identifier(key_id, "key"), "workspace": workspace_id}
    query = (
        f"SELECT * FROM api_keys WHERE id = %(id)s AND workspace_id = %(workspace)s AND {keys.LIVE} FOR NO KEY UPDATE"
    )
    if not (before := tx.first(query, **values)):
        raise not_found("key")
    if once and before.expires_at:
        raise Problem(409, "already_rotated", "This key was rotated already. Rotate its successor, or revoke it.")
    activity.record(tx, workspace_id, "key_rotated" if once else "key_revoked", f"“{before.name}”")
    keys.announce_change(tx, workspace_id)
    statement = "UPDATE api_keys SET expires_at = now() + %(seconds)s * interval '1s' WHERE id = %(id)s RETURNING *"
    return Key(**tx.first(statement, seconds=in_seconds, **values)._mapping)


def _rotate(tx: Transaction, workspace_id: str, key_id: str, grace_seconds: int = 0) -> IssuedKey:
    confirmations.lock(tx, workspace_id)  # or its holder could lose a right, and the new key keep it
    old = _retire(tx, workspace_id, key_id, grace_seconds, once=True)
    return issue(tx, workspace_id, old.name, Grant.of(old.role, old.book_ids), old.member_id)


@requires(Permission.MANAGE)
async def rotate_key(api: Context, actor: Caller, key_id: str, rotation: Rotation | None = None) -> IssuedKey:
    """Make a new key of the same name, and end this one: at once, or after a grace period."""
    actor.refuse_token()
    grace_seconds = rotation.grace_seconds if rotation else 0

    def replace(tx: Transaction) -> IssuedKey:
        if grace_seconds:
            _check_room(tx, actor.workspace_id, api.settings.keys_per_workspace, retiring=True)
        return _rotate(tx, actor.workspace_id, key_id, grace_seconds)

    return await api.run(replace)


@requires(Permission.MANAGE)
async def rotate_in_session(api: Api, actor: Actor, key_id: str, session: str) -> IssuedKey:
    """Whoever rotates the key that they signed in with stays signed in."""

    def replace(tx: Transaction) -> IssuedKey:
        key = _rotate(tx, actor.workspace_id, key_id)
        sessions.move(tx, session, identifier(key_id, "key"), key.id)
        return key

    return await api.run(replace)


@requires(Permission.MANAGE)
async def revoke_key(api: Context, actor: Caller, key_id: str) -> Key:
    """It stops working at once, as do the console sessions that were opened with it. Look at `last_way_in` first."""

    def revoke(tx: Transaction) -> Key:
        last = {it.id for it in _live(tx, actor.workspace_id) if it.last_way_in}
        key = _retire(tx, actor.workspace_id, key_id, 0, once=False)
        return key.model_copy(update={"last_way_in": key.id in last})

    return await api.run(revoke)


@requires(Permission.OPERATE)
async def create_workspace_key(api: Context, actor: OperatorCaller, workspace_id: str, key: NewKey) -> IssuedKey:
    """For a customer who has lost theirs."""
    return await create_key(api, actor.acting_for(identifier(workspace_id, "workspace")), key)


@public
async def create_sign_in_link(api: Context, actor: EitherCaller) -> SignInLink:
    """A link that signs a browser in to the console, once. Made with the operator's key, it opens the operator's pages."""
    actor.refuse_token()
    holder = sessions.holder_of(api, actor)
    token, expires_at = await api.run(sessions.issue, "link", holder, timedelta(hours=api.console.key_link_hours))
    return SignInLink(url=sessions.link(api, token), expires_at=expires_at)
