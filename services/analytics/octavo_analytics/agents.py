"""A Faust agent for each topic, run as one of the service's loops.

Faust commits the offset of a message that its agent failed on, and repeats others after a crash. Neither matters here:
the follower drops repeats, and reads whatever it missed from the owner's log.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import faust
import uvloop
from confluent_kafka.admin import AdminClient
from faust.types import TP

from octavo_analytics.app import create_app
from octavo_analytics.settings import AnalyticsSettings
from octavo_messaging import codec, kafka, registry
from octavo_messaging.consumer import HANDLED, LAG
from octavo_messaging.follower import Follower
from octavo_messaging.node import Node
from octavo_runtime import faults, tracing

log = logging.getLogger(__name__)
uvloop_runner = partial(asyncio.Runner, loop_factory=uvloop.new_event_loop)


class AgentsStopped(Exception):
    pass


class Agents:
    def __init__(self, node: Node, settings: AnalyticsSettings, followers: Mapping[str, Follower]) -> None:
        self._node, self._settings, self._followers = node, settings, followers
        self._runner = uvloop_runner()
        self._app: faust.App | None = None
        self._reached: dict[TP, int] = {}
        for name in ("faust", "mode", "aiokafka"):  # they log every retry, and quote messages
            logging.getLogger(name).setLevel(logging.NOTSET if node.service.settings.log_level == "DEBUG" else 100)

    def step(self) -> bool:
        """Runs the agents for a second. An app that has failed cannot start again, so the next step makes another."""
        try:
            self._runner.run(self._turn())
        except BaseException:
            self.close()
            self._runner = uvloop_runner()
            raise
        return True

    def close(self) -> None:
        app, self._app = self._app, None
        with self._runner, suppress(Exception):
            if app:
                self._runner.run(asyncio.wait_for(app.stop(), self._node.service.settings.shutdown_seconds))

    async def _turn(self) -> None:
        if self._app is None:
            asyncio.set_event_loop(asyncio.get_running_loop())  # Faust asks for the thread's loop
            self._app, self._reached = self._create(), {}
            self._starting = asyncio.create_task(self._app.start())
        await asyncio.sleep(1)
        if self._starting.done():
            self._starting.result()
            self._measure(self._app)
        if self._app.crashed or self._app.should_stop:
            raise self._app.crash_reason or AgentsStopped

    def _create(self) -> faust.App:
        # Faust meets a broker that is down with tracebacks outside the log's format, so ask first.
        AdminClient(kafka.connection(self._node.kafka)).list_topics(timeout=3)
        app = create_app(self._node.kafka, asyncio.get_running_loop())
        for topic in self._followers:
            channel = app.topic(kafka.topic_name(self._node.kafka, topic))
            app.agent(channel, name=topic)(partial(self._follow, topic))
        return app

    def _measure(self, app: faust.App) -> None:
        for topic in self._followers:
            name = kafka.topic_name(self._node.kafka, topic)
            ends = {tp: app.consumer.highwater(tp) for tp in app.consumer.assignment() if tp.topic == name}
            lags = [end - self._reached[tp] for tp, end in ends.items() if end is not None and tp in self._reached]
            # The broker has lost its disk, and Faust would drop every message below the offsets that it remembers.
            if any(lag < 0 for lag in lags):
                raise AgentsStopped
            LAG.labels(topic).set(sum(lags))

    async def _follow(self, topic: str, stream: faust.Stream[bytes]) -> None:
        async for batch in stream.take_events(self._node.kafka.batch_messages, self._settings.analytics_batch_seconds):
            self._reached.update({event.message.tp: event.message.offset + 1 for event in batch})
            try:
                self._apply(topic, batch)  # blocks on purpose: a batch that hangs stalls the loop, and /healthz says so
            except Exception:
                log.exception("A batch failed, and its events will be read from their logs", extra={"topic": topic})
            HANDLED.labels(topic).inc(len(batch))

    def _apply(self, topic: str, batch: Sequence[faust.EventT[bytes]]) -> None:
        messages, find = [], partial(registry.find, self._node.database)
        for event in batch:
            trace = tracing.valid((dict(event.message.headers or ()).get("traceparent") or b"").decode("latin-1"))
            try:
                messages.append(codec.decode(topic, event.message.value or b"", trace, find))
            except codec.Undecodable as error:
                log.warning("A message was passed over", extra={"topic": topic, "cause": str(error)})
        with self._node.database.transaction() as tx:
            self._followers[topic].apply(tx, messages)
            faults.point(f"analytics.{topic}.before_commit")
        faults.point(f"analytics.{topic}.after_commit")
