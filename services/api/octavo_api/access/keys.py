"""API keys. They are random and long, so a plain hash is enough to store."""

import hashlib
import secrets

from octavo_api.access.actors import Actor
from octavo_api.access.domain.roles import Grant
from octavo_api.web.context import Api
from octavo_api.web.problems import too_many
from octavo_database import Row, Transaction

LIVE = "(api_keys.expires_at IS NULL OR api_keys.expires_at > now())"


_LIMITED = "octl_"


def new_secret(grant: Grant, prefix: str = "") -> str:
    return (prefix if grant in (Grant(), Grant("operator")) else _LIMITED) + secrets.token_urlsafe(32)


def digest(secret: str) -> bytes:
    """A release from before there were roles would take a limited key for an owner's, so it must not find that digest."""
    salt = b"\xff" if secret.startswith(_LIMITED) else b""
    return hashlib.sha256(salt + secret.encode(errors="replace")).digest()


def actor_of(row: Row) -> Actor:
    """The row is a key's or a session's, with the `email` of the person who holds it, if anyone does."""
    name = f"The key “{row.key_name}”{f' of {row.email}' * bool(row.email)}" if row.key_id else row.email
    grant = Grant.of(row.role, row.book_ids)
    email = None if row.key_id else row.email
    return Actor(row.workspace_id, grant, name, row.member_id, email, row.key_id, suspension=row.suspension)


def announce_change(tx: Transaction, workspace_id: str) -> None:
    """Wakes the workspace's event streams, on every replica, so that those whose actor has lost access end."""
    tx.notify("changes", change_key(workspace_id))


def change_key(workspace_id: str) -> str:
    return f"access to {workspace_id}"


async def look_up(api: Api, key: str) -> Actor | None:
    """Never cached, so that a revoked key is refused at once on every replica."""
    query = f"""SELECT id AS key_id, name AS key_name, workspace_id, role, book_ids, member_id,
                       (SELECT email FROM members WHERE id = member_id),
                       (SELECT suspension FROM workspaces WHERE id = workspace_id)
                FROM api_keys WHERE digest = %(digest)s AND {LIVE}"""
    row, wait = await api.limits.unknown_secrets.find(api.look_up, query, digest(key))
    if wait:
        raise too_many("This key is revoked or not known, as were too many others from your address. Check it.", wait)
    return actor_of(row) if row else None


def is_operators(api: Api, key: str) -> bool:
    return secrets.compare_digest(digest(key), digest(api.settings.admin_key.get_secret_value()))
