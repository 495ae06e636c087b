"""Tasks for the notifier or the reconciler, which read them from a view. Unlike a command, a task may hold a secret."""

from collections.abc import Mapping
from typing import Literal

from octavo_database import Transaction
from octavo_messaging.envelope import new_id

_DAY = 86_400


def enqueue(
    tx: Transaction,
    service: Literal["notifier", "reconciler"],
    kind: str,
    data: Mapping[str, object],
    *,
    task_id: str | None = None,
    seconds: float = _DAY,
) -> str:
    """The same ID is done once. After `seconds` the task is forgotten, done or not."""
    task_id = task_id or new_id()
    tx.execute(
        """WITH old AS (DELETE FROM errands WHERE id IN (SELECT id FROM errands WHERE expires_at < now() FOR UPDATE SKIP LOCKED))
           INSERT INTO errands (id, service, kind, data, expires_at)
           VALUES (%(id)s, %(service)s, %(kind)s, %(data)s, now() + %(seconds)s * interval '1s') ON CONFLICT DO NOTHING""",
        id=task_id,
        service=service,
        kind=kind,
        data=dict(data),
        seconds=seconds,
    )
    tx.notify(f"{service}_errands")
    return task_id


def mail_is_set_up(tx: Transaction) -> bool:
    return bool(tx.value("SELECT email FROM notifier.channels_view"))


def send_link(tx: Transaction, address: str, link: str, seconds: float, purpose: str = "sign_in") -> None:
    """Mail a link that is good for so long. The notifier has a fixed text for each purpose."""
    data = {"address": address, "link": link, "seconds": seconds, "purpose": purpose}
    enqueue(tx, "notifier", "link", data, seconds=seconds)
