"""Changing the email address that signs in to the console."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from octavo_api import confirmations, errands, owners
from octavo_api.auth import NOT_BY_TOKEN, Workspace
from octavo_api.context import Context
from octavo_api.problems import Problem
from octavo_api.shapes import Body, Resource
from octavo_database import Transaction

router = APIRouter(prefix="/v1/sign-in-address", tags=["Keys"])


class NewSignInAddress(Body):
    email: str = Field(max_length=254, examples=["owner@example.com"])


class SignInAddress(Resource):
    email: str | None
    """Null if only keys open this workspace."""
    new_email: str | None = Field(examples=["owner@example.com"])
    """What it is being changed to."""
    waiting_for: list[str] = Field(examples=[["owner@example.com"]])
    """The addresses that have yet to confirm that."""
    expires_at: datetime | None


def _read(tx: Transaction, workspace_id: str) -> SignInAddress:
    links = [it for it in confirmations.pending(tx, workspace_id, "sign_in") if it.live]
    return SignInAddress(
        email=owners.address_of(tx, workspace_id),
        new_email=links[0].address if links else None,
        waiting_for=[it.sent_to for it in links if not it.confirmed],
        expires_at=links[0].expires_at if links else None,
    )


@router.get("")
async def get_sign_in_address(api: Context, workspace_id: Workspace) -> SignInAddress:
    """The address, and any change that waits to be confirmed."""
    return await api.run(_read, workspace_id)


@router.put("", dependencies=[NOT_BY_TOKEN])
async def change_sign_in_address(api: Context, workspace_id: Workspace, wanted: NewSignInAddress) -> SignInAddress:
    """Mail a link to the present address and to the new one. It changes once both are used. A repeat mails nothing."""
    new = owners.normalise(wanted.email)

    def begin(tx: Transaction) -> SignInAddress:
        confirmations.lock(tx, workspace_id)
        before = _read(tx, workspace_id)
        if new == before.email:
            confirmations.withdraw(tx, workspace_id, "sign_in")
        elif not errands.mail_is_set_up(tx):
            raise Problem(409, "no_mail", "This service is not set up to send email. Sign in with an API key.")
        elif new != before.new_email:  # whether it is taken is told only to whoever holds it
            confirmations.ask(tx, api, workspace_id, "sign_in", new, also=before.email)
        return _read(tx, workspace_id)

    return await api.run(begin)


@router.delete("/change")
async def cancel_sign_in_address_change(api: Context, workspace_id: Workspace) -> SignInAddress:
    """Keep the present address. The links that were mailed stop working."""

    def cancel(tx: Transaction) -> SignInAddress:
        confirmations.lock(tx, workspace_id)
        confirmations.withdraw(tx, workspace_id, "sign_in")
        return _read(tx, workspace_id)

    return await api.run(cancel)
