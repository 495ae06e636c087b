"""What the operator asks through the API. It comes by PostgreSQL alone, so that an audit works while Kafka is down."""

import math
import time
from collections.abc import Callable
from datetime import datetime

from octavo_database import Transaction
from octavo_database.leases import Lease, LeasedWork
from octavo_messaging.node import Node
from octavo_reconciler import findings, polling
from octavo_reconciler.audit import audit
from octavo_reconciler.scheduler import Scheduler
from octavo_reconciler.settings import ReconcilerSettings

_REPORTS_ANSWERED = """SELECT NOT EXISTS (SELECT FROM pending_commands_view c WHERE created_at <= %(asked)s
                       AND NOT EXISTS (SELECT FROM billing.outcomes_view o WHERE o.id = c.id))"""


class _Stopping(Exception):
    """Another replica takes the request up."""


class Requests:
    def __init__(self, node: Node, scheduler: Scheduler, settings: ReconcilerSettings) -> None:
        self._node, self._scheduler, self._settings = node, scheduler, settings
        LeasedWork(node.service, node.database, "requests", self._serve, concurrency=4)
        node.listener.on("reconciler_errands", node.service.on_demand("errands", self._lease_new).wake)

    def _lease_new(self) -> None:
        with self._node.database.transaction() as tx:
            tx.execute("""
                WITH forgotten AS (DELETE FROM requests WHERE id NOT IN (SELECT id FROM api.errands_view))
                INSERT INTO requests (id, kind, data) SELECT id, kind, data FROM api.errands_view e
                WHERE service = 'reconciler' AND NOT EXISTS (SELECT FROM requests r WHERE r.id = e.id)
                ORDER BY id ON CONFLICT DO NOTHING""")

    def _serve(self, lease: Lease) -> None:
        request, result = lease.row, {}
        if request.kind == "audit":
            result = audit(self._node.database, self._settings)
        elif request.kind == "reconcile":
            self._reconcile()
        with lease.finish() as tx:
            if request.kind in ("acknowledge", "resolve"):
                findings.settle(tx, request.data["id"], resolve=request.kind == "resolve", note=request.data["note"])
            tx.execute("UPDATE requests SET result = %(result)s WHERE id = %(id)s", result=result, id=request.id)
            tx.notify("changes", request.id)

    def _reconcile(self) -> None:
        """The providers first, and billing's word on their answers, so that the checks judge fresh evidence."""
        deadline = time.monotonic() + self._settings.reconcile_poll_seconds
        with self._node.database.transaction() as tx:
            polling.poll_now(tx)
            began = tx.now
        asked = self._wait(lambda tx: polling.hurried(tx, began), deadline)
        answered = self._wait(lambda tx: tx.value(_REPORTS_ANSWERED, asked=asked), deadline)
        self._wait(lambda tx: self._scheduler.run_since(tx, answered))

    def _wait(self, holds: Callable[[Transaction], bool], deadline: float = math.inf) -> datetime:
        """Returns the time at which it held, or at which the wait was given up."""
        while True:
            with self._node.database.transaction() as tx:
                if holds(tx) or time.monotonic() > deadline:
                    return tx.now
            if self._node.service.stopping.wait(0.05):
                raise _Stopping
