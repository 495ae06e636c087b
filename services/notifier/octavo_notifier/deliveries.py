"""Works through the deliveries. Address, secret and title are read at each attempt, so what was deleted is not sent."""

import json
import logging
from datetime import datetime, timedelta
from functools import partial

from prometheus_client import Counter

from octavo_database import Jsonb, Row
from octavo_database.leases import Lease, LeasedWork
from octavo_messaging.node import Node
from octavo_notifier import mail, webhooks
from octavo_notifier.domain import addresses, wording
from octavo_notifier.domain.attempts import Outcome, next_step
from octavo_notifier.domain.notifications import Kind
from octavo_notifier.settings import NotifierSettings
from octavo_payments import shop
from octavo_runtime import faults, tracing

log = logging.getLogger(__name__)
ATTEMPTS = Counter("octavo_delivery_attempts", "Attempts to deliver, by the state they left", ["channel", "outcome"])

# A sign-in link goes first, since somebody is waiting for it.
_MAIL = """SELECT id FROM deliveries WHERE channel = 'email' AND due_at <= now()
           ORDER BY notification_id IS NOT NULL, due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED"""
# One call at a time to an endpoint, so that a slow one ties up one thread however much waits for it. First attempts go
# ahead of retries, so that many dead endpoints do not crowd out the living.
_WEBHOOKS = """SELECT id FROM deliveries WHERE due_at <= now() AND id IN (
                   SELECT DISTINCT ON (endpoint_id) id FROM deliveries WHERE channel = 'webhook' AND due_at <= now()
                   AND coalesce(endpoint_id::text, '') NOT IN (
                       SELECT coalesce(endpoint_id::text, '') FROM deliveries
                       WHERE lease_id IS NOT NULL AND channel = 'webhook' AND due_at > now())
                   ORDER BY endpoint_id, due_at)
               ORDER BY jsonb_array_length(attempts), due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED"""
_CONTENT = """
    SELECT n.id, n.kind, n.book_id, n.time, n.data, n.trace, e.url, e.secrets, m.address, m.stop_token,
           (SELECT coalesce(title, file_name) FROM pipeline.books_view WHERE id = n.book_id) AS title,
           (SELECT data FROM api.errands_view WHERE id = d.id AND kind = 'link') AS sign_in
    FROM deliveries d LEFT JOIN notifications n ON n.id = d.notification_id
                      LEFT JOIN api.webhook_endpoints_view e ON e.id = d.endpoint_id
                      LEFT JOIN api.mail_settings_view m ON m.workspace_id = d.workspace_id
    WHERE d.id = %(id)s"""
# What a summary carries, oldest first. The same news of one book is one row.
_GATHERED = """
    SELECT kind, book_id, count(*) AS times, (array_agg(data))[1] AS data,
           (SELECT coalesce(title, file_name) FROM pipeline.books_view WHERE id = book_id) AS title
    FROM deliveries d JOIN notifications n ON n.id = notification_id WHERE summary_id = %(id)s
    GROUP BY kind, book_id, coalesce(book_id, n.id) ORDER BY max(time)"""


class Deliveries:
    def __init__(self, node: Node, settings: NotifierSettings) -> None:
        self._database, self._settings, self._public_url = node.database, settings, node.service.settings.public_url
        self._shop = shop.load()
        for concurrency, candidates in ((settings.mail_concurrency, _MAIL), (settings.webhook_concurrency, _WEBHOOKS)):
            LeasedWork(
                node.service, node.database, "deliveries", self._attempt, concurrency=concurrency, candidates=candidates
            )
        node.service.loop("housekeeping", self._prune, every=3600)

    def _attempt(self, lease: Lease) -> None:
        delivery, settings = lease.row, self._settings
        with self._database.transaction() as tx:
            content, now = tx.first(_CONTENT, id=delivery.id), tx.now
        attributes = {"octavo.channel": delivery.channel}
        with tracing.span(f"deliver {content.kind or 'sign_in'}", content.trace, "client", attributes):
            try:
                outcome = (self._mail if delivery.channel == "email" else self._post)(delivery, content, now)
            except Exception:  # counted like any failure, so that it backs off and ends
                log.exception("A delivery failed on our side", extra={"delivery_id": delivery.id})
                outcome = Outcome("pending", "Something went wrong on our side.")
        faults.point("notifier.delivery.after_send")
        state, again_in = next_step(
            outcome,
            len(delivery.attempts) + 1,
            now - delivery.created_at,
            first=settings.delivery_retry_seconds,
            most=settings.delivery_retry_max_seconds,
            patience=timedelta(days=settings.delivery_days),
        )
        with lease.finish(again_in) as tx:
            tx.execute(
                """UPDATE deliveries SET state = %(state)s, attempts = attempts || %(attempt)s
                   WHERE id = %(id)s OR summary_id = %(id)s""",
                id=delivery.id,
                state=state,
                attempt=Jsonb([{"time": now.isoformat(), "detail": outcome.detail}]),
            )
            tx.notify("changes", delivery.id)
        ATTEMPTS.labels(delivery.channel, state).inc()
        if state != "delivered":
            ids = {"delivery_id": delivery.id, "book_id": content.book_id, "trace_id": tracing.trace_id(content.trace)}
            log.info("Not delivered", extra=ids | {"state": state, "detail": outcome.detail})

    def _letter(self, told: Row) -> wording.Letter:
        return wording.letter(
            Kind(told.kind), told.data, told.book_id, told.title, self._public_url, self._shop.email, self._shop.name
        )

    def _notification_letter(self, delivery: Row, content: Row) -> wording.Letter:
        if delivery.summary_id:
            with self._database.transaction() as tx:
                gathered = tx.all(_GATHERED, id=delivery.id)
            if sum(it.times for it in gathered) > 1:
                return wording.summary(
                    [(self._letter(it), it.times) for it in gathered], self._public_url, self._shop.name
                )
        return self._letter(content)

    def _mail(self, delivery: Row, content: Row, now: datetime) -> Outcome:
        settings, site, footer = self._settings, self._public_url.rstrip("/"), []
        if content.id:
            letter = self._notification_letter(delivery, content)
            address = content.address if delivery.workspace_id else settings.operator_email
            footer = [f"{site}/settings", f"{site}/stop-mail/{content.stop_token}"] if delivery.workspace_id else []
        elif link := content.sign_in:
            letter = wording.sign_in(link["link"], link["seconds"], link.get("purpose", "sign_in"), self._shop.name)
            address = link["address"]
        else:
            return Outcome("dropped", "The link has expired.")
        if not address:
            return Outcome("dropped", "No confirmed address is set.")
        if not settings.smtp_url:
            return Outcome("dropped", "The operator has set no mail server (OCTAVO_SMTP_URL).")
        message = mail.compose(
            letter,
            content.id or delivery.id,
            content.time or now,
            settings.mail_from,
            address,
            *footer,
            brand=mail.brand_of(self._shop, site),
        )
        return mail.send(message, settings.smtp_url.get_secret_value(), settings.delivery_seconds)

    def _post(self, delivery: Row, content: Row, now: datetime) -> Outcome:
        settings = self._settings
        permit: webhooks.Permit
        if content.url:
            url, secrets = content.url, content.secrets
            permit = partial(addresses.reachable, allowed=settings.webhook_allowed_networks)
        elif not delivery.workspace_id and settings.operator_webhook_url and settings.operator_webhook_secret:
            url = settings.operator_webhook_url.get_secret_value()
            secrets, permit = [settings.operator_webhook_secret.get_secret_value()], lambda _: True
        else:
            return Outcome("dropped", "The endpoint was removed.")
        about = {
            "id": content.id,
            "workspace_id": delivery.workspace_id,
            "book_id": content.book_id,
            "title": content.title,
        }
        body = json.dumps({"type": content.kind, "timestamp": content.time.isoformat(), "data": about | content.data})
        return webhooks.post(
            url, webhooks.signed(content.id, now, body, secrets), body, permit, settings.delivery_seconds
        )

    def _prune(self) -> None:
        with self._database.transaction() as tx:
            tx.execute("UPDATE channels SET email = %(on)s", on=self._settings.smtp_url is not None)
        with self._database.transaction() as tx:
            # While its task stands, a delivery's row is what says that the task is done.
            tx.execute(
                """DELETE FROM deliveries WHERE due_at IS NULL AND created_at < now() - %(days)s * interval '1 day'
                   AND id NOT IN (SELECT id FROM api.errands_view)""",
                days=self._settings.delivery_log_days,
            )
