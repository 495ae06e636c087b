"""The email address that signs in to a workspace."""

from email_validator import EmailNotValidError, validate_email

from octavo_api.access import keys
from octavo_api.web import tasks
from octavo_api.web.problems import Problem
from octavo_database import Transaction


def normalise(typed: str) -> str:
    try:
        return validate_email(typed.strip(), check_deliverability=False).normalized.lower()
    except EmailNotValidError as error:
        raise Problem(422, "bad_address", f"Check the address. {error}") from None


def address_of(tx: Transaction, workspace_id: str) -> str | None:
    address: str | None = tx.value("SELECT email FROM owners WHERE workspace_id = %(id)s", id=workspace_id)
    return address


def can_sign_in_by_mail(tx: Transaction, workspace_id: str) -> bool:
    return address_of(tx, workspace_id) is not None and tasks.mail_is_set_up(tx)


def is_taken(tx: Transaction, address: str) -> bool:
    """The answer holds until the transaction ends."""
    tx.execute("SELECT pg_advisory_xact_lock(hashtext(%(email)s))", email=address)
    return bool(tx.value("SELECT true FROM owners WHERE email = %(email)s", email=address))


def change(tx: Transaction, workspace_id: str, new: str, session: str) -> None:
    """The old address's links and sessions end, except `session`, which goes on as the new address."""
    values = {"workspace": workspace_id, "old": address_of(tx, workspace_id), "new": new, "own": keys.digest(session)}
    for statement in (
        """INSERT INTO owners VALUES (%(new)s, %(workspace)s)
           ON CONFLICT (workspace_id) DO UPDATE SET email = excluded.email""",
        "UPDATE passes SET email = %(new)s WHERE email = %(old)s AND digest = %(own)s",
        "DELETE FROM passes WHERE email = %(old)s",
        "UPDATE workspaces SET name = %(new)s WHERE id = %(workspace)s AND name = %(old)s",
        """UPDATE mail_settings SET address = %(new)s, stop_token = DEFAULT
           WHERE workspace_id = %(workspace)s AND lower(address) = %(old)s""",
    ):
        tx.execute(statement, **values)
