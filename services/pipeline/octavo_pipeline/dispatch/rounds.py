"""The dispatcher's transactions. They run on a thread, one at a time, so they are handed all that they need."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from octavo_database import Database, Transaction
from octavo_messaging.envelope import new_id
from octavo_pipeline.dispatch import leasing, queue, results, status
from octavo_pipeline.dispatch.context import Context
from octavo_pipeline.dispatch.leasing import Progress
from octavo_pipeline.dispatch.results import Result
from octavo_pipeline.dispatch.status import Engines
from octavo_pipeline.dispatch.tasks import Claim, Task
from octavo_pipeline.domain import routing
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.settings import DispatchSettings
from octavo_pipeline.usage import Purpose, record_usage
from octavo_runtime import faults
from octavo_translation.catalogue import Catalogue
from octavo_translation.usage import Usage


@dataclass(frozen=True)
class Heartbeat:
    """What a replica publishes when it renews all of its leases."""

    open_routes: set[Route]
    had_work: dict[str, bool]
    """For each RunPod engine, since the last heartbeat."""


@dataclass(frozen=True)
class Round:
    """It stores what the tasks have done, and leases more."""

    progress: list[Progress]
    results: list[Result]
    used: list[tuple[Purpose, Usage]]
    engines: Engines
    open_here: Counter[str]
    """For each engine, by this replica, once the results are stored."""
    prefetch: dict[str, int]
    heartbeat: Heartbeat | None
    closing: bool


@dataclass
class Outcome:
    still_ours: set[Claim] = field(default_factory=set)
    withdrawn: set[Claim] = field(default_factory=set)
    leased: list[Task] = field(default_factory=list)
    idle_engines: list[str] = field(default_factory=list)
    idle: bool = False
    """No replica has work, and every engine is up."""


class Rounds:
    def __init__(
        self,
        database: Database,
        catalogue: Catalogue,
        settings: DispatchSettings,
        idle_seconds: float,
        on_drained: Callable[[], None],
    ) -> None:
        self._database, self._catalogue, self._settings = database, catalogue, settings
        self._idle_seconds, self._on_drained = idle_seconds, on_drained
        self._lease_seconds = database.settings.lease_seconds
        self._id = new_id()
        self._context = Context()
        self.by_others = Engines({}, {})
        self.replicas = 1
        self.heartbeat_at = 0.0

    def store_ids(self, progress: Sequence[Progress]) -> set[Claim]:
        """Returns the claims that are still ours."""
        with self._database.transaction() as tx:
            tx.keep_to_indexes()
            still_ours = leasing.renew(tx, progress, self._lease_seconds)
        faults.point("pipeline.dispatch.after_store_only_ids")
        return still_ours

    def run(self, this: Round) -> Outcome:
        seconds = 0 if this.closing else self._lease_seconds  # on the way out, leases go to the other replicas at once
        began = time.monotonic()  # as a lease runs from the start of its transaction
        outcome = Outcome()
        with self._database.transaction() as tx:
            tx.keep_to_indexes()
            if this.progress:
                outcome.still_ours = leasing.renew(tx, this.progress, seconds)
            drained = bool(this.results) and results.store(tx, this.results)
            leasing.lock(tx)
            if this.used:  # under the lock, since replicas add to the same rows
                record_usage(tx, self._catalogue, this.used)
            waiting = leasing.survey(tx)
            outcome.withdrawn = waiting.withdrawn
            if beat := this.heartbeat:
                no_work = not (waiting.routes or waiting.open or this.closing)
                outcome.idle = no_work and this.engines.all_up and self.by_others.all_up
                routes, alive = {*waiting.routes, *beat.open_routes}, seconds + self._idle_seconds * outcome.idle
                self.by_others = status.publish(tx, self._id, self._catalogue, this.engines, routes, alive)
                if beat.had_work:
                    outcome.idle_engines = status.idle_engines(tx, beat.had_work, self._settings.keep_alive_hours)
            if this.heartbeat or any(this.prefetch.values()):  # prefetching leaves no room to a replica that joins
                self.replicas = status.count_working(tx, self._lease_seconds)
            if this.closing:
                tx.notify(queue.CHANNEL)
            else:
                outcome.leased = self._lease(tx, this, waiting)
            if this.results:
                faults.point("pipeline.dispatch.before_stage")
        if this.heartbeat:
            self.heartbeat_at = began
        if any(progress.remote_id for progress in this.progress):
            faults.point("pipeline.dispatch.after_store_id")
        if any(result.step for result in this.results):
            faults.point("pipeline.dispatch.between_steps")
        if this.results:
            faults.point("pipeline.dispatch.after_stage")
        if drained:
            self._on_drained()
        return outcome

    def _lease(self, tx: Transaction, this: Round, waiting: leasing.QueueSummary) -> list[Task]:
        engines = this.engines.joined(self.by_others)
        room = routing.room(engines.windows, waiting.open, this.open_here, self.replicas, this.prefetch)
        rows = leasing.lease(tx, waiting, self._catalogue, engines.statuses, room, self._lease_seconds)
        return self._context.tasks(tx, rows)
