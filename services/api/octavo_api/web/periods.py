"""The span of days (UTC) that a report covers."""

from datetime import date, timedelta
from typing import Annotated, Literal

from fastapi import Query

from octavo_api.web.problems import Problem

_USUAL_DAYS = 30
Since = Annotated[date | None, Query(description=f"The default makes the period {_USUAL_DAYS} days.")]
Until = Annotated[date | None, Query(description="The last day that is included. The default is today.")]
Day = date | Literal[""]
"""In a form: a browser sends a field that was left empty."""


def period(since: date | None, until: date | None, today: date) -> tuple[date, date]:
    until = until or today
    since = since or until - min(timedelta(days=_USUAL_DAYS - 1), until - date.min)
    if since > until:
        raise Problem(422, "bad_period", f"The period begins on {since}, after its end on {until}. Swap the two.")
    return since, until
