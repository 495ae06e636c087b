"""Flights run as tasks on one event loop. One transaction at a time stores what they have done and leases more."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import uvloop

from octavo_messaging.envelope import new_id
from octavo_messaging.node import Node
from octavo_pipeline.dispatch import exchange, queue
from octavo_pipeline.dispatch.client import RunPod
from octavo_pipeline.dispatch.endpoint import Endpoint
from octavo_pipeline.dispatch.exchange import Progress
from octavo_pipeline.dispatch.flight import Claim, Flight, translate
from octavo_pipeline.dispatch.jobs import Jobs
from octavo_pipeline.settings import RunPodSettings
from octavo_runtime import faults
from octavo_translation import gate
from octavo_translation.page import PageInput

log = logging.getLogger(__name__)


@dataclass
class _Round:
    progress: dict[Flight, Progress]
    landed: list[Flight]
    heartbeat: bool
    still_ours: set[Claim] = field(default_factory=set)
    withdrawn: set[Claim] = field(default_factory=set)
    leased: list[Flight] = field(default_factory=list)
    keep_alive: bool = False


class Dispatcher:
    """`on_drained` is called when a withdrawn dispatch has gone, which a cancelled book may be waiting for."""

    def __init__(self, node: Node, settings: RunPodSettings, canary: PageInput, on_drained: Callable[[], None]) -> None:
        self._node, self._settings, self._on_drained = node, settings, on_drained
        self._lease_seconds = node.database.settings.lease_seconds
        self._id = new_id()
        self._client = RunPod(settings)
        self._jobs = Jobs(self._client, settings)
        self._endpoint = Endpoint(self._client, self._jobs, settings, canary)
        self._flights: set[Flight] = set()
        self._changed: set[Flight] = set()
        self._landed: set[Flight] = set()
        self._chores: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._heartbeat_at = 0.0
        self._closing = False
        self._loop = uvloop.new_event_loop()
        self._chore(self._watch())
        node.service.loop("dispatcher", partial(self._run, self._step), every=0, close=partial(self._run, self._close))
        node.listener.on(queue.CHANNEL, self._wake)

    def _run(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        self._loop.run_until_complete(work())

    def _wake(self, _payload: str) -> None:
        self._loop.call_soon_threadsafe(self._woken.set)

    def _chore(self, work: Coroutine[None, None, None]) -> None:
        task = self._loop.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(min(5, self._settings.capacity_seconds / 4))
            await self._endpoint.watch(busy=bool(self._flights))

    async def _step(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), min(1, self._lease_seconds / 4))
        await self._round()

    async def _round(self) -> None:
        self._woken.clear()
        heartbeat = self._closing or time.monotonic() - self._heartbeat_at > self._lease_seconds / 4
        changed, self._changed = self._changed, set()
        flying = (self._flights if heartbeat else changed & self._flights) - self._landed
        this = _Round({flight: Progress.of(flight) for flight in flying}, list(self._landed), heartbeat)
        try:
            await asyncio.to_thread(self._exchange, this)
        except BaseException:
            self._changed |= changed
            raise
        self._flights.difference_update(this.landed)
        self._landed.difference_update(this.landed)
        for flight, progress in this.progress.items():
            if flight.id in this.still_ours:
                flight.stored_remote_id = progress.remote_id
            else:
                self._flights.discard(flight)
                self._landed.discard(flight)
                self._stop(flight)
        for flight in this.leased:
            flight.job.changed = partial(self._note_change, flight)
            flight.task = self._loop.create_task(self._fly(flight))
            self._flights.add(flight)
        if this.withdrawn:
            for flight in self._flights:
                if flight.id in this.withdrawn and flight.page and flight not in this.leased:
                    self._stop(flight, withdrawn=True)
        if this.keep_alive:
            self._endpoint.probe()

    def _exchange(self, this: _Round) -> None:
        seconds = 0 if self._closing else self._lease_seconds  # on the way out, leases go to the other replicas at once
        with self._node.database.transaction() as tx:
            tx.keep_to_indexes()
            if this.progress:
                this.still_ours = exchange.renew(tx, list(this.progress.values()), seconds)
            drained = bool(this.landed) and exchange.land(tx, this.landed)
            if this.heartbeat:
                exchange.announce(tx, self._id, self._endpoint.condition, self._endpoint.fault, seconds)
                used, self._jobs.used = self._jobs.used, False
                this.keep_alive = exchange.keep_alive_due(tx, used=used, hours=self._settings.keep_alive_hours)
            if self._flights:
                this.withdrawn = exchange.withdrawn(tx)
            if self._closing:
                tx.notify(queue.CHANNEL)
            else:
                this.leased = exchange.lease(tx, 0 if self._endpoint.fault else self._settings.runpod_window, seconds)
            if this.landed:
                faults.point("pipeline.dispatch.before_stage")
        if this.heartbeat:
            self._heartbeat_at = time.monotonic()
        if any(progress.remote_id for progress in this.progress.values()):
            faults.point("pipeline.dispatch.after_store_id")
        if this.landed:
            faults.point("pipeline.dispatch.after_stage")
        if drained:
            self._on_drained()

    def _note_change(self, flight: Flight) -> None:
        self._changed.add(flight)
        self._woken.set()

    async def _fly(self, flight: Flight) -> None:
        try:
            if flight.page:
                flight.result = await translate(flight, self._client, self._jobs, self._endpoint, self._settings)
        except Exception:
            log.exception("A page could not be handled", extra={"book_id": flight.id.book_id, "page": flight.id.page})
            flight.result = gate.Refused("internal_error")
        await self._land(flight)

    async def _land(self, flight: Flight) -> None:
        if flight.job.id:
            faults.point("pipeline.dispatch.before_cancel")
            await self._jobs.cancel(flight.job)
        if flight in self._flights:
            self._landed.add(flight)
            self._woken.set()

    def _stop(self, flight: Flight, *, withdrawn: bool = False) -> None:
        """Withdrawn, its job is cancelled. With its lease lost, the job is left to the new holder, if that knows of it."""

        async def wind_up() -> None:
            await asyncio.wait([flight.task])
            if withdrawn or flight.job.id != flight.stored_remote_id:
                await self._land(flight)

        if not flight.stopping:
            flight.stopping = True
            flight.task.cancel()
            self._chore(wind_up())

    async def _close(self) -> None:
        """Jobs go on at the endpoint; their IDs are stored, and whoever leases them next re-attaches."""
        self._closing = True
        tasks = [flight.task for flight in self._flights if not flight.stopping and flight.task.cancel()]
        if tasks:
            await asyncio.wait(tasks, timeout=self._node.service.settings.shutdown_seconds / 2)
        await self._round()
        await self._client.close()
