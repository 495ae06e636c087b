"""Slow work, as rows that any replica may lease.

The table needs `id`, `due_at timestamptz` (indexed; NULL is never) and `lease_id uuid`. Leasing a row moves `due_at` to the
lease's end, so the work of a dead process simply falls due again. To hurry a row along, set `due_at = now()` where `lease_id`
is NULL. A trigger announces every row that becomes free and due, so a process with nothing due need not poll.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from octavo_database import Database, Row, Transaction, columns, transient
from octavo_runtime.backoff import backoff
from octavo_runtime.service import IDLE, Idle, Service

log = logging.getLogger(__name__)
CHANNEL = "leases"
_TABLES = """
    SELECT attrelid::regclass::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE attname IN ('id', 'due_at', 'lease_id') AND relkind = 'r' AND relnamespace::regnamespace::text = ANY(%(schemas)s)
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgname = 'announce_due')
    GROUP BY attrelid HAVING count(*) = 3"""


def announce_due_rows(tx: Transaction, schemas: Sequence[str], shared: str) -> None:
    """For `octavo migrate`: gives the trigger to each table of leased rows."""
    tx.execute(f"""
        CREATE OR REPLACE FUNCTION {shared}.announce_due() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN PERFORM pg_notify('{CHANNEL}', TG_TABLE_SCHEMA || '.' || TG_TABLE_NAME); RETURN NULL; END $$""")
    for table in tx.values(_TABLES, schemas=list(schemas)):
        tx.execute(f"""CREATE TRIGGER announce_due AFTER INSERT OR UPDATE OF due_at, lease_id ON {table} FOR EACH ROW
                       WHEN (NEW.lease_id IS NULL AND NEW.due_at IS NOT NULL) EXECUTE FUNCTION {shared}.announce_due()""")


class LeaseLost(Exception):
    """The row is gone, or another process has it."""


@dataclass(frozen=True)
class Lease:
    database: Database
    table: str
    row: Row

    @contextmanager
    def fenced(self) -> Iterator[Transaction]:
        """A transaction that only the lease's holder gets. For a step in the middle of the work."""
        with self._fenced("lease_id = lease_id") as tx:
            yield tx

    @contextmanager
    def finish(self, again_in: float | None = None) -> Iterator[Transaction]:
        """The same, but it ends the lease: the row is due again in so many seconds, or never."""
        with self._fenced("lease_id = NULL, due_at = now() + %(again)s::float * interval '1s'", again=again_in) as tx:
            yield tx

    @contextmanager
    def _fenced(self, change: str, **values: object) -> Iterator[Transaction]:
        """It waits out a short outage, such as a cut connection, rather than lose the work that is done."""
        statement = f"UPDATE {self.table} SET {change} WHERE id = %(id)s AND lease_id = %(lease)s"
        deadline, begun = time.monotonic() + self.database.settings.lease_seconds, False
        for failures in count(1):
            try:
                with self.database.transaction() as tx:
                    if not tx.execute(statement, id=self.row.id, lease=self.row.lease_id, **values):
                        raise LeaseLost
                    begun = True
                    yield tx
                return
            except Exception as error:
                if begun or not transient(error) or time.monotonic() > deadline:
                    raise
            time.sleep(backoff(failures, first=0.05, most=1))


class LeasedWork:
    """Runs `work` on due rows, so many at once. If it raises, its lease runs out and the row is tried again.

    `candidates` replaces the query that picks due rows, to order or ration them; it selects `id`, takes `%(limit)s` and ends
    in `FOR UPDATE SKIP LOCKED`.
    """

    def __init__(
        self,
        service: Service,
        database: Database,
        table: str,
        work: Callable[[Lease], None],
        *,
        concurrency: int,
        poll_seconds: float = 1,
        candidates: str | None = None,
    ) -> None:
        self._database, self._table, self._work, self._concurrency = database, table, work, concurrency
        self._seconds = database.settings.lease_seconds
        self._candidates = candidates or (
            f"SELECT id FROM {table} WHERE due_at <= now() ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED"
        )
        self._threads = ThreadPoolExecutor(concurrency, thread_name_prefix=table)
        self._held: dict[str, Lease] = {}
        self._lock = threading.Lock()
        self._renewed = time.monotonic()
        self._poll_seconds = poll_seconds
        self._loop = service.loop(table, self._step, every=poll_seconds, close=self._threads.shutdown)
        self.wake = self._loop.wake
        self._idle_seconds, own = service.settings.idle_seconds, (f"{database.schema}.{table}", "")
        database.listen(CHANNEL, lambda name: self.wake() if name in own else None)

    def _step(self) -> Idle | None:
        with self._lock:
            held = [lease.row for lease in self._held.values()]
        if time.monotonic() - self._renewed > self._seconds / 4:
            self._renew(held)
        if len(held) >= self._concurrency:
            return None
        with self._database.transaction() as tx:
            rows = tx.all(
                f"""WITH due AS MATERIALIZED ({self._candidates})
                    UPDATE {self._table} t SET lease_id = gen_random_uuid(), due_at = now() + %(seconds)s * interval '1s'
                    FROM due WHERE t.id = due.id RETURNING t.*""",
                limit=self._concurrency - len(held),
                seconds=self._seconds,
            )
            soonest = f"SELECT extract(epoch FROM min(due_at) - now())::float FROM {self._table}"
            due_in = 0 if held or rows else tx.value(soonest)
        for row in rows:
            lease = Lease(self._database, self._table, row)
            with self._lock:
                self._held[row.lease_id] = lease
            self._threads.submit(self._run, lease)
        idle = due_in is None or due_in > self._idle_seconds
        wait = self._poll_seconds if idle else max(self._poll_seconds, due_in)
        self._loop.every = min(wait, self._seconds / 4) if held or rows else wait
        return IDLE if idle else None

    def _renew(self, held: list[Row]) -> None:
        if held:
            with self._database.transaction() as tx:
                tx.execute(
                    f"""UPDATE {self._table} SET due_at = now() + %(seconds)s * interval '1s' WHERE id IN (
                            SELECT id FROM {self._table} WHERE id = ANY(%(id)s) AND lease_id = ANY(%(lease)s::uuid[])
                            FOR UPDATE SKIP LOCKED)""",
                    seconds=self._seconds,
                    **columns("id lease", ((row.id, row.lease_id) for row in held)),
                )
        self._renewed = time.monotonic()

    def _run(self, lease: Lease) -> None:
        context = {"table": self._table, "id": lease.row.id}
        try:
            self._work(lease)
        except LeaseLost:
            log.info("A lease was lost, and its work dropped", extra=context)
        except Exception:
            log.exception("Leased work failed and will be tried again", extra=context)
        finally:
            with self._lock:
                del self._held[lease.row.lease_id]
            self.wake()
