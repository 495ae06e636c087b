"""Tasks run on one event loop. One transaction at a time, a round, stores what they have done and leases more.

While tasks are prefetched, the transactions between two rounds store only the jobs' IDs.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

import uvloop

from octavo_database import Transaction
from octavo_messaging.envelope import new_id
from octavo_messaging.node import Node
from octavo_pipeline.dispatch import leasing, queue, results, status
from octavo_pipeline.dispatch.context import Context
from octavo_pipeline.dispatch.leasing import Progress
from octavo_pipeline.dispatch.results import Result
from octavo_pipeline.dispatch.status import Engines
from octavo_pipeline.dispatch.tasks import Claim, Task, perform
from octavo_pipeline.dispatch.window import PREFETCH_SECONDS, Window
from octavo_pipeline.domain import routing
from octavo_pipeline.domain.routing import Route
from octavo_pipeline.engines.monitor import Monitor
from octavo_pipeline.settings import DispatchSettings
from octavo_pipeline.usage import Purpose, record_usage
from octavo_runtime import faults
from octavo_translation import gate
from octavo_translation.catalogue import Catalogue
from octavo_translation.usage import Usage

log = logging.getLogger(__name__)


@dataclass
class _Round:
    """What goes into the transaction, which runs on another thread, and what comes out."""

    progress: dict[Task, Progress]
    results: list[Result]
    used: list[tuple[Purpose, Usage]]
    engines: Engines
    heartbeat: bool
    open_routes: set[Route]
    open_here: Counter[str]
    """For each engine, by this replica, once the results are stored."""
    prefetch: dict[str, int]
    still_ours: set[Claim] = field(default_factory=set)
    withdrawn: set[Claim] = field(default_factory=set)
    leased: list[Task] = field(default_factory=list)
    idle_engines: list[str] = field(default_factory=list)
    idle: bool = False


class Dispatcher:
    """`on_drained` is called when a withdrawn dispatch has gone, which a cancelled book may be waiting for."""

    def __init__(
        self, node: Node, catalogue: Catalogue, settings: DispatchSettings, on_drained: Callable[[], None]
    ) -> None:
        self._node, self._catalogue, self._settings, self._on_drained = node, catalogue, settings, on_drained
        self._lease_seconds = node.database.settings.lease_seconds
        self._id = new_id()
        self._context = Context()
        self._monitors = {
            name: Monitor(catalogue, name, settings, partial(self._record, Purpose(name))) for name in catalogue.engines
        }
        self._windows = {name: Window(it.client) for name, it in self._monitors.items()}
        self._by_others = Engines({}, {})
        self._replicas = 1
        self._tasks: set[Task] = set()
        self._changed: set[Task] = set()
        self._finished: dict[Task, Result] = {}
        self._used: list[tuple[Purpose, Usage]] = []
        self._background: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._heartbeat_at = self._round_at = 0.0
        self._idle = False
        """No replica has work, and every engine is up. New work is announced, so rounds may then be rare."""
        self._closing = False
        self._loop = uvloop.new_event_loop()
        for name, monitor in self._monitors.items():
            self._in_background(monitor.watch(partial(self._has_work, name)))
        node.service.loop("dispatcher", partial(self._run, self._step), every=0, close=partial(self._run, self._close))
        node.listener.on(queue.CHANNEL, self._wake)

    def _run(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        self._loop.run_until_complete(work())

    def _wake(self, _payload: str) -> None:
        self._loop.call_soon_threadsafe(self._ask_for_round)

    def _ask_for_round(self) -> None:
        self._round_at = 0
        self._woken.set()

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        running = self._loop.create_task(work)
        self._background.add(running)
        running.add_done_callback(self._background.discard)

    def _has_work(self, engine: str) -> bool:
        return any(task.engine == engine for task in self._tasks)

    def _record(self, purpose: Purpose, usage: Usage) -> None:
        if usage.calls:
            self._used.append((purpose, usage))

    async def _step(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), min(1, self._lease_seconds / 4))
        rested = time.monotonic() - self._heartbeat_at > self._node.service.settings.idle_seconds
        if self._round_can_wait():
            await self._store_ids()
        elif rested or self._woken.is_set() or self._used or not (self._idle and self._all_up()):
            await self._round()

    def _all_up(self) -> bool:
        statuses = (*(it.status for it in self._monitors.values()), *self._by_others.statuses.values())
        return all(it.state == "up" for it in statuses)

    def _heartbeat_due(self) -> bool:
        return time.monotonic() - self._heartbeat_at > self._lease_seconds / 4

    def _round_can_wait(self) -> bool:
        """Whether there are prefetched tasks to go on with, and every result could be fetched again after a crash."""
        supplied = {name for name, window in self._windows.items() if window.waiting}
        return (
            bool(supplied)
            and time.monotonic() - self._round_at < PREFETCH_SECONDS / 2
            and not self._heartbeat_due()
            and all(task.completed_id and task.engine in supplied for task in self._finished)
        )

    async def _store_ids(self) -> None:
        def transact() -> set[Claim]:
            with self._node.database.transaction() as tx:
                tx.keep_to_indexes()
                still_ours = leasing.renew(tx, list(progress.values()), self._lease_seconds)
            faults.point("pipeline.dispatch.after_store_only_ids")
            return still_ours

        self._woken.clear()
        with self._taking_changed() as changed:
            if progress := {task: Progress.of(task) for task in changed}:
                self._note_stored(progress, await asyncio.to_thread(transact))

    @contextmanager
    def _taking_changed(self) -> Iterator[set[Task]]:
        """The tasks with progress to store. They stay so if the block fails."""
        changed, self._changed = self._changed & self._tasks, set()
        try:
            yield changed
        except BaseException:
            self._changed |= changed
            raise

    def _note_stored(self, progress: dict[Task, Progress], still_ours: set[Claim]) -> None:
        for task, stored in progress.items():
            if task.id in still_ours:
                task.stored_remote_id = stored.remote_id
                self._leave_if_safe(task)
            else:
                self._forget(task)
                self._stop(task)

    def _leave_if_safe(self, task: Task) -> None:
        if task.engine and task.completed_id and task.completed_id == task.stored_remote_id:
            self._windows[task.engine].leave(task)

    async def _round(self) -> None:
        self._round_at = now = time.monotonic()
        own = Engines(
            {name: monitor.status for name, monitor in self._monitors.items()},
            {name: monitor.client.window for name, monitor in self._monitors.items()},
        )
        self._fail_over(own.joined(self._by_others))
        prefetch = {name: window.prefetch(now) for name, window in self._windows.items()}
        for name, window in self._windows.items():
            if self._replicas > 1 or not prefetch[name]:  # or they would hold up the other replicas and workspaces
                for task in list(window.waiting):
                    self._give_back(task)
        self._woken.clear()
        self._idle = False
        heartbeat = self._closing or self._heartbeat_due()
        with self._taking_changed() as changed:
            unfinished = (self._tasks if heartbeat else changed) - self._finished.keys()
            progress = {task: Progress.of(task) for task in unfinished}
            routes = {task.route for task in unfinished} if heartbeat else set()
            here = Counter(task.engine or "" for task in self._tasks if task not in self._finished)
            finished = list(self._finished.values())
            this = _Round(progress, finished, list(self._used), own, heartbeat, routes, here, prefetch)
            await asyncio.to_thread(self._transact, this)
        del self._used[: len(this.used)]
        self._idle = this.idle
        for result in this.results:
            self._forget(result.task)
        self._note_stored(this.progress, this.still_ours)
        if this.withdrawn:
            for task in self._tasks:
                if task.id in this.withdrawn and task.work:
                    self._stop(task, withdrawn=True)
        for task in this.leased:
            task.job.changed = partial(self._note_change, task)
            task.running = self._loop.create_task(self._perform(task))
            self._tasks.add(task)
        for name in this.idle_engines:
            self._monitors[name].probe()

    def _transact(self, this: _Round) -> None:
        seconds = 0 if self._closing else self._lease_seconds  # on the way out, leases go to the other replicas at once
        began = time.monotonic()  # as a lease runs from the start of its transaction
        with self._node.database.transaction() as tx:
            tx.keep_to_indexes()
            if this.progress:
                this.still_ours = leasing.renew(tx, list(this.progress.values()), seconds)
            drained = bool(this.results) and results.store(tx, this.results)
            leasing.lock(tx)
            if this.used:  # under the lock, since replicas add to the same rows
                record_usage(tx, self._catalogue, this.used)
            waiting = leasing.survey(tx)
            this.withdrawn = waiting.withdrawn
            if this.heartbeat:
                this.idle = not (waiting.routes or waiting.open or self._closing) and self._all_up()
                rest = self._node.service.settings.idle_seconds * this.idle
                self._publish_status(tx, this, {*waiting.routes, *this.open_routes}, seconds + rest)
            if this.heartbeat or any(this.prefetch.values()):  # prefetching leaves no room to a replica that joins
                self._replicas = status.count_working(tx, self._lease_seconds)
            if self._closing:
                tx.notify(queue.CHANNEL)
            else:
                engines = this.engines.joined(self._by_others)
                room = routing.room(engines.windows, waiting.open, this.open_here, self._replicas, this.prefetch)
                rows = leasing.lease(tx, waiting, self._catalogue, engines.statuses, room, seconds)
                this.leased = self._context.tasks(tx, rows)
            if this.results:
                faults.point("pipeline.dispatch.before_stage")
        if this.heartbeat:
            self._heartbeat_at = began
        if any(progress.remote_id for progress in this.progress.values()):
            faults.point("pipeline.dispatch.after_store_id")
        if any(result.step for result in this.results):
            faults.point("pipeline.dispatch.between_steps")
        if this.results:
            faults.point("pipeline.dispatch.after_stage")
        if drained:
            self._on_drained()

    def _publish_status(self, tx: Transaction, this: _Round, routes: set[Route], seconds: float) -> None:
        self._by_others = status.publish(tx, self._id, self._catalogue, this.engines, routes, seconds)
        used = {}
        for name, monitor in self._monitors.items():
            if self._catalogue.engines[name].kind.startswith("runpod"):
                used[name], monitor.used = monitor.used, False
        if used:
            this.idle_engines = status.idle_engines(tx, used, self._settings.keep_alive_hours)

    def _fail_over(self, engines: Engines) -> None:
        """Moves work away from the engines that are down."""
        if all(it.state == "up" for it in engines.statuses.values()):
            return
        for task in self._tasks - self._finished.keys():
            moves = task.engine and routing.must_move(
                self._catalogue, task.route, task.engine, engines.statuses, running=task.job.running
            )
            if moves:
                self._give_back(task)

    def _give_back(self, task: Task) -> None:
        """It goes back to the queue at once. Its job is cancelled afterwards, if the engine can still be told."""
        if not task.stopping:
            self._stop(task, withdrawn=True)
            self._finished[task] = self._result(task)

    def _note_change(self, task: Task) -> None:
        self._changed.add(task)
        self._woken.set()

    def _forget(self, task: Task) -> None:
        self._tasks.discard(task)
        self._finished.pop(task, None)
        if task.engine:
            self._windows[task.engine].leave(task)
        task.job.changed = lambda: None  # or the cycle would leave every page's text to the garbage collector

    def _record_task(self, task: Task) -> None:
        if not self._closing:  # or else the job goes on, and whoever takes it over counts all of it
            task.job.count_unfinished_call()
        if task.engine:
            tier = task.route.tier or self._catalogue.offers[0].name
            self._record(Purpose(task.engine, task.route.step, tier, task.id.book_id), task.job.usage)

    async def _perform(self, task: Task) -> None:
        try:
            if task.engine and (page := task.request()):
                window = self._windows[task.engine]
                await window.enter(task, at_once=task.job.id is not None)
                task.verdict = await perform(task, page, self._monitors[task.engine], self._settings)
                if task.completed_id:
                    window.count_ended(time.monotonic())
                    self._leave_if_safe(task)
        except Exception:
            log.exception("A page could not be handled", extra={"book_id": task.id.book_id, "page": task.id.page})
            task.verdict = gate.Refused("internal_error")
        finally:
            self._record_task(task)
        await self._finish(task)

    async def _finish(self, task: Task) -> None:
        if task.job.id and task.engine:
            faults.point("pipeline.dispatch.before_cancel")
            await self._monitors[task.engine].client.cancel(task.job)
        if task in self._tasks and task not in self._finished:
            self._finished[task] = self._result(task)
            self._woken.set()

    def _result(self, task: Task) -> Result:
        try:
            return results.of(task, self._catalogue)
        except Exception:
            log.exception("A page's result could not be used", extra={"book_id": task.id.book_id, "page": task.id.page})
            return results.failure(task, "internal_error")

    def _stop(self, task: Task, *, withdrawn: bool = False) -> None:
        """Withdrawn, its job is cancelled. With its lease lost, the job is left to the new holder, if that knows of it."""

        async def cancel_when_ended() -> None:
            await asyncio.wait([task.running])
            if withdrawn or task.job.id != task.stored_remote_id:
                await self._finish(task)

        if not task.stopping:
            task.stopping = True
            task.running.cancel()
            self._in_background(cancel_when_ended())

    async def _close(self) -> None:
        """Jobs go on at the engines; their IDs are stored, and whoever leases them next re-attaches."""
        self._closing = True
        running = [task.running for task in self._tasks if not task.stopping and task.running.cancel()]
        if running:
            await asyncio.wait(running, timeout=self._node.service.settings.shutdown_seconds / 2)
        await self._round()
        await asyncio.gather(*(monitor.client.close() for monitor in self._monitors.values()))
