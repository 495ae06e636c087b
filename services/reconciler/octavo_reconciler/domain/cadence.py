from datetime import datetime
from enum import IntEnum


class Cadence(IntEnum):
    """In seconds."""

    MINUTE = 60
    FIVE_MINUTES = 300
    HOUR = 3600
    DAY = 86_400

    def seconds_to_next(self, now: datetime) -> float:
        """Counted from now and not from the last run, so the runs missed in an outage become one."""
        return self - now.timestamp() % self
