"""Listing, rotating and revoking API keys, and turning one into a link to the console."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StrictInt

from octavo_api import keys, owners, passes
from octavo_api.auth import NOT_BY_TOKEN, OPERATOR, Bearer, Workspace, unauthorized
from octavo_api.context import Context
from octavo_api.keys import IssuedKey, Key
from octavo_api.problems import Problem, not_found
from octavo_api.shapes import Body, Listing, Resource, Text, identifier
from octavo_database import Transaction

router = APIRouter(prefix="/v1")


def _live(tx: Transaction, workspace_id: str) -> list[Key]:
    query = f"SELECT * FROM api_keys WHERE workspace_id = %(id)s AND {keys.LIVE} ORDER BY created_at, id"
    rows, by_mail = tx.all(query, id=workspace_id), owners.can_sign_in_by_mail(tx, workspace_id)
    lasting = {row.id for row in rows if row.expires_at is None}
    return [Key(**row._mapping, last_way_in=not by_mail and not lasting - {row.id}) for row in rows]


@router.get("/keys", tags=["Keys"])
async def list_keys(api: Context, workspace_id: Workspace) -> Listing[Key]:
    """All that work, oldest first."""
    return Listing(items=await api.run(_live, workspace_id), next_cursor=None)


class NewKey(Body):
    name: Text = Field(min_length=1, max_length=100, examples=["Build server"])


def _check_room(tx: Transaction, workspace_id: str, most: int, *, retiring: bool = False) -> None:
    """Keys in their grace period are counted apart, so that a workspace at its limit can still rotate them all."""
    if not tx.value("SELECT true FROM workspaces WHERE id = %(id)s FOR NO KEY UPDATE", id=workspace_id):
        raise not_found("workspace")
    which, words = ("expires_at > now()", "keys in their grace period") if retiring else ("expires_at IS NULL", "keys")
    count = tx.value(f"SELECT count(*) FROM api_keys WHERE workspace_id = %(id)s AND {which}", id=workspace_id)
    if count >= most:
        raise Problem(
            409, "too_many_keys", f"This workspace has {count} {words}, which is the limit. Revoke one first."
        )


@router.post("/keys", status_code=201, dependencies=[NOT_BY_TOKEN], tags=["Keys"])
async def create_key(api: Context, workspace_id: Workspace, key: NewKey) -> IssuedKey:
    """Only its hash is stored, so a repeat cannot show it again, and makes another key."""

    def create(tx: Transaction) -> IssuedKey:
        _check_room(tx, workspace_id, api.settings.keys_per_workspace)
        return keys.issue(tx, workspace_id, key.name)

    return await api.run(create)


class Rotation(Body):
    grace_seconds: Annotated[StrictInt, Field(ge=0, le=7 * 86400, examples=[3600])] = 0
    """How long the old key goes on working."""


def _retire(tx: Transaction, workspace_id: str, key_id: str, in_seconds: int, *, once: bool) -> Key:
    values = {"id": identifier(key_id, "key"), "workspace": workspace_id}
    query = (
        f"SELECT * FROM api_keys WHERE id = %(id)s AND workspace_id = %(workspace)s AND {keys.LIVE} FOR NO KEY UPDATE"
    )
    if not (before := tx.first(query, **values)):
        raise not_found("key")
    if once and before.expires_at:
        raise Problem(409, "already_rotated", "This key was rotated already. Rotate its successor, or revoke it.")
    statement = "UPDATE api_keys SET expires_at = now() + %(seconds)s * interval '1s' WHERE id = %(id)s RETURNING *"
    return Key(**tx.first(statement, seconds=in_seconds, **values)._mapping)


def rotate(tx: Transaction, workspace_id: str, key_id: str, grace_seconds: int = 0) -> IssuedKey:
    return keys.issue(tx, workspace_id, _retire(tx, workspace_id, key_id, grace_seconds, once=True).name)


@router.post("/keys/{key_id}/rotate", status_code=201, dependencies=[NOT_BY_TOKEN], tags=["Keys"])
async def rotate_key(api: Context, workspace_id: Workspace, key_id: str, rotation: Rotation | None = None) -> IssuedKey:
    """Make a new key of the same name, and end this one: at once, or after a grace period."""
    grace_seconds = rotation.grace_seconds if rotation else 0

    def replace(tx: Transaction) -> IssuedKey:
        if grace_seconds:
            _check_room(tx, workspace_id, api.settings.keys_per_workspace, retiring=True)
        return rotate(tx, workspace_id, key_id, grace_seconds)

    return await api.run(replace)


@router.delete("/keys/{key_id}", tags=["Keys"])
async def revoke_key(api: Context, workspace_id: Workspace, key_id: str) -> Key:
    """It stops working at once, as do the console sessions that were opened with it. Look at `last_way_in` first."""

    def revoke(tx: Transaction) -> Key:
        last = {it.id for it in _live(tx, workspace_id) if it.last_way_in}
        key = _retire(tx, workspace_id, key_id, 0, once=False)
        return key.model_copy(update={"last_way_in": key.id in last})

    return await api.run(revoke)


@router.post("/admin/workspaces/{workspace_id}/keys", status_code=201, dependencies=[OPERATOR], tags=["Operator"])
async def create_workspace_key(api: Context, workspace_id: str, key: NewKey) -> IssuedKey:
    """For a customer who has lost theirs."""
    return await create_key(api, identifier(workspace_id, "workspace"), key)


class SignInLink(Resource):
    url: str
    expires_at: datetime


@router.post("/sign-in-links", status_code=201, dependencies=[NOT_BY_TOKEN], tags=["Keys"])
async def create_sign_in_link(api: Context, bearer: Bearer) -> SignInLink:
    """A link that signs a browser in to the console, once. Made with the operator's key, it opens the operator's pages."""
    if not bearer or not (holder := await passes.holder_of(api, bearer.credentials)):
        raise unauthorized("a workspace's API key")
    token, expires_at = await api.run(passes.issue, "link", holder, timedelta(hours=api.console.key_link_hours))
    return SignInLink(url=passes.link(api, token), expires_at=expires_at)
