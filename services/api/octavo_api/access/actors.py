"""The actor of a request, and the decorator with which a service function says what its actor must be allowed."""

import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from octavo_api.access.domain.roles import Grant
from octavo_api.access.domain.roles import Permission as Permission
from octavo_api.web.problems import Problem

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Actor:
    workspace_id: str
    """Empty for the operator."""
    grant: Grant
    name: str
    """Who they are, for the activity log."""
    member_id: str | None = None
    """The person who is signed in, or who holds the key."""
    email: str | None = None
    """Only once a mailed link has proved it. It is the same person in every workspace."""
    key_id: str | None = None
    is_token: bool = False
    suspension: str | None = None
    """Why the operator has suspended the workspace."""

    def may(self, permission: Permission) -> bool:
        return permission in self.grant.permissions

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            limit = "" if self.grant.book_ids is None else " on chosen books"
            detail = f"With the role {self.grant.role}{limit}, you may not {permission.value}. Ask an owner of the workspace."
            raise Problem(403, "forbidden", detail)

    def refuse_token(self) -> None:
        if self.is_token:
            detail = "A token cannot make a key, a sign-in link or a member, which would outlive it. Use a key."
            raise Problem(403, "forbidden", detail)

    def acting_for(self, workspace_id: str) -> "Actor":
        """The operator as an owner of a customer's workspace."""
        self.require(Permission.OPERATE)
        return Actor(workspace_id, Grant(), self.name)


OPERATOR = Actor("", Grant("operator"), "The operator")
current: ContextVar[Actor | None] = ContextVar("actor", default=None)
"""That of the request being served, once it is known."""
DECLARED: dict[Callable[..., Any], Permission | None] = {}
"""The permission that each service function and view needs. None is for those that anyone may call."""


def requires(permission: Permission) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Awaitable[T]]]:
    """Checks the function's `actor`, or a view's `visit.actor`, on every call: no route or view can forget to."""

    def decorate(function: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
        names = list(inspect.signature(function).parameters)
        name = "actor" if "actor" in names else "visit"
        position = names.index(name)

        @wraps(function)
        async def authorised(*args: P.args, **kwargs: P.kwargs) -> T:
            given: Any = kwargs[name] if name in kwargs else args[position]
            (given if name == "actor" else given.actor).require(permission)
            return await function(*args, **kwargs)

        DECLARED[authorised] = permission
        return authorised

    return decorate


def public(function: Callable[P, T]) -> Callable[P, T]:
    DECLARED[function] = None
    return function
