"""The checks' present time. After an outage it is held back while the services catch up, so that nothing seems overdue."""

from octavo_database import Transaction


def tick(tx: Transaction, catch_up_seconds: float) -> None:
    tx.execute(
        """UPDATE clock SET ticked_at = now(), stands_until = CASE WHEN ticked_at < now() - interval '2 minutes'
               THEN now() + %(seconds)s * interval '1s' ELSE stands_until END""",
        seconds=catch_up_seconds,
    )
    tx.execute("UPDATE clock SET reading = now() WHERE stands_until <= now()")


def ago(setting: str) -> str:
    """SQL for the instant that lies as far back as this setting says."""
    unit = setting.rpartition("_")[2]
    return f"((SELECT reading FROM clock) - %({setting})s * interval '1 {unit}')"
