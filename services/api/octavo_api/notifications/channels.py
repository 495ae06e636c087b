"""Where a workspace is told, and of what: its mail address and its webhook endpoints."""

import base64
import secrets
from urllib.parse import urlsplit

from octavo_api.access import activity, confirmations
from octavo_api.access.actors import Permission, requires
from octavo_api.access.authentication import Caller
from octavo_api.members import addresses
from octavo_api.notifications.schemas import (
    EndpointChoice,
    Kinds,
    MailChoice,
    NotificationSettings,
    WebhookEndpoint,
    WebhookEndpointWithSecret,
)
from octavo_api.web import tasks
from octavo_api.web.context import Context
from octavo_api.web.idempotency import Idempotency
from octavo_api.web.problems import Problem, not_found
from octavo_api.web.shapes import Listing, identifier
from octavo_database import Row, Transaction
from octavo_messaging.envelope import new_id


def read_settings(tx: Transaction, workspace_id: str) -> NotificationSettings:
    row = tx.first("SELECT address, kinds FROM mail_settings WHERE workspace_id = %(id)s", id=workspace_id)
    address, kinds = row or (None, None)
    return NotificationSettings(
        email=address or next((it.address for it in confirmations.pending(tx, workspace_id, "mail")), None),
        email_confirmed=address is not None,
        email_kinds=kinds,
        mail_available=tasks.mail_is_set_up(tx),
    )


def set_address(tx: Transaction, workspace_id: str, address: str | None, kinds: Kinds = None) -> None:
    """Only for an address that is confirmed."""
    tx.execute(
        """INSERT INTO mail_settings AS m (workspace_id, address, kinds) VALUES (%(id)s, %(address)s, %(kinds)s)
           ON CONFLICT (workspace_id) DO UPDATE SET address = excluded.address, kinds = excluded.kinds,
               stop_token = CASE WHEN m.address = excluded.address THEN m.stop_token ELSE excluded.stop_token END""",
        id=workspace_id,
        address=address,
        kinds=kinds,
    )


def recipient(tx: Transaction, link: str) -> Row:
    """Whoever has the link in a mail may stop that mail, without signing in."""
    query = "SELECT * FROM mail_settings WHERE stop_token = %(token)s AND address IS NOT NULL FOR UPDATE"
    return tx.first(query, token=identifier(link, "link"))


def stop_mail(tx: Transaction, link: str) -> None:
    if found := recipient(tx, link):
        set_address(tx, found.workspace_id, None, found.kinds)


@requires(Permission.MANAGE)
async def get_notification_settings(api: Context, actor: Caller) -> NotificationSettings:
    """The address that gets mail, and of which kinds."""
    return await api.run(read_settings, actor.workspace_id)


@requires(Permission.MANAGE)
async def set_notification_settings(api: Context, actor: Caller, choice: MailChoice) -> NotificationSettings:
    """A new address is mailed a link, and gets notifications once that is used. The inbox always has every kind."""

    def choose(tx: Transaction) -> NotificationSettings:
        confirmations.lock(tx, actor.workspace_id)
        before, address = read_settings(tx, actor.workspace_id), choice.email
        proven = (before.email if before.email_confirmed else None, *addresses.of_owners(tx, actor.workspace_id))
        if address is None or address.lower() in (it.lower() for it in proven if it):
            confirmations.withdraw(tx, actor.workspace_id, "mail")
            set_address(tx, actor.workspace_id, address, choice.email_kinds)
        else:
            set_address(tx, actor.workspace_id, None, choice.email_kinds)
            if not any(
                it.live and it.address == address for it in confirmations.pending(tx, actor.workspace_id, "mail")
            ):
                confirmations.ask(tx, api, actor.workspace_id, "mail", address)
        return read_settings(tx, actor.workspace_id)

    return await api.run(choose)


@requires(Permission.MANAGE)
async def resend_confirmation(api: Context, actor: Caller) -> NotificationSettings:
    """Mail a new link to the address that waits to be confirmed."""

    def resend(tx: Transaction) -> NotificationSettings:
        confirmations.lock(tx, actor.workspace_id)
        settings = read_settings(tx, actor.workspace_id)
        if not settings.email or settings.email_confirmed:
            raise Problem(409, "nothing_to_confirm", "No address is waiting to be confirmed. Set a new one first.")
        confirmations.ask(tx, api, actor.workspace_id, "mail", settings.email)
        return settings

    return await api.run(resend)


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _endpoints(tx: Transaction, workspace_id: str, *, lock: bool = False) -> list[Row]:
    if lock:
        tx.execute("SELECT FROM workspaces WHERE id = %(id)s FOR NO KEY UPDATE", id=workspace_id)
    return list(
        tx.all("SELECT * FROM webhook_endpoints WHERE workspace_id = %(id)s ORDER BY created_at", id=workspace_id)
    )


def find_endpoint(tx: Transaction, workspace_id: str, endpoint_id: str) -> WebhookEndpointWithSecret:
    query = "SELECT * FROM webhook_endpoints WHERE id = %(id)s AND workspace_id = %(workspace)s"
    if row := tx.first(query, id=identifier(endpoint_id, "webhook endpoint"), workspace=workspace_id):
        return WebhookEndpointWithSecret(**row._mapping)
    raise not_found("webhook endpoint")


@requires(Permission.MANAGE)
async def list_webhook_endpoints(api: Context, actor: Caller) -> Listing[WebhookEndpoint]:
    """Oldest first, without their secrets."""
    rows = await api.run(_endpoints, actor.workspace_id)
    return Listing(items=[WebhookEndpoint(**row._mapping) for row in rows], next_cursor=None)


@requires(Permission.MANAGE)
async def add_webhook_endpoint(api: Context, actor: Caller, choice: EndpointChoice) -> WebhookEndpointWithSecret:
    """The same URL again gives the same endpoint, with these kinds. A host that is not public is refused at delivery."""
    most = api.settings.webhook_endpoints

    def add(tx: Transaction) -> WebhookEndpointWithSecret:
        if sum(row.url != str(choice.url) for row in _endpoints(tx, actor.workspace_id, lock=True)) >= most:
            raise Problem(
                409, "too_many_endpoints", f"A workspace may have {most} webhook endpoints. Delete one first."
            )
        row = tx.first(
            """INSERT INTO webhook_endpoints (id, workspace_id, url, kinds, secret)
               VALUES (%(id)s, %(workspace)s, %(url)s, %(kinds)s, %(secret)s)
               ON CONFLICT (workspace_id, url) DO UPDATE SET kinds = excluded.kinds RETURNING *""",
            id=new_id(),
            workspace=actor.workspace_id,
            url=str(choice.url),
            kinds=choice.kinds,
            secret=_new_secret(),
        )
        activity.record(tx, actor.workspace_id, "webhook_added", choice.url.host)
        return WebhookEndpointWithSecret(**row._mapping)

    return await api.run(add)


@requires(Permission.MANAGE)
async def get_webhook_endpoint(api: Context, actor: Caller, endpoint_id: str) -> WebhookEndpointWithSecret:
    """With its secret."""
    return await api.run(find_endpoint, actor.workspace_id, endpoint_id)


@requires(Permission.MANAGE)
async def change_webhook_endpoint(
    api: Context, actor: Caller, endpoint_id: str, choice: EndpointChoice
) -> WebhookEndpointWithSecret:
    """It keeps its secret. Deliveries that are still waiting go to the new URL."""

    def change(tx: Transaction) -> WebhookEndpointWithSecret:
        own, url = find_endpoint(tx, actor.workspace_id, endpoint_id).id, str(choice.url)
        if any(row.url == url and row.id != own for row in _endpoints(tx, actor.workspace_id, lock=True)):
            raise Problem(409, "url_in_use", "Another of your endpoints has this URL. Change that one instead.")
        statement = "UPDATE webhook_endpoints SET url = %(url)s, kinds = %(kinds)s WHERE id = %(id)s"
        tx.execute(statement, id=own, url=url, kinds=choice.kinds)
        activity.record(tx, actor.workspace_id, "webhook_changed", choice.url.host)
        return find_endpoint(tx, actor.workspace_id, own)

    return await api.run(change)


@requires(Permission.MANAGE)
async def delete_webhook_endpoint(api: Context, actor: Caller, endpoint_id: str) -> WebhookEndpoint:
    """Deliveries that are still waiting for it are dropped."""

    def delete(tx: Transaction) -> WebhookEndpoint:
        endpoint = find_endpoint(tx, actor.workspace_id, endpoint_id)
        tx.execute("DELETE FROM webhook_endpoints WHERE id = %(id)s", id=endpoint.id)
        activity.record(tx, actor.workspace_id, "webhook_deleted", urlsplit(endpoint.url).hostname)
        return WebhookEndpoint(**dict(endpoint))

    return await api.run(delete)


@requires(Permission.MANAGE)
async def rotate_webhook_secret(
    api: Context, actor: Caller, endpoint_id: str, repeats: Idempotency
) -> WebhookEndpointWithSecret:
    """For a while webhooks are signed with the old secret as well.

    Again within a minute, it replaces the new secret and keeps the old one, in case the first answer was lost.
    """

    def rotate(tx: Transaction, request_id: str) -> WebhookEndpointWithSecret:
        tx.execute(
            """UPDATE webhook_endpoints SET secret = %(secret)s, rotated_by = %(request)s,
                   old_secret = CASE WHEN old_secret_until > now() + %(hours)s * interval '1h' - %(repeat)s * interval '1s'
                                     THEN old_secret ELSE secret END,
                   old_secret_until = now() + %(hours)s * interval '1h'
               WHERE id = %(id)s AND rotated_by IS DISTINCT FROM %(request)s""",
            repeat=api.settings.repeat_seconds,
            id=find_endpoint(tx, actor.workspace_id, endpoint_id).id,
            secret=_new_secret(),
            request=request_id,
            hours=api.settings.old_webhook_secret_hours,
        )
        return find_endpoint(tx, actor.workspace_id, endpoint_id)

    async with repeats.identify(actor.workspace_id, None) as request_id:
        return await api.run(rotate, request_id)
