"""Asks the providers about top-ups, so that no payment depends on a webhook. It reports evidence; billing decides."""

import logging
from datetime import UTC, datetime, timedelta

from octavo_database import Database, Row, Transaction, columns
from octavo_database.leases import Lease, LeasedWork
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_messaging.messages.wallet_commands import ReportTopUp
from octavo_payments.model import Order, Status
from octavo_payments.provider import CLOCK_SKEW, MALFORMED, ProviderError
from octavo_payments.providers import Providers, from_environment
from octavo_payments.settings import PaymentSettings
from octavo_reconciler import recovery
from octavo_runtime import logs
from octavo_runtime.backoff import backoff
from octavo_runtime.service import Service

log = logging.getLogger(__name__)
_SURELY_SEEN = timedelta(seconds=30)
"""An answer this much later than a change at Stripe has it, though the two clocks differ."""


def install(service: Service, database: Database) -> None:
    _Polling(service, database, from_environment())


def poll_now(tx: Transaction) -> None:
    """Ask now, whatever the back-off, about every top-up that is open or changed today, and for refunds and disputes."""
    _schedule_requested(tx, tx.now - timedelta(hours=1))
    hurried = "hurried_at = now(), due_at = CASE WHEN lease_id IS NULL THEN least(due_at, now()) ELSE due_at END"
    tx.execute(f"""
        UPDATE polls SET {hurried} WHERE id IN (
            SELECT p.id FROM polls p JOIN billing.top_ups_view t USING (id)
            WHERE t.state IN ('pending', 'needs_review') OR p.due_at IS NOT NULL AND t.changed_at > now() - interval '1 day'
            ORDER BY p.id FOR UPDATE OF p)""")
    for table in ("feeds", "listings"):
        tx.execute(f"UPDATE {table} SET {hurried}")


def hurried(tx: Transaction, since: datetime) -> bool:
    """Whether everything that was hurried by then has been asked about."""
    waiting = " UNION ALL ".join(
        f"SELECT FROM {it} WHERE hurried_at <= %(since)s" for it in ("polls", "feeds", "listings")
    )
    return not tx.value(f"SELECT EXISTS ({waiting})", since=since)


def next_poll(top_up: Row, attempts: int, failures: int, now: datetime, settings: PaymentSettings) -> float | None:
    """In how many seconds, or never."""
    if top_up.state == "pending":
        # An outage must not delay for long the payments that were made during it.
        return backoff(attempts, settings.poll_seconds, settings.poll_max_seconds)
    if top_up.state == "needs_review":
        return backoff(attempts, settings.poll_seconds, settings.provider_retry_max_seconds)
    if top_up.state == "confirmed":
        days = settings.watch_paid_days if top_up.provider == "stripe" else 0
    else:
        days = 0 if top_up.state == "failed" and top_up.reference is None else settings.watch_unpaid_days
    quiet: timedelta = now - max(top_up.changed_at, top_up.poll_asked_at)
    if quiet >= timedelta(days=days):
        return None
    usual = max(settings.poll_max_seconds, quiet.total_seconds())  # so the waits double
    return backoff(failures, settings.poll_seconds, usual) if failures else usual


def _schedule_requested(tx: Transaction, since: datetime) -> int:
    """Make due what billing has asked for. One that is being polled is left for the next pass."""
    return tx.execute(
        """INSERT INTO polls (id, provider, asked_at, due_at)
           SELECT t.id, t.provider, t.poll_asked_at, now() FROM billing.top_ups_view t LEFT JOIN polls p USING (id)
           WHERE t.poll_asked_at >= %(since)s AND (p.id IS NULL OR p.asked_at <> t.poll_asked_at AND p.lease_id IS NULL)
           ORDER BY t.id
           ON CONFLICT (id) DO UPDATE SET asked_at = excluded.asked_at, attempts = 0, due_at = least(polls.due_at, now())
           WHERE polls.lease_id IS NULL""",
        since=since,
    )


class _Polling:
    def __init__(self, service: Service, database: Database, providers: Providers) -> None:
        self._database, self._providers, self._settings = database, providers, providers.settings
        self._enrolled_until, self._public_url = datetime.fromtimestamp(0, UTC), service.settings.public_url
        for name in providers.by_name:  # apart, so that one that hangs does not hold up the other
            LeasedWork(
                service,
                database,
                "polls",
                self._poll,
                concurrency=self._settings.provider_concurrency,
                candidates=f"""SELECT id FROM polls WHERE provider = '{name}' AND due_at <= now()
                               ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED""",
            )
        LeasedWork(service, database, "feeds", self._read_feed, concurrency=1)
        LeasedWork(service, database, "listings", self._read_listing, concurrency=2)
        self._requests = service.on_demand(
            "poll requests", self._take_requests, every=min(1, self._settings.poll_seconds)
        )
        database.listen("poll_requests", self._requests.alert)

    def _take_requests(self) -> None:
        with self._database.transaction() as tx:
            _schedule_requested(tx, self._enrolled_until)
            # A request is stamped before it can be seen, and may then have to wait for a poll that is under way.
            until = tx.now - CLOCK_SKEW - timedelta(seconds=self._database.settings.statement_seconds)
        self._enrolled_until = until

    def _poll(self, lease: Lease) -> None:
        with self._database.transaction() as tx:
            top_up, asked_at = tx.first("SELECT * FROM billing.top_ups_view WHERE id = %(id)s", id=lease.row.id), tx.now
        evidence = self._providers.by_name[top_up.provider].read(Order.of(top_up))
        answered = evidence.status not in (Status.UNREACHABLE, Status.UNCLEAR)
        attempts, failures = lease.row.attempts + 1, 0 if answered else lease.row.failures + 1
        terms = evidence.terms if evidence.status is Status.PAID else None
        paid = (terms.amount_micros or 0) + terms.added_tax_micros if terms else 0
        with lease.finish(next_poll(top_up, attempts, failures, asked_at, self._settings)) as tx:
            report = Message(ReportTopUp(top_up.id, "reconciler"), top_up.workspace_id, top_up.workspace_id, asked_at)
            outbox.send(tx, report, attachment=evidence.to_json())
            tx.execute(
                """UPDATE polls SET attempts = %(attempts)s, failures = %(failures)s, last_attempt_at = %(at)s,
                       last_outcome = %(outcome)s,
                       answered_at = CASE WHEN %(answered)s THEN %(at)s ELSE answered_at END,
                       paid_micros = CASE WHEN %(answered)s THEN %(paid)s ELSE paid_micros END,
                       reversed_micros = CASE WHEN %(answered)s THEN %(reversed)s ELSE reversed_micros END
                   WHERE id = %(id)s""",
                id=top_up.id,
                attempts=attempts,
                failures=failures,
                at=asked_at,
                outcome=f"{evidence.status}: {evidence.detail}",
                answered=answered,
                paid=paid,
                reversed=evidence.reversed_micros,
            )
            _unhurry(tx, lease, asked_at)
        self._requests.alert()  # a request that came meanwhile was left

    def _read_feed(self, lease: Lease) -> None:
        """Stripe's list of events says which payments to ask about, at one request for all of them."""
        with self._database.transaction() as tx:
            paid = tx.value(
                "SELECT EXISTS (SELECT FROM billing.top_ups_view WHERE provider = 'stripe' AND payment IS NOT NULL)"
            )
            asked_at = read_until = tx.now
        try:
            changes = self._providers.stripe.reversed_payments(lease.row.read_until - CLOCK_SKEW) if paid else {}
        except (ProviderError, *MALFORMED) as error:
            answer = str(error) if isinstance(error, ProviderError) else "malformed answer"
            log.warning("Stripe's events cannot be listed", extra={"answer": answer})
            changes, read_until = {}, lease.row.read_until
        with lease.finish(self._settings.poll_max_seconds) as tx:
            tx.execute(
                """UPDATE polls p SET due_at = least(p.due_at, now())
                   FROM billing.top_ups_view t, unnest(%(payment)s::text[], %(seen)s::timestamptz[]) c (payment, seen)
                   WHERE (t.provider, t.payment) = ('stripe', c.payment) AND p.id = t.id AND p.lease_id IS NULL
                     AND coalesce(p.answered_at < c.seen, true)""",
                **columns("payment seen", ((payment, time + _SURELY_SEEN) for payment, time in changes.items())),
            )
            tx.execute("UPDATE feeds SET read_until = %(until)s WHERE id = %(id)s", until=read_until, id=lease.row.id)
            _unhurry(tx, lease, asked_at)

    def _read_listing(self, lease: Lease) -> None:
        with self._database.transaction() as tx:
            asked_at = tx.now
        provider, orders = self._providers.by_name[lease.row.id], None
        try:
            orders = None if provider.missing else recovery.listed(provider, lease.row.read_until)
        except (ProviderError, *MALFORMED) as error:
            log.warning("Payments cannot be listed", extra={"provider": lease.row.id, "answer": logs.cause(error)})
        with lease.finish(recovery.EVERY_SECONDS) as tx:
            if orders is not None:
                recovery.report_lost(tx, orders, self._public_url)
                tx.execute(
                    "UPDATE listings SET read_until = %(until)s WHERE id = %(id)s", until=asked_at, id=provider.name
                )
            _unhurry(tx, lease, asked_at)


def _unhurry(tx: Transaction, lease: Lease, asked_at: datetime) -> None:
    """A request that came while the provider was being asked wants a fresher answer than this one."""
    tx.execute(
        f"""UPDATE {lease.table} SET due_at = CASE WHEN hurried_at > %(at)s THEN now() ELSE due_at END,
                hurried_at = CASE WHEN hurried_at > %(at)s THEN hurried_at END
            WHERE id = %(id)s AND hurried_at IS NOT NULL""",
        id=lease.row.id,
        at=asked_at,
    )
