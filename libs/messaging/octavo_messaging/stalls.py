"""Records a service's stalled loops where the reconciler finds them. A liveness probe alone tells nobody why."""

import logging
import socket

from octavo_database import Database
from octavo_messaging.envelope import new_id
from octavo_runtime.service import Service

log = logging.getLogger(__name__)


def report(service: Service, database: Database) -> None:
    replica, reported = new_id(), set[str]()

    def step() -> None:
        stalled = service.stalled()
        if not stalled and not reported:
            return
        for name in set(stalled) - reported:
            log.error("A loop has stalled", extra={"loop": name})
        with database.transaction() as tx:
            tx.execute(
                """DELETE FROM messaging.stalls
                   WHERE valid_until < now() OR (replica = %(replica)s AND loop <> ALL(%(loops)s::text[]))""",
                replica=replica,
                loops=stalled,
            )
            tx.execute(
                """INSERT INTO messaging.stalls
                   SELECT %(replica)s, loop, %(service)s, %(host)s, now() - %(stall)s * interval '1s',
                          now() + %(valid)s * interval '1s'
                   FROM unnest(%(loops)s::text[]) loop GROUP BY loop
                   ON CONFLICT (replica, loop) DO UPDATE SET valid_until = excluded.valid_until""",
                replica=replica,
                loops=stalled,
                service=service.name,
                host=socket.gethostname(),
                stall=service.settings.stall_seconds,
                # It outlasts a replica that its probe has had restarted, so that the reconciler still sees it.
                valid=2 * service.settings.stall_seconds,
            )
        reported.clear()
        reported.update(stalled)

    service.loop("stalls", step, every=min(5, service.settings.stall_seconds / 4))
