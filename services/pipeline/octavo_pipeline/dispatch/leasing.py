"""Leases dispatches for the engines that have room. Each write names its lease, so a process that lost one changes nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from octavo_database import Row, Transaction, columns
from octavo_messaging.envelope import new_id
from octavo_pipeline.dispatch.queue import CHANNEL, LINES
from octavo_pipeline.dispatch.tasks import Claim, Task
from octavo_pipeline.domain import routing
from octavo_pipeline.domain.routing import Route, Statuses
from octavo_translation.catalogue import DEFAULT_ENGINE, Catalogue
from octavo_translation.page import STEPS, Step

OURS = (
    "(d.book_id, d.page, d.turn, d.lease_id) = (f.book_id, f.page, f.turn, f.lease_id) AND (d.state = 'open') IS TRUE"
)
"""IS TRUE keeps the planner to the primary key. By the index of open rows, it would read all of a book's for each one."""


class Progress(NamedTuple):
    """A task as it stood when the transaction began."""

    book_id: str
    page: int
    turn: int
    lease_id: str
    remote_id: str | None
    running: bool
    losses: int

    @classmethod
    def of(cls, task: Task) -> "Progress":
        return cls(*task.id, task.job.id or task.completed_id, task.job.running, task.losses)


def renew(tx: Transaction, tasks: Sequence[Progress], lease_seconds: float) -> set[Claim]:
    """Stores their progress and extends their leases. Returns those that are still ours."""
    rows = tx.all(
        f"""UPDATE dispatches d SET remote_id = f.remote_id, running = f.running, losses = f.losses,
                                    due_at = now() + %(seconds)s * interval '1s'
            FROM unnest(%(book_id)s::uuid[], %(page)s::int[], %(turn)s::int[], %(lease_id)s::uuid[], %(remote_id)s::text[],
                        %(running)s::bool[], %(losses)s::int[]) f (book_id, page, turn, lease_id, remote_id, running, losses)
            WHERE {OURS} RETURNING d.book_id, d.page, d.turn, d.lease_id""",
        seconds=lease_seconds,
        **columns(" ".join(Progress._fields), tasks),
    )
    return {Claim(*row) for row in rows}


def lock(tx: Transaction) -> None:
    """One replica at a time fills the windows. The setting tells the database that this one knows of tiers."""
    tx.execute("SELECT pg_advisory_xact_lock(hashtext('pipeline window')), set_config('octavo.tiers', 'on', true)")


@dataclass(frozen=True)
class QueueSummary:
    """What is waiting in the queue."""

    routes: list[Route]
    """Those with work waiting."""
    open: Counter[str]
    """For each engine, by all replicas."""
    abandoned: bool
    withdrawn: set[Claim]


def survey(tx: Transaction) -> QueueSummary:
    row = tx.first(
        f"""{LINES}
            SELECT (SELECT json_agg(json_build_array(step, route)) FROM lines) AS lines, json_agg(engine) AS engines,
                   bool_or(due_at < now()) AS abandoned,
                   json_agg(json_build_array(book_id, page, turn, lease_id)) FILTER (WHERE withdrawn) AS withdrawn
            FROM dispatches WHERE state = 'open'"""
    )
    return QueueSummary(
        [Route.of(step, key) for step, key in row.lines or () if step in STEPS],
        Counter(engine or DEFAULT_ENGINE for engine in row.engines or ()),
        bool(row.abandoned),
        {Claim(*claim) for claim in row.withdrawn or ()},
    )


class Leased(NamedTuple):
    """A dispatch with its page's source, which is gone if the book has been deleted."""

    book_id: str
    page: int
    turn: int
    lease_id: str
    workspace_id: str
    remote_id: str | None
    running: bool
    losses: int
    withdrawn: bool
    step: Step
    route: str
    engine: str | None
    chapter: int
    segments: list[str]
    kept: list[str | None] | None
    note: str | None
    before: list[str] | None
    """The page before it."""


def lease(
    tx: Transaction,
    queue: QueueSummary,
    catalogue: Catalogue,
    statuses: Statuses,
    room: Mapping[str, int],
    seconds: float,
) -> list[Leased]:
    """Takes over what a dead dispatcher left, and fills the room at the engines in order of rank."""
    engines = {route: routing.in_use(catalogue, route, statuses) for route in queue.routes}
    wanted = [(route.step, route.key, sum(room[name] for name in names)) for route, names in engines.items()]
    waiting = ((place, engines[Route.of(step, key)]) for step, key, place in _heads(tx, wanted))
    chosen: list[tuple[str, str | None]] = [*routing.assign(waiting, room)]
    if queue.abandoned:
        chosen += _abandoned(tx, catalogue)
    if not chosen:
        return []
    rows = tx.all(
        """WITH leased AS (
               UPDATE dispatches d SET state = 'open', lease_id = %(lease)s, due_at = now() + %(seconds)s * interval '1s',
                                       engine = (%(engine)s::text[])[array_position(%(place)s::tid[], d.ctid)]
               WHERE ctid = ANY(ARRAY(SELECT ctid FROM dispatches WHERE ctid = ANY(%(place)s::tid[]) FOR UPDATE SKIP LOCKED))
               RETURNING d.*)
           SELECT l.book_id, l.page, l.turn, l.lease_id, l.workspace_id, l.remote_id, l.running, l.losses, l.withdrawn,
                  l.step, l.route, l.engine, s.*,
                  (SELECT segments FROM sources WHERE book_id = l.book_id AND number = l.page - 1) AS before
           FROM leased l LEFT JOIN LATERAL (
               SELECT chapter, segments, kept, note FROM sources WHERE book_id = l.book_id AND number = l.page OFFSET 0
           ) s ON true ORDER BY l.rank""",
        lease=new_id(),
        seconds=seconds,
        **columns("place engine", chosen),
    )
    return [Leased(*row) for row in rows]


def _heads(tx: Transaction, wanted: Iterable[tuple[str, str, int]]) -> Sequence[Row]:
    """The first rows of each line. A row is named by its place, which changes with it, so a changed one is not leased.

    A time of infinity hides a row from dispatchers that know nothing of tiers.
    """
    if not (wanted := [line for line in wanted if line[2]]):
        return []
    return tx.all(
        """SELECT line.step, line.route, d.ctid::text AS place
           FROM unnest(%(step)s::text[], %(route)s::text[], %(most)s::int[]) line (step, route, most), LATERAL (
               SELECT ctid, rank FROM dispatches WHERE state = 'waiting' AND (step, route) = (line.step, line.route)
                   AND (due_at <= clock_timestamp() OR due_at = 'infinity') ORDER BY rank LIMIT line.most) d
           ORDER BY d.rank""",
        **columns("step route most", wanted),
    )


def _abandoned(tx: Transaction, catalogue: Catalogue) -> list[tuple[str, str | None]]:
    """Those with a job to follow or cancel. The others go back to their lines, as they may be more than a window."""
    requeued = tx.execute(
        """UPDATE dispatches SET state = 'waiting', engine = NULL, running = false WHERE ctid = ANY(ARRAY(
               SELECT ctid FROM dispatches WHERE state = 'open' AND due_at < now() AND remote_id IS NULL AND NOT withdrawn
               FOR UPDATE SKIP LOCKED))"""
    )
    if requeued:
        tx.notify(CHANNEL)
    rows = tx.all(
        """SELECT ctid::text, coalesce(engine, %(default)s) FROM dispatches
           WHERE state = 'open' AND due_at < now() AND (remote_id IS NOT NULL OR withdrawn)""",
        default=DEFAULT_ENGINE,
    )
    return [(place, engine if engine in catalogue.engines else None) for place, engine in rows]
