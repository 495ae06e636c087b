"""The email addresses that sign in. An address is one person, in every workspace that they belong to."""

from email_validator import EmailNotValidError, validate_email

from octavo_api.access import keys
from octavo_api.web.problems import Problem
from octavo_database import Transaction


def normalise(typed: str) -> str:
    try:
        return validate_email(typed.strip(), check_deliverability=False).normalized.lower()
    except EmailNotValidError as error:
        raise Problem(422, "bad_address", f"Check the address. {error}") from None


def of_owners(tx: Transaction, workspace_id: str) -> list[str]:
    """The earliest first."""
    query = "SELECT email FROM owners JOIN members USING (email, workspace_id) WHERE workspace_id = %(id)s ORDER BY created_at"
    return list(tx.values(query, id=workspace_id))


def membership(tx: Transaction, address: str) -> str | None:
    """The ID of the one that they chose last, or None if they have joined no workspace. It holds until the transaction ends."""
    tx.execute("SELECT pg_advisory_xact_lock(hashtext(%(email)s))", email=address)
    query = "SELECT id FROM members WHERE email = %(email)s AND invited_until IS NULL ORDER BY chosen_at DESC LIMIT 1"
    member_id: str | None = tx.value(query, email=address)
    return member_id


def change(tx: Transaction, workspace_id: str, old: str | None, new: str, session: str) -> None:
    """The old address's links and sessions end, except `session`. With no `old`, the workspace gets its first owner."""
    for statement in (
        """DELETE FROM members WHERE email = %(new)s
           AND (workspace_id = %(workspace)s OR workspace_id IN (SELECT workspace_id FROM members WHERE email = %(old)s))""",
        "UPDATE members SET email = %(new)s WHERE email = %(old)s"
        if old
        else "INSERT INTO members (email, workspace_id) VALUES (%(new)s, %(workspace)s)",
        "UPDATE passes SET email = %(new)s WHERE email = %(old)s AND digest = %(own)s",
        "DELETE FROM passes WHERE email = %(old)s",
        "UPDATE workspaces SET name = %(new)s WHERE id = %(workspace)s AND name = %(old)s",
        """UPDATE mail_settings SET address = %(new)s, stop_token = DEFAULT
           WHERE workspace_id = %(workspace)s AND lower(address) = %(old)s""",
    ):
        tx.execute(statement, workspace=workspace_id, old=old, new=new, own=keys.digest(session))
