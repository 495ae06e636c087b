"""Stores what a check saw, and sends its repairs."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, fields

from octavo_database import Transaction
from octavo_messaging import outbox
from octavo_messaging.envelope import Message
from octavo_reconciler.domain.findings import Finding, Observation, review
from octavo_reconciler.registry import Check

log = logging.getLogger(__name__)
_COLUMNS = ", ".join(field.name for field in fields(Finding))


def record(tx: Transaction, check: Check, examined: Sequence[str], observations: Sequence[Observation]) -> None:
    rows = tx.all(
        f"""SELECT {_COLUMNS} FROM findings WHERE check_name = %(check)s AND subject = ANY(%(subjects)s::text[])
            AND (closed_at IS NULL OR kind = 'event') FOR UPDATE""",
        check=check.name,
        subjects=list(examined),
    )
    on_file = {row.subject: Finding(*row) for row in rows}
    changed = review(check.name, check.kind, check.remedy, on_file, examined, observations, tx.now)
    tx.upsert("findings", "id", [asdict(finding) for finding in changed])
    if opened := [finding for finding in changed if finding.subject not in on_file]:
        tx.notify("findings")
        log.warning("Findings opened", extra={"check": check.name, "findings": len(opened)})
    repairs = ((it.repair, it.workspace_id) for it in observations if it.repair and it.workspace_id)
    outbox.send(tx, *(Message(repair, workspace_id, workspace_id, tx.now) for repair, workspace_id in repairs))


def settle(tx: Transaction, finding_id: str, *, resolve: bool, note: str | None) -> None:
    """The operator's word. A standing finding that is resolved while its condition lasts opens anew at the next run."""
    tx.execute(
        """UPDATE findings SET state = %(state)s, closed_at = CASE WHEN %(resolve)s THEN now() END,
                               note = coalesce(%(note)s, note)
           WHERE id = %(id)s AND closed_at IS NULL""",
        id=finding_id,
        state="resolved" if resolve else "acknowledged",
        resolve=resolve,
        note=note,
    )
