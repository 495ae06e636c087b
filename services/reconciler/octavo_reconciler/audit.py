"""Every check that guards a promise, over all of its subjects. It opens no finding and repairs nothing."""

import logging

from octavo_database import Database, transient
from octavo_reconciler.checks import CHECKS
from octavo_reconciler.checks.messages import FOLLOWERS, backlog
from octavo_reconciler.domain.findings import Observation
from octavo_reconciler.registry import Check, Page, snapshot
from octavo_reconciler.settings import ReconcilerSettings
from octavo_runtime import logs

log = logging.getLogger(__name__)


def audit(database: Database, settings: ReconcilerSettings) -> dict[str, object]:
    with snapshot(database, settings) as tx:
        query = " UNION ALL ".join(map(backlog, FOLLOWERS))
        behind = tx.value(f"SELECT coalesce(sum(events), 0)::bigint FROM ({query}) logs", since="epoch")
    breaches: list[dict[str, object]] = []
    count = examined = 0
    for check in (it for it in CHECKS.values() if it.promise):
        cursor, more = None, True
        while more:
            ids, observations = _page(database, settings, check, cursor)
            more, cursor = len(ids) == settings.check_page_subjects, ids[-1] if ids else None
            examined, count = examined + len(ids), count + len(observations)
            breaches += [_breach(check, it) for it in observations[: settings.audit_breaches_listed - len(breaches)]]
    return {"breaches": breaches, "breach_count": count, "examined": examined, "events_behind": behind}


def _page(
    database: Database, settings: ReconcilerSettings, check: Check, cursor: str | None
) -> tuple[list[str], list[Observation]]:
    try:
        with snapshot(database, settings) as tx:
            ids = check.subjects.after(tx, cursor, settings.check_page_subjects)
            return ids, list(check.examine(Page(tx, ids, settings))) if ids else []
    except Exception as error:
        if transient(error) and "57014" not in logs.cause(error):  # a query that timed out would do so again
            raise
        # What could not be looked at must not pass.
        log.exception("A check failed", extra={"check": check.name})
        summary = f"The check {check.name} could not run, because of {logs.cause(error)}."
        return [], [Observation(check.name, None, summary, CHECKS["check_failing"].remedy)]


def _breach(check: Check, observation: Observation) -> dict[str, object]:
    return {
        "check": check.name,
        "promise": check.promise,
        "workspace_id": observation.workspace_id,
        "subject": observation.subject,
        "summary": observation.summary,
        "remedy": observation.remedy or check.remedy,
    }
