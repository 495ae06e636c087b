"""API keys. They are random and long, so a plain hash is enough to store."""

import hashlib
import secrets
from datetime import datetime

from octavo_api.context import Api
from octavo_api.problems import too_many
from octavo_api.shapes import Resource
from octavo_database import Row, Transaction

LIVE = "(api_keys.expires_at IS NULL OR api_keys.expires_at > now())"


class Key(Resource):
    id: str
    name: str
    hint: str
    """How the key begins."""
    created_at: datetime
    last_used_at: datetime | None
    """To within a minute."""
    expires_at: datetime | None
    """Set once it is rotated or revoked."""
    last_way_in: bool = False
    """Without it nobody can get in, until the operator makes a new key: there is no other key, and no sign-in address."""


class IssuedKey(Key):
    api_key: str
    """Shown only here."""


def digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def issue(tx: Transaction, workspace_id: str, name: str) -> IssuedKey:
    key = f"oct_{secrets.token_urlsafe(32)}"
    row = tx.first(
        """INSERT INTO api_keys (workspace_id, digest, hint, name)
           VALUES (%(workspace)s, %(digest)s, %(hint)s, %(name)s) RETURNING *""",
        workspace=workspace_id,
        digest=digest(key),
        hint=key[:8],
        name=name,
    )
    return IssuedKey(**row._mapping, api_key=key)


async def look_up(api: Api, key: str) -> Row:
    """Never cached, so that a revoked key is refused at once on every replica."""
    query = f"SELECT id, workspace_id FROM api_keys WHERE digest = %(digest)s AND {LIVE}"
    row, wait = await api.limits.strangers.find(api.look_up, query, digest(key))
    if wait:
        raise too_many("This key is revoked or not known, as were too many others from your address. Check it.", wait)
    return row


def is_operators(api: Api, key: str) -> bool:
    return secrets.compare_digest(digest(key), digest(api.settings.admin_key.get_secret_value()))
