"""When a finding opens, is refreshed and closes."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from octavo_messaging.envelope import derived_id

Kind = Literal["standing", "event"]
"""A standing finding lasts while its condition does. An event finding is a fact, kept until the operator resolves it."""
State = Literal["open", "acknowledged", "cleared", "resolved"]


@dataclass(frozen=True, slots=True)
class Observation:
    subject: str
    workspace_id: str | None
    """None is the system."""
    summary: str
    remedy: str | None = None
    """Where there is a more exact one than the check's."""
    repair: object | None = None
    """A command for the workspace's wallet."""


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    check_name: str
    kind: Kind
    subject: str
    workspace_id: str | None
    summary: str
    remedy: str
    first_seen: datetime
    last_seen: datetime
    count: int = 1
    state: State = "open"
    closed_at: datetime | None = None


def review(
    check_name: str,
    kind: Kind,
    remedy: str,
    on_file: Mapping[str, Finding],
    examined: Collection[str],
    observations: Iterable[Observation],
    now: datetime,
) -> list[Finding]:
    """The findings that are new or changed. `on_file` has the latest for each subject.

    Only a subject that was examined can be cleared, so a scan that is cut short closes nothing that it did not reach.
    """
    seen: dict[str, Observation] = {}
    for observation in observations:
        seen.setdefault(observation.subject, observation)
    changed = []
    for subject, it in seen.items():
        known, advice = on_file.get(subject), it.remedy or remedy
        if known is None or (known.closed_at and kind == "standing"):
            finding_id = derived_id("finding", check_name, subject, now.isoformat() if kind == "standing" else "")
            changed.append(
                Finding(finding_id, check_name, kind, subject, it.workspace_id, it.summary, advice, now, now)
            )
        elif kind == "standing":
            changed.append(replace(known, summary=it.summary, remedy=advice, last_seen=now, count=known.count + 1))
    if kind == "standing":
        gone = (on_file[subject] for subject in examined if subject in on_file and subject not in seen)
        changed += [replace(known, state="cleared", closed_at=now) for known in gone if not known.closed_at]
    return changed
