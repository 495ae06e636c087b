"""Sign-in links and sessions. Each stands for an email address, a key or the operator's key, and ends with it."""

import hmac
import secrets
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Literal

from octavo_api.access import keys
from octavo_api.access.actors import OPERATOR, Actor
from octavo_api.access.domain.roles import Grant
from octavo_api.web.context import Api
from octavo_database import Row, Transaction

Kind = Literal["link", "session"]


@dataclass(frozen=True)
class Holder:
    email: str | None = None
    key_id: str | None = None
    operator: str | None = None
    """A mark of the operator's key, so that changing the key signs the operator out."""


def secret(api: Api) -> bytes:
    return (api.console.secret_key or api.settings.admin_key).get_secret_value().encode()


def operator_mark(api: Api) -> str:
    return hmac.new(secret(api), api.settings.admin_key.get_secret_value().encode(), "sha256").hexdigest()


def holder_of(api: Api, actor: Actor) -> Holder:
    return Holder(key_id=actor.key_id) if actor.key_id else Holder(operator=operator_mark(api))


def actor_of(session: Row) -> Actor:
    if session.operator:
        return OPERATOR
    return Actor(session.workspace_id, Grant(), session.email or "A key", email=session.email, key_id=session.key_id)


def issue(
    tx: Transaction, kind: Kind, holder: Holder, lifetime: timedelta, destination: str | None = None
) -> tuple[str, datetime]:
    token = secrets.token_urlsafe(32)
    expires_at = tx.value(
        """INSERT INTO passes (digest, kind, email, key_id, operator, expires_at, destination)
           VALUES (%(digest)s, %(kind)s, %(email)s, %(key_id)s, %(operator)s, now() + %(lifetime)s, %(destination)s)
           RETURNING expires_at""",
        digest=keys.digest(token),
        kind=kind,
        lifetime=lifetime,
        destination=destination,
        **asdict(holder),
    )
    return token, expires_at


def link(api: Api, token: str) -> str:
    return f"{api.public_url}/sign-in/{token}"


async def look_up(api: Api, kind: Kind, token: str) -> Row:
    """Its holder, with the `workspace_id` and `name` of the holder's workspace if there is one. None if it has lapsed."""
    row, _ = await api.limits.unknown_secrets.find(
        api.look_up,
        f"""SELECT p.email, p.key_id, p.operator, p.destination, w.id AS workspace_id, w.name
            FROM passes p LEFT JOIN owners o USING (email) LEFT JOIN api_keys ON api_keys.id = p.key_id
            LEFT JOIN workspaces w ON w.id = coalesce(o.workspace_id, api_keys.workspace_id)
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
