"""Changing the email address that signs in to the console."""

from collections.abc import Sequence

from octavo_api.access import activity, confirmations
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.members import addresses
from octavo_api.members.schemas import NewSignInAddress, SignInAddress
from octavo_api.notifications import channels
from octavo_api.web import tasks
from octavo_api.web.context import Context
from octavo_api.web.problems import Problem
from octavo_database import Row, Transaction


def _old_address(links: Sequence[Row]) -> str | None:
    return next((it.sent_to for it in links if it.sent_to != it.address), None)


def _read(tx: Transaction, actor: Actor) -> SignInAddress:
    """Of the person who is signed in or holds the key, or else of the earliest owner."""
    own = tx.value("SELECT email FROM members WHERE id = %(id)s AND invited_until IS NULL", id=actor.member_id)
    email = own or next(iter(addresses.of_owners(tx, actor.workspace_id)), None)
    links = [it for it in confirmations.pending(tx, actor.workspace_id, "sign_in") if it.live]
    links = links if _old_address(links) == email else []
    return SignInAddress(
        email=email,
        new_email=links[0].address if links else None,
        waiting_for=[it.sent_to for it in links if not it.confirmed],
        expires_at=links[0].expires_at if links else None,
    )


@requires(Permission.MANAGE)
async def get_sign_in_address(api: Context, actor: Caller) -> SignInAddress:
    """The address, and any change that waits to be confirmed."""
    return await api.run(_read, actor)


@requires(Permission.MANAGE)
async def change_sign_in_address(api: Context, actor: Caller, wanted: NewSignInAddress) -> SignInAddress:
    """Mail a link to the present address and to the new one. It changes once both are used. A repeat mails nothing."""
    actor.refuse_token()
    new = addresses.normalise(wanted.email)

    def begin(tx: Transaction) -> SignInAddress:
        confirmations.lock(tx, actor.workspace_id)
        before = _read(tx, actor)
        if new == before.email:
            confirmations.withdraw(tx, actor.workspace_id, "sign_in")
        elif not tasks.mail_is_set_up(tx):
            raise Problem(409, "no_mail", "This service is not set up to send email. Sign in with an API key.")
        elif new != before.new_email:  # whether it is taken is told only to whoever holds it
            confirmations.ask(tx, api, actor.workspace_id, "sign_in", new, also=before.email)
        return _read(tx, actor)

    return await api.run(begin)


@requires(Permission.MANAGE)
async def cancel_sign_in_address_change(api: Context, actor: Caller) -> SignInAddress:
    """Keep the present address. The links that were mailed stop working."""

    def cancel(tx: Transaction) -> SignInAddress:
        confirmations.lock(tx, actor.workspace_id)
        confirmations.withdraw(tx, actor.workspace_id, "sign_in")
        return _read(tx, actor)

    return await api.run(cancel)


def find_link(tx: Transaction, link: str) -> Row:
    if found := confirmations.find(tx, link):
        return found
    raise Problem(410, "link_lapsed", "That link was used already, or is too old. Ask for a new one in Settings.")


def answer_link(tx: Transaction, link: str, session: str, refuse: bool) -> str:
    """Carries out or withdraws what a mailed link confirms, and says what happened."""
    confirmations.lock(tx, find_link(tx, link).workspace_id)
    found = find_link(tx, link)  # again, now that nobody else can change it
    workspace_id, address = found.workspace_id, found.address
    if refuse:
        confirmations.withdraw(tx, workspace_id, found.purpose)
        return "Nothing was changed, and the request is withdrawn."
    old = _old_address(confirmations.pending(tx, workspace_id, "sign_in"))
    complete = confirmations.confirm(tx, found)
    if found.purpose == "mail":
        channels.set_address(tx, workspace_id, address, channels.read_settings(tx, workspace_id).email_kinds)
        return f"Notifications now go to {address}."
    if (complete or found.sent_to == address) and addresses.membership(tx, address):
        detail = f"{address} signs in to another workspace already. To let it into this one too, invite it."
        raise Problem(409, "address_taken", detail)
    if not complete:
        return "That is confirmed. The address changes once the link in the other mailbox is used too."
    addresses.change(tx, workspace_id, old, address, session)
    activity.record(tx, workspace_id, "address_changed", address, by=old or address)
    return f"From now on, sign in with {address}."
