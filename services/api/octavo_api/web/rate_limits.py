"""Limits that hold across replicas. A replica counts in memory, and adds its counts to the shared buckets in batches."""

import threading
import time
from collections import Counter

from prometheus_client import Counter as Metric

from octavo_api.settings import ApiSettings
from octavo_api.web import turns
from octavo_api.web.domain.buckets import Allowance, Buckets
from octavo_api.web.problems import too_many
from octavo_api.web.unknown_secrets import UnknownSecrets
from octavo_database import Database, Transaction, columns

REFUSED = Metric("octavo_requests_rate_limited", "Requests refused for their workspace's rate")


def add_to_buckets(tx: Transaction, seconds: dict[str, float]) -> dict[str, float]:
    """Adds to the shared buckets, and gives the backlog of each."""
    rows = tx.all(
        """INSERT INTO buckets AS b SELECT name, now() + seconds * interval '1s'
           FROM unnest(%(name)s::text[], %(seconds)s::float[]) added (name, seconds)
           ON CONFLICT (name) DO UPDATE SET empty_at = greatest(b.empty_at, now()) + (excluded.empty_at - now())
           RETURNING name, extract(epoch FROM empty_at - now())::float AS backlog""",
        **columns("name seconds", sorted(seconds.items())),
    )
    return {row.name: row.backlog for row in rows}


def take(tx: Transaction, name: str, allowance: Allowance, refusal: str) -> None:
    """For what is rare enough to be counted exactly. A refusal rolls the transaction back, and so costs nothing."""
    backlog = add_to_buckets(tx, {name: allowance.cost_seconds})[name]
    if wait := allowance.wait_seconds(backlog - allowance.cost_seconds):
        raise too_many(refusal, wait)


class RateLimits:
    def __init__(self, database: Database, settings: ApiSettings) -> None:
        self._database = database
        self._buckets = Buckets(Allowance(settings.requests_per_second, settings.request_burst), time.monotonic)
        self.unknown_secrets = UnknownSecrets(Allowance(settings.unknown_keys_per_second, settings.unknown_key_burst))
        self._lock = threading.Lock()
        self._unshared: Counter[str] = Counter()
        self._used_keys: set[str] = set()

    def admit(self, workspace_id: str, key_id: str | None = None) -> None:
        turns.workspace.set(workspace_id)
        with self._lock:
            if wait := self._buckets.wait_seconds(workspace_id):
                REFUSED.inc()
                rate = f"{self._buckets.allowance.per_second:g}"
                raise too_many(f"This workspace is over its limit of {rate} requests a second.", wait)
            self._buckets.add(workspace_id)
            self._unshared[workspace_id] += 1
            if key_id:
                self._used_keys.add(key_id)

    def share(self) -> None:
        """Counts that cannot be stored are dropped: an outage should not be followed by refusals."""
        with self._lock:
            counts, self._unshared = self._unshared, Counter()
            keys, self._used_keys = self._used_keys, set()
        if not counts:
            return
        cost = self._buckets.allowance.cost_seconds
        with self._database.transaction() as tx:
            backlogs = add_to_buckets(tx, {workspace_id: count * cost for workspace_id, count in counts.items()})
            tx.execute(
                """UPDATE api_keys SET last_used_at = now() WHERE id IN (
                       SELECT id FROM api_keys WHERE id = ANY(%(keys)s::uuid[])
                       AND (last_used_at IS NULL OR last_used_at < now() - interval '1 minute') FOR NO KEY UPDATE SKIP LOCKED)""",
                keys=list(keys),
            )
        with self._lock:
            for name, backlog in backlogs.items():
                self._buckets.add(name, self._unshared[name], backlog)
