"""The calls that change something at a provider, as leased rows: whoever takes one up goes on where the last left off.

An answer is stored whether or not the lease is still ours, since evidence is true whoever brings it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from octavo_billing import top_ups, wallets
from octavo_billing.domain.top_up import TopUp
from octavo_billing.domain.wallet import Wallet
from octavo_database import Row, Transaction
from octavo_database.leases import Lease, LeasedWork
from octavo_messaging.node import Node
from octavo_payments.model import Status
from octavo_payments.provider import ProviderError
from octavo_payments.providers import Providers
from octavo_runtime import faults
from octavo_runtime.backoff import backoff

log = logging.getLogger(__name__)


class ProviderCalls:
    def __init__(self, node: Node, providers: Providers) -> None:
        self._database, self._providers, self._settings = node.database, providers, providers.settings
        service, concurrency = node.service, self._settings.provider_concurrency
        for name in providers.by_name:  # apart, so that one that hangs does not hold up the other
            # A customer is waiting for the ones that have no checkout yet.
            due = f"""SELECT id FROM top_ups WHERE due_at <= now() AND provider = '{name}'
                      ORDER BY deadline < now(), due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED"""
            LeasedWork(service, node.database, "top_ups", self._step, concurrency=concurrency, candidates=due)
        LeasedWork(service, node.database, "adjustments", self._refund, concurrency=concurrency)
        LeasedWork(service, node.database, "cards", self._remove_card, concurrency=2, poll_seconds=3)

    def _step(self, lease: Lease) -> None:
        with lease.fenced() as tx:
            row = tx.first("UPDATE top_ups SET tries = tries + 1 WHERE id = %(id)s RETURNING *", id=lease.row.id)
            top_up, asked_at = top_ups.from_row(row), tx.now
        answered = True
        if top_up.step_at is not None and top_up.step_at <= asked_at:
            provider = self._providers.by_name[top_up.provider]
            opening = top_up.should_open(asked_at)
            evidence = provider.open(top_up, first=top_up.tries == 1) if opening else provider.close(top_up)
            faults.point("billing.top_up.opened" if opening else "billing.top_up.closed")
            with self._locked(row, top_up.id) as (tx, wallet, current):
                top_ups.weigh(tx, wallet, current, evidence, asked_at, self._settings)
            if not (answered := evidence.status in (Status.OPEN, Status.DECLINED, Status.CLOSED, Status.PAID)):
                log.warning("A top-up has no clear answer yet", extra={"top_up": top_up.id, "answer": evidence.detail})
        with lease.finish() as tx:
            tx.execute(
                """UPDATE top_ups SET due_at = CASE WHEN step_at > now() THEN step_at WHEN step_at IS NOT NULL THEN
                       least(now() + %(wait)s * interval '1s', CASE WHEN review_at > now() THEN review_at END) END
                   WHERE id = %(id)s""",
                id=top_up.id,
                wait=0 if answered and top_up.tries <= 2 else self._wait(top_up.tries),
            )

    def _refund(self, lease: Lease) -> None:
        refund = lease.row
        with self._retried(lease):
            if refund.state == "requested":
                with lease.fenced() as tx:
                    order = top_ups.from_row(tx.first("SELECT * FROM top_ups WHERE id = %(id)s", id=refund.top_up_id))
                    asked_at = tx.now
                faults.point("billing.refund.debited")
                reversal = self._providers.stripe.refund(order, refund.id, refund.amount_micros + refund.tax_micros)
                faults.point("billing.refund.sent")
                with self._locked(refund, order.id) as (tx, wallet, top_up):
                    top_ups.follow(tx, wallet, top_up, reversal, asked_at)
                    top_ups.request_poll(tx, top_up.id)
                    tx.notify("changes", wallet.workspace_id)

    def _remove_card(self, lease: Lease) -> None:
        with self._retried(lease):
            self._providers.stripe.remove_card(lease.row.payment_method)

    @contextmanager
    def _retried(self, lease: Lease) -> Iterator[None]:
        again_in = None
        try:
            yield
        except ProviderError as error:
            again_in = self._wait(lease.row.tries + 1)
            log.warning("Stripe failed, and will be tried again", extra={"id": lease.row.id, "answer": str(error)})
        with lease.finish(again_in) as tx:
            tx.execute(f"UPDATE {lease.table} SET tries = tries + 1 WHERE id = %(id)s", id=lease.row.id)

    @contextmanager
    def _locked(self, row: Row, top_up_id: str) -> Iterator[tuple[Transaction, Wallet, TopUp]]:
        with self._database.transaction() as tx, wallets.locked(tx, [row.workspace_id]) as locked:
            wallet = locked[row.workspace_id]
            top_up = top_ups.load(tx, wallet, top_up_id)
            assert top_up is not None
            yield tx, wallet, top_up

    def _wait(self, tries: int) -> float:
        return backoff(tries, self._settings.provider_retry_seconds, self._settings.provider_retry_max_seconds)
