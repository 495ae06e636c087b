"""API keys. They are random and long, so a plain hash is enough to store."""

import hashlib
import secrets

from octavo_api.access.actors import Actor
from octavo_api.access.domain.roles import Grant
from octavo_api.web.context import Api
from octavo_api.web.problems import too_many

LIVE = "(api_keys.expires_at IS NULL OR api_keys.expires_at > now())"


def digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


async def look_up(api: Api, key: str) -> Actor | None:
    """Never cached, so that a revoked key is refused at once on every replica."""
    query = f"SELECT id, workspace_id, name FROM api_keys WHERE digest = %(digest)s AND {LIVE}"
    row, wait = await api.limits.unknown_secrets.find(api.look_up, query, digest(key))
    if wait:
        raise too_many("This key is revoked or not known, as were too many others from your address. Check it.", wait)
    return row and Actor(row.workspace_id, Grant(), f"The key “{row.name}”", key_id=row.id)


def is_operators(api: Api, key: str) -> bool:
    return secrets.compare_digest(digest(key), digest(api.settings.admin_key.get_secret_value()))
