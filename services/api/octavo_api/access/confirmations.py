"""Mailed links that prove who holds an address. Until then the address is sent nothing else, and opens nothing."""

import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from octavo_api.access import keys
from octavo_api.web import rate_limits, tasks
from octavo_api.web.context import Api
from octavo_api.web.domain.buckets import Allowance
from octavo_api.web.problems import not_found
from octavo_database import Row, Transaction

Purpose = Literal["mail", "sign_in"]
_DAY = 86_400
_OF_CHANGE = "workspace_id = %(workspace)s AND purpose = %(purpose)s"


def mailbox(address: str) -> str:
    """Addresses that differ in case or in a +tag reach one person."""
    return re.sub(r"\+[^@]*@", "@", address.lower())


def lock(tx: Transaction, workspace_id: str) -> None:
    """Every change of a workspace's people or addresses takes this first."""
    tx.execute("SELECT FROM workspaces WHERE id = %(id)s FOR NO KEY UPDATE", id=workspace_id)


def lock_unless_erased(tx: Transaction, workspace_id: str) -> None:
    """The same lock, for whatever adds to a workspace."""
    query = "SELECT true FROM workspaces WHERE id = %(id)s AND erased_at IS NULL FOR NO KEY UPDATE"
    if not tx.value(query, id=workspace_id):
        raise not_found("workspace")


def pending(tx: Transaction, workspace_id: str, purpose: Purpose) -> Sequence[Row]:
    query = f"SELECT *, expires_at > now() AS live FROM confirmations WHERE {_OF_CHANGE} ORDER BY sent_to = address"
    return tx.all(query, workspace=workspace_id, purpose=purpose)


def withdraw(tx: Transaction, workspace_id: str, purpose: Purpose) -> None:
    tx.execute(f"DELETE FROM confirmations WHERE {_OF_CHANGE}", workspace=workspace_id, purpose=purpose)


def limit_mail(tx: Transaction, api: Api, sender: str, per_day: int, address: str) -> None:
    """For mail to an address that has not asked for any: so many from the sender, and few to one mailbox from all of them."""
    for name, most in {sender: per_day, f"links to {mailbox(address)}": api.console.confirmations_per_address}.items():
        refusal = "Too many links were mailed today. Use one that was already sent."
        rate_limits.take(tx, keys.digest(name).hex(), Allowance(most / _DAY, most), refusal)


def ask(tx: Transaction, api: Api, workspace_id: str, purpose: Purpose, address: str, also: str | None = None) -> None:
    """Mails a link to `address`, and another to `also`. Earlier links for this purpose stop working."""
    withdraw(tx, workspace_id, purpose)
    settings, can_mail = api.console, tasks.mail_is_set_up(tx)
    lifetime = timedelta(hours=settings.confirmation_hours if can_mail else 0)
    if can_mail:
        limit_mail(tx, api, f"confirmations for {workspace_id}", settings.confirmations_per_workspace, address)
    for recipient in filter(None, (address, also)):
        token = secrets.token_urlsafe(32)
        tx.execute(
            """INSERT INTO confirmations (digest, workspace_id, purpose, address, sent_to, expires_at)
               VALUES (%(digest)s, %(workspace)s, %(purpose)s, %(address)s, %(sent_to)s, now() + %(lifetime)s)""",
            digest=keys.digest(token),
            workspace=workspace_id,
            purpose=purpose,
            address=address,
            sent_to=recipient,
            lifetime=lifetime,
        )
        if can_mail:
            asks = "leave_sign_in" if recipient == also else f"confirm_{purpose}"
            tasks.send_link(tx, recipient, f"{api.public_url}/confirm/{token}", lifetime.total_seconds(), asks)


def find(tx: Transaction, token: str) -> Row:
    """With its workspace's `name`. None if it was used, withdrawn or is too old."""
    return tx.first(
        """SELECT c.*, w.name FROM confirmations c JOIN workspaces w ON w.id = workspace_id
           WHERE digest = %(digest)s AND expires_at > now() AND NOT confirmed""",
        digest=keys.digest(token),
    )


def confirm(tx: Transaction, found: Row) -> bool:
    """Says whether that was the change's last link. The caller then makes the change."""
    tx.execute("UPDATE confirmations SET confirmed = true WHERE digest = %(digest)s", digest=found.digest)
    if complete := all(it.confirmed for it in pending(tx, found.workspace_id, found.purpose)):
        withdraw(tx, found.workspace_id, found.purpose)
    return complete
