"""Who is calling. Keys are random and long, so a plain hash is enough to store."""

import hashlib
import secrets
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from octavo_api.context import Context
from octavo_api.problems import Problem
from octavo_database import Transaction

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def issue_key(tx: Transaction, workspace_id: str) -> str:
    key = f"oct_{secrets.token_urlsafe(32)}"
    tx.execute(
        "INSERT INTO api_keys (workspace_id, digest, hint) VALUES (%(workspace)s, %(digest)s, %(hint)s)",
        workspace=workspace_id,
        digest=_digest(key),
        hint=key[:8],
    )
    return key


def _workspace_of(tx: Transaction, key: str) -> str | None:
    found: str | None = tx.value("SELECT workspace_id FROM api_keys WHERE digest = %(digest)s", digest=_digest(key))
    return found


def _unauthorized(whose: str) -> Problem:
    detail = f"The key is missing or not known. Send {whose} as `Authorization: Bearer KEY`."
    return Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


async def _workspace(api: Context, bearer: Bearer) -> str:
    if bearer and (workspace_id := await api.run(_workspace_of, bearer.credentials)):
        return workspace_id
    raise _unauthorized("a workspace's API key")


async def _operator(api: Context, bearer: Bearer) -> None:
    if bearer and secrets.compare_digest(
        _digest(bearer.credentials), _digest(api.settings.admin_key.get_secret_value())
    ):
        return
    workspace_id = await api.run(_workspace_of, bearer.credentials) if bearer else None
    if workspace_id:
        raise Problem(403, "forbidden", "This route is the operator's. Use the key in OCTAVO_ADMIN_KEY.")
    raise _unauthorized("the operator's key")


Workspace = Annotated[str, Depends(_workspace)]
"""The ID of the caller's workspace."""
OPERATOR = Depends(_operator)
"""For a router's `dependencies`."""
