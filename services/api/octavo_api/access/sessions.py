"""Sign-in links and sessions. Each stands for an email address, a key or the operator's key, and ends with it."""

import hmac
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from octavo_api.access import keys
from octavo_api.access.actors import OPERATOR, Actor
from octavo_api.access.domain.roles import Grant
from octavo_api.web.context import Api
from octavo_database import Row, Transaction

Kind = Literal["link", "session"]
_LAST_CHOSEN = "SELECT id FROM members WHERE email = p.email AND invited_until IS NULL ORDER BY chosen_at DESC LIMIT 1"


@dataclass(frozen=True)
class Holder:
    email: str | None = None
    key_id: str | None = None
    operator: str | None = None
    """A mark of the operator's key, so that changing the key signs the operator out."""
    member_id: str | None = None
    """With `email`: which of that person's workspaces. A link leaves it open."""
    grant: Grant = field(default_factory=Grant)


def secret(api: Api) -> bytes:
    return (api.console.secret_key or api.settings.admin_key).get_secret_value().encode()


def operator_mark(api: Api) -> str:
    return hmac.new(secret(api), api.settings.admin_key.get_secret_value().encode(), "sha256").hexdigest()


def holder_of(api: Api, actor: Actor) -> Holder:
    return Holder(key_id=actor.key_id, grant=actor.grant) if actor.key_id else Holder(operator=operator_mark(api))


def actor_of(session: Row) -> Actor:
    return OPERATOR if session.operator else keys.actor_of(session)


def issue(
    tx: Transaction, kind: Kind, holder: Holder, lifetime: timedelta, destination: str | None = None
) -> tuple[str, datetime]:
    token = keys.new_secret(holder.grant)
    expires_at = tx.value(
        """INSERT INTO passes (digest, kind, email, key_id, operator, member_id, expires_at, destination)
           VALUES (%(digest)s, %(kind)s, %(email)s, %(key_id)s, %(operator)s, %(member_id)s,
                   now() + %(lifetime)s, %(destination)s)
           RETURNING expires_at""",
        digest=keys.digest(token),
        kind=kind,
        lifetime=lifetime,
        destination=destination,
        email=holder.email,
        key_id=holder.key_id,
        operator=holder.operator,
        member_id=holder.member_id,
    )
    return token, expires_at


def link(api: Api, token: str) -> str:
    return f"{api.public_url}/sign-in/{token}"


async def look_up(api: Api, kind: Kind, token: str) -> Row:
    """Its holder, with the `workspace_id` and `name` of the holder's workspace if there is one. None if it has lapsed."""
    row, _ = await api.limits.unknown_secrets.find(
        api.look_up,
        f"""SELECT coalesce(p.email, m.email) AS email, p.key_id, p.operator, p.destination, w.id AS workspace_id, w.name,
                   w.suspension, m.id AS member_id, api_keys.name AS key_name, coalesce(api_keys.role, m.role) AS role,
                   CASE WHEN p.key_id IS NULL THEN m.book_ids ELSE api_keys.book_ids END AS book_ids
            FROM passes p LEFT JOIN api_keys ON api_keys.id = p.key_id
            LEFT JOIN members m ON m.id = coalesce(p.member_id, api_keys.member_id, ({_LAST_CHOSEN}))
            LEFT JOIN workspaces w ON w.id = coalesce(api_keys.workspace_id, m.workspace_id) AND erased_at IS NULL
            WHERE p.digest = %(digest)s AND p.kind = %(kind)s AND p.expires_at > now() AND {keys.LIVE}""",
        keys.digest(token),
        kind=kind,
    )
    return row if row and (row.operator is None or row.operator == operator_mark(api)) else None


def end(tx: Transaction, token: str) -> bool:
    """Says whether it was still there: of two who use one link at once, one is told no."""
    return tx.execute("DELETE FROM passes WHERE digest = %(digest)s", digest=keys.digest(token)) > 0


def move(tx: Transaction, token: str, old_key_id: str, new_key_id: str) -> None:
    statement = "UPDATE passes SET key_id = %(new)s WHERE digest = %(digest)s AND key_id = %(old)s"
    tx.execute(statement, digest=keys.digest(token), old=old_key_id, new=new_key_id)
