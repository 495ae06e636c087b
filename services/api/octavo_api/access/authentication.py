"""Who is calling: a workspace, by its key or by a gateway's token, or the operator."""

from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import TypeAdapter, ValidationError

from octavo_api.access import actors, keys
from octavo_api.access.actors import Actor, Permission
from octavo_api.access.domain.roles import Grant, Role
from octavo_api.web import shapes
from octavo_api.web.context import Api
from octavo_api.web.problems import Problem
from octavo_segments import NOT_IN_XML

_WORKSPACE = HTTPBearer(
    auto_error=False,
    scheme_name="WorkspaceKey",
    description="A workspace's API key, or a JWT from the configured OpenID Connect issuer.",
)
_OPERATOR = HTTPBearer(auto_error=False, scheme_name="OperatorKey", description="The key in `OCTAVO_ADMIN_KEY`.")
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_WORKSPACE)]
_GRANT: TypeAdapter[tuple[Role, list[UUID] | None]] = TypeAdapter(tuple[Role, list[UUID] | None])


def unauthorized(whose: str) -> Problem:
    detail = f"The key is missing, revoked or not known. Send {whose} as `Authorization: Bearer KEY`."
    return Problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


async def _of_token(api: Api, token: str) -> Actor:
    from octavo_api.access import oidc  # only now: it is large, and most installations have no issuer

    claims, settings = await oidc.issuer(api).claims(token), api.gateway
    try:
        role, books = _GRANT.validate_python(
            (claims.get(settings.oidc_role_claim, "owner"), claims.get(settings.oidc_books_claim))
        )
    except ValidationError:
        detail = (
            f"The token's `{settings.oidc_role_claim}` claim must be owner, editor or proofreader, "
            f"and its `{settings.oidc_books_claim}` a list of books' IDs. Ask the operator."
        )
        raise Problem(403, "unknown_role", detail) from None
    with suppress(ValueError):
        workspace_id = str(UUID(str(claims.get(settings.oidc_workspace_claim))))
        query = "SELECT suspension FROM workspaces WHERE id = %(id)s AND erased_at IS NULL"
        if workspace := await api.look_up(query, id=workspace_id):
            name = NOT_IN_XML.sub("", f"The token of {claims.get('email') or claims.get('sub') or 'somebody'}")[:300]
            return Actor(workspace_id, Grant.of(role, books), name, is_token=True, suspension=workspace.suspension)
    detail = f"The token's `{api.gateway.oidc_workspace_claim}` claim must be the ID of a workspace. Ask the operator."
    raise Problem(403, "unknown_workspace", detail)


async def identify(api: Api, bearer: HTTPAuthorizationCredentials | None) -> Actor:
    if bearer and api.gateway.oidc_issuer and bearer.credentials.count(".") == 2:
        return await _of_token(api, bearer.credentials)
    if bearer and (actor := await keys.look_up(api, bearer.credentials)):
        return actor
    raise unauthorized("a workspace's API key")


def admit(api: Api, actor: Actor, request: Request) -> Actor:
    """Counts the request against its workspace's rate. A role is refused here already, before an upload is received."""
    actors.current.set(actor)
    shapes.hide_money.set(bool(actor.workspace_id) and not actor.may(Permission.SPEND))
    if actor.workspace_id:
        api.limits.admit(actor.workspace_id, actor.key_id)
    if permission := actors.DECLARED[request.scope["route"].endpoint]:
        actor.require(permission)
    if actor.suspension and request.method != "GET" and permission not in (None, Permission.READ):
        raise Problem(403, "suspended", suspended(api, actor.suspension))
    return actor


def suspended(api: Api, reason: str) -> str:
    whom = f"Write to {api.shop.email}" if api.shop.email else "Ask whoever runs this service"
    return f"This workspace is suspended: {reason.rstrip('.')}. You can still read and download. {whom} to have it restored."


async def _caller(request: Request, bearer: Bearer) -> Actor:
    api: Api = request.app.state.api  # not `Context`: each dependency costs every request a little
    return admit(api, await identify(api, bearer), request)


async def _key_holder(request: Request, bearer: Bearer) -> Actor:
    api: Api = request.app.state.api
    is_operator = bearer and keys.is_operators(api, bearer.credentials)
    return admit(api, actors.OPERATOR if is_operator else await identify(api, bearer), request)


async def _operator(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_OPERATOR)]
) -> Actor:
    api: Api = request.app.state.api
    if bearer and keys.is_operators(api, bearer.credentials):
        return admit(api, actors.OPERATOR, request)
    if bearer and await keys.look_up(api, bearer.credentials):
        raise Problem(403, "forbidden", "This route is the operator's. Use the key in OCTAVO_ADMIN_KEY.")
    raise unauthorized("the operator's key")


Caller = Annotated[Actor, Depends(_caller)]
OperatorCaller = Annotated[Actor, Depends(_operator)]
EitherCaller = Annotated[Actor, Depends(_key_holder)]
