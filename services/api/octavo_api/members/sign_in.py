"""Opening a console session: with a key, a mailed link or an invitation. And moving it to another workspace."""

from dataclasses import replace
from datetime import timedelta

from octavo_api.access import activity, confirmations, keys, sessions
from octavo_api.access.actors import Actor, Permission, requires
from octavo_api.access.sessions import Holder
from octavo_api.members import addresses
from octavo_api.notifications import channels
from octavo_api.shop import free_work
from octavo_api.web import rate_limits, tasks, unknown_secrets
from octavo_api.web.context import Api
from octavo_api.web.domain.buckets import Allowance
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import identifier
from octavo_database import Row, Transaction


def mail_link(tx: Transaction, api: Api, address: str, destination: str | None) -> None:
    settings, lifetime = api.console, timedelta(minutes=api.console.mailed_link_minutes)
    if not tasks.mail_is_set_up(tx):
        raise Problem(409, "no_mail", "This service is not set up to send email. Sign in with an API key.")
    limits = {
        f"mail for {unknown_secrets.address()}": settings.sign_in_mails_per_client,
        f"mail to {confirmations.mailbox(address)}": settings.sign_in_mails_per_address,
    }
    for name, most in limits.items():
        refusal = "Too many sign-in links were asked for. Use one that was already sent."
        rate_limits.take(tx, keys.digest(name).hex(), Allowance(most / 3600, most), refusal)
    # The answer is the same either way, so that nobody learns who is a customer.
    if settings.sign_up or addresses.membership(tx, address):
        token, _ = sessions.issue(tx, "link", Holder(email=address), lifetime, destination)
        tasks.send_link(tx, address, sessions.link(api, token), lifetime.total_seconds())


def _sign_up(tx: Transaction, api: Api, address: str) -> str:
    member = tx.first(
        """WITH made AS (INSERT INTO workspaces (id, name) VALUES (gen_random_uuid(), %(email)s) RETURNING id)
           INSERT INTO members (email, workspace_id) SELECT %(email)s, id FROM made RETURNING id, workspace_id""",
        email=address,
    )
    channels.set_address(tx, member.workspace_id, address)
    free_work.welcome(tx, api, member.workspace_id, address)
    return str(member.id)


def open_session(tx: Transaction, api: Api, holder: Holder, lifetime: timedelta, earlier: str, link: str | None) -> str:
    """It replaces the browser's `earlier` session, and uses up the `link`."""
    if link and not sessions.end(tx, link):
        raise Problem(409, "link_used", "That link was used just now. Ask for a new one.")
    if holder.email and not holder.member_id:
        member_id = addresses.membership(tx, holder.email) or (api.console.sign_up and _sign_up(tx, api, holder.email))
        if not member_id:
            raise Problem(403, "not_a_member", "That address is in no workspace now. Ask an owner to invite you.")
        holder = replace(holder, member_id=member_id)
    sessions.end(tx, earlier)
    return sessions.issue(tx, "session", holder, lifetime)[0]


def find_invitation(tx: Transaction, token: str) -> Row:
    query = """SELECT m.*, w.name FROM members m JOIN workspaces w ON w.id = workspace_id
               WHERE invitation = %(digest)s AND invited_until > now() FOR NO KEY UPDATE OF m"""
    if row := tx.first(query, digest=keys.digest(token)):
        return row
    detail = (
        "That invitation was used, withdrawn or is too old. If you have joined, sign in. If not, ask for a new one."
    )
    raise Problem(410, "link_lapsed", detail)


def accept_invitation(tx: Transaction, token: str) -> Holder:
    member = find_invitation(tx, token)
    statement = "UPDATE members SET invitation = NULL, invited_until = NULL, chosen_at = now() WHERE id = %(id)s"
    tx.execute(statement, id=member.id)
    activity.record(tx, member.workspace_id, "member_joined", by=member.email)
    return Holder(email=member.email, member_id=member.id)


def workspaces_of(tx: Transaction, actor: Actor) -> list[Row]:
    """None for a key, even a person's: whoever made it must not reach that person's other workspaces."""
    query = """SELECT w.id, w.name, m.role FROM members m JOIN workspaces w ON w.id = workspace_id
               WHERE email = %(email)s AND invited_until IS NULL ORDER BY m.created_at"""
    return list(tx.all(query, email=actor.email)) if actor.email else []


@requires(Permission.READ)
async def switch_workspace(api: Api, actor: Actor, workspace_id: str) -> Holder:
    statement = """UPDATE members SET chosen_at = now()
                   WHERE email = %(email)s AND workspace_id = %(id)s AND invited_until IS NULL RETURNING id"""
    wanted = identifier(workspace_id, "workspace")
    if not (member_id := await api.run(lambda tx: tx.value(statement, email=actor.email, id=wanted))):
        raise not_found("workspace")
    return Holder(email=actor.email, member_id=member_id)
