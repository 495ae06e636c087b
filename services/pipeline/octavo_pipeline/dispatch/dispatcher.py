"""Tasks run on one event loop. One transaction at a time, a round, stores what they have done and leases more.

While tasks are prefetched, the transactions between two rounds store only the jobs' IDs.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import uvloop

from octavo_messaging.node import Node
from octavo_pipeline.dispatch import queue, results
from octavo_pipeline.dispatch.leasing import Progress
from octavo_pipeline.dispatch.results import Result
from octavo_pipeline.dispatch.rounds import Heartbeat, Round, Rounds
from octavo_pipeline.dispatch.status import Engines
from octavo_pipeline.dispatch.tasks import Claim, Task, perform
from octavo_pipeline.dispatch.window import PREFETCH_SECONDS, Window
from octavo_pipeline.domain import routing
from octavo_pipeline.engines.monitor import Monitor
from octavo_pipeline.settings import DispatchSettings
from octavo_pipeline.usage import Purpose
from octavo_runtime import faults
from octavo_translation import gate
from octavo_translation.catalogue import Catalogue
from octavo_translation.usage import Usage

log = logging.getLogger(__name__)


class Dispatcher:
    """`on_drained` is called when a withdrawn dispatch has gone, which a cancelled book may be waiting for."""

    def __init__(
        self, node: Node, catalogue: Catalogue, settings: DispatchSettings, on_drained: Callable[[], None]
    ) -> None:
        self._node, self._catalogue, self._settings = node, catalogue, settings
        self._lease_seconds = node.database.settings.lease_seconds
        self._rounds = Rounds(node.database, catalogue, settings, node.service.settings.idle_seconds, on_drained)
        self._monitors = {
            name: Monitor(catalogue, name, settings, partial(self._record, Purpose(name))) for name in catalogue.engines
        }
        self._windows = {name: Window(it.client) for name, it in self._monitors.items()}
        self._tasks: set[Task] = set()
        self._changed: set[Task] = set()
        self._finished: dict[Task, Result] = {}
        self._used: list[tuple[Purpose, Usage]] = []
        self._background: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._round_at = 0.0
        self._idle = False
        """As the last round found it. New work is announced, so rounds may then be rare."""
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
        rested = time.monotonic() - self._rounds.heartbeat_at > self._node.service.settings.idle_seconds
        if self._round_can_wait():
            await self._store_ids()
        elif rested or self._woken.is_set() or self._used or not (self._idle and self._all_up()):
            await self._round()

    def _engines(self) -> Engines:
        """As this replica finds them."""
        return Engines(
            {name: monitor.status for name, monitor in self._monitors.items()},
            {name: monitor.client.window for name, monitor in self._monitors.items()},
        )

    def _all_up(self) -> bool:
        return self._engines().all_up and self._rounds.by_others.all_up

    def _heartbeat_due(self) -> bool:
        return time.monotonic() - self._rounds.heartbeat_at > self._lease_seconds / 4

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
        self._woken.clear()
        with self._taking_changed() as changed:
            if progress := {task: Progress.of(task) for task in changed}:
                self._note_stored(progress, await asyncio.to_thread(self._rounds.store_ids, list(progress.values())))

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
        own = self._engines()
        self._fail_over(own.joined(self._rounds.by_others))
        prefetch = {name: window.prefetch(now) for name, window in self._windows.items()}
        for name, window in self._windows.items():
            if self._rounds.replicas > 1 or not prefetch[name]:  # or they would hold up other replicas and workspaces
                for task in list(window.waiting):
                    self._give_back(task)
        self._woken.clear()
        self._idle = False
        due = self._closing or self._heartbeat_due()
        with self._taking_changed() as changed:
            unfinished = (self._tasks if due else changed) - self._finished.keys()
            progress = {task: Progress.of(task) for task in unfinished}
            this = Round(
                progress=list(progress.values()),
                results=list(self._finished.values()),
                used=list(self._used),
                engines=own,
                open_here=Counter(task.engine or "" for task in self._tasks if task not in self._finished),
                prefetch=prefetch,
                heartbeat=self._heartbeat(unfinished) if due else None,
                closing=self._closing,
            )
            outcome = await asyncio.to_thread(self._rounds.run, this)
        del self._used[: len(this.used)]
        self._idle = outcome.idle
        for result in this.results:
            self._forget(result.task)
        self._note_stored(progress, outcome.still_ours)
        if outcome.withdrawn:
            for task in self._tasks:
                if task.id in outcome.withdrawn and task.work:
                    self._stop(task, withdrawn=True)
        for task in outcome.leased:
            task.job.changed = partial(self._note_change, task)
            task.running = self._loop.create_task(self._perform(task))
            self._tasks.add(task)
        for name in outcome.idle_engines:
            self._monitors[name].probe()

    def _heartbeat(self, unfinished: set[Task]) -> Heartbeat:
        had_work = {}
        for name, monitor in self._monitors.items():
            if self._catalogue.engines[name].kind.startswith("runpod"):
                had_work[name], monitor.used = monitor.used, False
        return Heartbeat({task.route for task in unfinished}, had_work)

    def _fail_over(self, engines: Engines) -> None:
        """Moves work away from the engines that are down."""
        if engines.all_up:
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
