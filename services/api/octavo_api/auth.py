"""Who is calling: a workspace, by its key or by a gateway's token, or the operator."""

from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from octavo_api import keys
from octavo_api.context import Api, Context
from octavo_api.problems import Problem

_WORKSPACE = HTTPBearer(
    auto_error=False,
    scheme_name="WorkspaceKey",
    description="A workspace's API key, or a JWT from the configured OpenID Connect issuer.",
)
_OPERATOR = HTTPBearer(auto_error=False, scheme_name="OperatorKey", description="The key in `OCTAVO_ADMIN_KEY`.")
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_WORKSPACE)]


def unauthorized(whose: str) -> Problem:
    detail = f"The key is missing, revoked or not known. Send {whose} as `Authorization: Bearer KEY`."
    return Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


def _is_token(api: Api, credentials: str) -> bool:
    return api.issuer is not None and credentials.count(".") == 2


async def _workspace_of_token(api: Api, token: str) -> str:
    assert api.issuer is not None
    claim = await api.issuer.workspace_claim(token)
    with suppress(ValueError):
        if row := await api.look_up("SELECT id FROM workspaces WHERE id = %(id)s", id=str(UUID(claim))):
            return str(row.id)
    detail = f"The token's `{api.gateway.oidc_workspace_claim}` claim must be the ID of a workspace. Ask the operator."
    raise Problem(403, "unknown_workspace", detail)


async def caller(api: Api, bearer: HTTPAuthorizationCredentials | None) -> tuple[str, str | None]:
    """The IDs of the workspace and, unless it sent a token, of its key."""
    if bearer and _is_token(api, bearer.credentials):
        return await _workspace_of_token(api, bearer.credentials), None
    if bearer and (key := await keys.look_up(api, bearer.credentials)):
        return key.workspace_id, key.id
    raise unauthorized("a workspace's API key")


async def _workspace(request: Request, bearer: Bearer) -> str:
    api: Api = request.app.state.api  # not `Context`: each dependency costs every request a little
    workspace_id, key_id = await caller(api, bearer)
    api.limits.admit(workspace_id, key_id)
    return workspace_id


async def _not_by_token(api: Context, bearer: Bearer) -> None:
    if bearer and _is_token(api, bearer.credentials):
        raise Problem(
            403,
            "forbidden",
            "A token cannot make a key, sign-in link or sign-in address, which would outlive it. Use a key.",
        )


async def _operator(api: Context, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_OPERATOR)]) -> None:
    if bearer and keys.is_operators(api, bearer.credentials):
        return
    if bearer and await keys.look_up(api, bearer.credentials):
        raise Problem(403, "forbidden", "This route is the operator's. Use the key in OCTAVO_ADMIN_KEY.")
    raise unauthorized("the operator's key")


Workspace = Annotated[str, Depends(_workspace)]
"""The ID of the caller's workspace."""
OPERATOR = Depends(_operator)
"""For a router's `dependencies`."""
NOT_BY_TOKEN = Depends(_not_by_token)
