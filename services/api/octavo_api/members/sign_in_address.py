"""Changing the email address that signs in to the console."""

from octavo_api.access import confirmations
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.members import owners
from octavo_api.members.schemas import NewSignInAddress, SignInAddress
from octavo_api.web import tasks
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem
from octavo_database import Transaction


def _read(tx: Transaction, workspace_id: str) -> SignInAddress:
    links = [it for it in confirmations.pending(tx, workspace_id, "sign_in") if it.live]
    return SignInAddress(
        email=owners.address_of(tx, workspace_id),
        new_email=links[0].address if links else None,
        waiting_for=[it.sent_to for it in links if not it.confirmed],
        expires_at=links[0].expires_at if links else None,
    )


@requires(Permission.MANAGE)
async def get_sign_in_address(api: Context, actor: Caller) -> SignInAddress:
    """The address, and any change that waits to be confirmed."""
    return await api.run(_read, actor.workspace_id)


@requires(Permission.MANAGE)
async def change_sign_in_address(api: Context, actor: Caller, wanted: NewSignInAddress) -> SignInAddress:
    """Mail a link to the present address and to the new one. It changes once both are used. A repeat mails nothing."""
    actor.refuse_token()
    new = owners.normalise(wanted.email)

    def begin(tx: Transaction) -> SignInAddress:
        confirmations.lock(tx, actor.workspace_id)
        before = _read(tx, actor.workspace_id)
        if new == before.email:
            confirmations.withdraw(tx, actor.workspace_id, "sign_in")
        elif not tasks.mail_is_set_up(tx):
            raise Problem(409, "no_mail", "This service is not set up to send email. Sign in with an API key.")
        elif new != before.new_email:  # whether it is taken is told only to whoever holds it
            confirmations.ask(tx, api, actor.workspace_id, "sign_in", new, also=before.email)
        return _read(tx, actor.workspace_id)

    return await api.run(begin)


@requires(Permission.MANAGE)
async def cancel_sign_in_address_change(api: Context, actor: Caller) -> SignInAddress:
    """Keep the present address. The links that were mailed stop working."""

    def cancel(tx: Transaction) -> SignInAddress:
        confirmations.lock(tx, actor.workspace_id)
        confirmations.withdraw(tx, actor.workspace_id, "sign_in")
        return _read(tx, actor.workspace_id)

    return await api.run(cancel)
