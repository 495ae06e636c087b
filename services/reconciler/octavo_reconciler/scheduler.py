"""Runs the checks that are due. Each is a leased row, so replicas share them and none runs twice."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from octavo_database import Database, Transaction
from octavo_database.leases import Lease, LeasedWork, LeaseLost
from octavo_reconciler import clock, findings
from octavo_reconciler.checks import CHECKS, DUTIES
from octavo_reconciler.domain.cadence import Cadence
from octavo_reconciler.registry import Check, Page, snapshot
from octavo_reconciler.settings import ReconcilerSettings
from octavo_runtime import faults, logs
from octavo_runtime.service import Service

log = logging.getLogger(__name__)


@dataclass
class Run:
    """One run of a check: first its open findings and what has just changed, then the next stretch of its sweep."""

    check: Check
    lease: Lease
    settings: ReconcilerSettings
    candidates: int = 0
    findings: int = 0
    figure: int | None = None

    def through(self) -> None:
        size, cursor = self.settings.check_page_subjects, self.lease.row.cursor
        with snapshot(self.lease.database, self.settings) as tx:
            first = self._urgent(tx)
        self._examine(first, cursor)
        left = self.settings.check_subjects_per_minute * self.check.cadence // Cadence.MINUTE
        while left > 0:
            limit = min(size, left)
            with snapshot(self.lease.database, self.settings) as tx:
                ids = self.check.subjects.after(tx, cursor, limit)
            was, cursor = cursor, ids[-1] if len(ids) == limit else None
            if ids or was:
                self._examine(sorted(set(ids) - set(first)), cursor)
            left = left - limit if cursor else 0

    def _urgent(self, tx: Transaction) -> list[str]:
        size = self.settings.check_page_subjects
        ids = tx.values(
            """SELECT subject FROM findings WHERE check_name = %(check)s AND closed_at IS NULL AND kind = 'standing'
               ORDER BY last_seen LIMIT %(limit)s""",
            check=self.check.name,
            limit=size,
        )
        if changed := self.check.subjects.changed:
            # Two periods, since at the last run a follower may not have reached the change yet.
            since = tx.now - timedelta(seconds=2 * self.check.cadence)
            ids = [*ids, *tx.values(f"{changed} LIMIT %(limit)s", since=since, limit=size)]
        return sorted(set(ids))

    def _examine(self, ids: Sequence[str], cursor: str | None) -> None:
        observations = []
        if ids:
            with snapshot(self.lease.database, self.settings) as tx:
                faults.point(f"reconciler.{self.check.name}")
                page = Page(tx, ids, self.settings)
                observations = list(self.check.examine(page))
            self.figure = page.figure
        elif cursor == self.lease.row.cursor:
            return
        with self.lease.fenced() as tx:
            findings.record(tx, self.check, ids, observations)
            tx.execute("UPDATE checks SET cursor = %(cursor)s WHERE id = %(id)s", cursor=cursor, id=self.check.name)
        self.candidates += len(ids)
        self.findings += len({observation.subject for observation in observations})


def run(settings: ReconcilerSettings, lease: Lease) -> None:
    check, began, error = CHECKS[lease.row.id], time.monotonic(), None
    with lease.database.transaction() as tx:
        started_at = tx.now
    done = Run(check, lease, settings)
    try:
        done.through()
    except LeaseLost:
        raise
    except Exception as failure:
        error = logs.cause(failure)
        log.exception("A check failed", extra={"check": check.name})
    seconds = time.monotonic() - began
    cadence = Cadence.MINUTE if error else check.cadence
    with lease.finish(cadence.seconds_to_next(started_at + timedelta(seconds=seconds))) as tx:
        tx.execute(
            """UPDATE checks SET last_run_at = %(at)s, seconds = %(seconds)s, candidates = %(candidates)s,
                   findings = %(findings)s, figure = coalesce(%(figure)s, figure), runs = runs + 1, error = %(error)s,
                   failures = failures + %(failed)s::int,
                   failing_since = CASE WHEN %(failed)s THEN coalesce(failing_since, %(at)s) END
               WHERE id = %(id)s""",
            id=check.name,
            at=started_at,
            seconds=seconds,
            candidates=done.candidates,
            findings=done.findings,
            figure=done.figure,
            error=error,
            failed=error is not None,
        )


def register_checks(tx: Transaction) -> None:
    rows: list[tuple[str, str, str, str | None, str | None]] = [
        (it.name, it.description, "reconciler", it.cadence.name.lower(), it.remedy) for it in CHECKS.values()
    ]
    rows += [(name, description, owner, None, None) for name, (owner, description) in DUTIES.items()]
    names = ("id", "description", "owner", "cadence", "remedy")
    tx.upsert("checks", "id", [dict(zip(names, row, strict=True)) for row in sorted(rows)])


class Scheduler:
    def __init__(self, service: Service, database: Database, settings: ReconcilerSettings) -> None:
        self._database, self._settings = database, settings
        LeasedWork(
            service,
            database,
            "checks",
            lambda lease: run(settings, lease),
            concurrency=settings.check_concurrency,
            # During an upgrade the table may hold checks that only the other release knows.
            candidates=f"""SELECT id FROM checks WHERE due_at <= now() AND id = ANY('{{{",".join(CHECKS)}}}')
                           ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED""",
        )
        service.loop("housekeeping", self._prune, every=Cadence.HOUR)
        service.on_demand("clock", self._tick)

    def run_since(self, tx: Transaction, since: datetime) -> bool:
        """Whether every check has had a run that began after then. Those that have not are made due."""
        tx.execute(
            """UPDATE checks SET due_at = now() WHERE id IN (
                   SELECT id FROM checks WHERE lease_id IS NULL AND due_at > now() AND last_run_at < %(since)s
                   FOR UPDATE SKIP LOCKED)""",
            since=since,
        )
        query = "SELECT count(*) FROM checks WHERE id = ANY(%(names)s) AND last_run_at >= %(since)s"
        done: bool = tx.value(query, names=list(CHECKS), since=since) == len(CHECKS)
        return done

    def _tick(self) -> None:
        with self._database.transaction() as tx:
            clock.tick(tx, self._settings.behind_seconds)

    def _prune(self) -> None:
        with self._database.transaction() as tx:
            register_checks(tx)
        with self._database.transaction() as tx:
            tx.execute(
                "DELETE FROM checks WHERE id <> ALL(%(known)s) AND due_at < now() - interval '2 days'",
                known=[*CHECKS, *DUTIES],
            )
            tx.execute(
                "DELETE FROM findings WHERE kind = 'standing' AND closed_at < now() - %(days)s * interval '1 day'",
                days=self._settings.closed_finding_days,
            )
