"""Each dispatcher publishes how it finds the engines, for the other replicas, the books' status and the operator."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from octavo_database import Transaction, records
from octavo_pipeline.domain import health, remedies, routing
from octavo_pipeline.domain.health import Status
from octavo_pipeline.domain.routing import Route, Statuses
from octavo_translation.catalogue import Catalogue


@dataclass(frozen=True)
class Engines:
    """How one or more dispatchers find them."""

    statuses: Statuses
    windows: Mapping[str, int]

    @property
    def all_up(self) -> bool:
        return all(it.state == "up" for it in self.statuses.values())

    def joined(self, other: "Engines") -> "Engines":
        return Engines(
            {name: health.worst(it, other.statuses.get(name, it)) for name, it in self.statuses.items()},
            {name: min(size, other.windows.get(name, size)) for name, size in self.windows.items()},
        )


def publish(
    tx: Transaction, dispatcher_id: str, catalogue: Catalogue, own: Engines, routes: Iterable[Route], seconds: float
) -> Engines:
    """Returns what the other dispatchers have published."""
    others = read(tx, but=dispatcher_id)
    statuses = own.joined(others).statuses
    engines = [
        vars(status)
        | {"name": name, "kind": catalogue.engines[name].kind, "size": own.windows[name]}
        | {"remedy": remedies.of_engine(catalogue, name, status.code) if status.state != "up" else None}
        for name, status in own.statuses.items()
    ]
    holdups = [
        {
            **vars(held),
            "step": route.step,
            "route": route.key,
            "remedy": None if held.engine else remedies.of_route(route),
        }
        for route in routes
        if (held := routing.holdup(catalogue, route, statuses))
    ]
    tx.execute(
        """WITH dead AS (DELETE FROM engine_reports WHERE alive_until < now() - interval '1h' AND id <> %(id)s)
           INSERT INTO engine_reports VALUES (%(id)s, %(engines)s, %(holdups)s, now(), now() + %(seconds)s * interval '1s')
           ON CONFLICT (id) DO UPDATE SET (engines, holdups, reported_at, alive_until) =
               (excluded.engines, excluded.holdups, excluded.reported_at, excluded.alive_until)""",
        id=dispatcher_id,
        engines=records(engines),
        holdups=records(holdups),
        seconds=seconds,
    )
    return others


def read(tx: Transaction, but: str | None = None) -> Engines:
    statuses: dict[str, Status] = defaultdict(Status)
    windows: dict[str, int] = {}
    for report in tx.values(
        "SELECT engines FROM engine_reports WHERE alive_until > now() AND id IS DISTINCT FROM %(but)s", but=but
    ):
        for it in report:
            status = Status(it["state"], it["condition"], it["seconds"], it["unreachable"], it["code"])
            statuses[it["name"]] = health.worst(statuses[it["name"]], status)
            windows[it["name"]] = min(it["size"], windows.get(it["name"], it["size"]))
    return Engines(statuses, windows)


def count_working(tx: Transaction, seconds: float) -> int:
    """The dispatchers that reported lately, as each does while there is work. A dead one drops out with its leases."""
    query = """SELECT count(*) FROM engine_reports
               WHERE alive_until > now() AND reported_at > now() - %(seconds)s * interval '1s'"""
    return max(1, int(tx.value(query, seconds=seconds)))


def idle_engines(tx: Transaction, used: Mapping[str, bool], hours: float) -> list[str]:
    """Those that have had no work for so long. Just one replica is told, and sends them the canary."""
    touched = tx.values(
        """INSERT INTO engine_use AS e SELECT unnest(%(names)s::text[]), now()
           ON CONFLICT (engine) DO UPDATE SET used_at = now()
           WHERE e.used_at < now() - CASE WHEN e.engine = ANY(%(used)s::text[]) THEN 0.01 ELSE 1 END * %(hours)s * interval '1h'
           RETURNING CASE WHEN xmax <> 0 THEN engine END""",
        names=sorted(used),
        used=[name for name in used if used[name]],
        hours=hours,
    )
    return [name for name in touched if name and not used[name]]
