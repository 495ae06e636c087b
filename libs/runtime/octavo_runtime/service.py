"""A service is a set of loops, each on a thread, that outlive any error and stop together on SIGTERM."""

import ctypes
import gc
import logging
import os
import random
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum

from prometheus_client import Counter

from octavo_runtime import logs, probes
from octavo_runtime.backoff import backoff
from octavo_runtime.settings import ProcessSettings

log = logging.getLogger(__name__)
LOOP_FAILURES = Counter("octavo_loop_failures", "Steps of a loop that raised", ["loop"])
_TRIM_SECONDS = 30


class Idle(Enum):
    IDLE = "idle"


IDLE = Idle.IDLE
"""What a step returns when nothing is outstanding, so that it need not come round until it is woken or alerted."""


@dataclass
class Loop:
    name: str
    step: Callable[[], bool | Idle | None]
    every: float
    close: Callable[[], None] | None
    may_keep_failing: bool = False
    core: int | None = None
    woken: threading.Event = field(default_factory=threading.Event)
    came_round: float = field(default_factory=time.monotonic)
    """When it last began a step, leaving out the steps that only retry a failure."""
    pause: float = 0
    """The longest that it may now be waiting."""
    alerted: bool = False
    dozing: bool = False

    def wake(self, _reason: object = None) -> None:
        self.woken.set()

    def alert(self, _reason: object = None) -> None:
        """It is idle no more. Unlike `wake`, this never makes it come round sooner than `every`."""
        self.alerted = True
        if self.dozing:
            self.woken.set()

    def wait(self, idle_seconds: float) -> None:
        self.pause = max(self.every, idle_seconds)
        if not self.woken.wait(self.every) and idle_seconds > self.every:
            self.dozing = True
            if not self.alerted:
                # Loops that woke in step would each keep a database connection open.
                self.woken.wait((idle_seconds - self.every) * random.uniform(0.5, 1))
            self.dozing = False


def _return_memory() -> None:
    """The collector seldom runs by itself, and glibc keeps what was freed, such as a large book's, unless it is asked."""
    gc.collect(1)
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


class Service:
    def __init__(self, name: str) -> None:
        self.name = name
        self.settings = ProcessSettings.load()
        self.stopping = threading.Event()
        self.stopped, self._stop_writer = socket.socketpair()
        """`stopped` can be read once the service stops, for a loop that waits in `select`."""
        self.ready_checks: list[Callable[[], object]] = []
        """Each raises while the service cannot do its work."""
        self._loops: list[Loop] = []
        self._threads: list[threading.Thread] = []
        logs.configure(name, self.settings.log_level)

    def loop(
        self,
        name: str,
        step: Callable[[], bool | Idle | None],
        *,
        every: float,
        close: Callable[[], None] | None = None,
        may_keep_failing: bool = False,
    ) -> Loop:
        """Call `step` every so many seconds, when woken, and again at once when it returns True. See also `IDLE`.

        The loop is stalled if a step hangs, or if all its steps fail although the service is ready. Pass
        `may_keep_failing` if it also needs a server that readiness does not cover, as a restart would not mend that.
        """
        self._loops.append(Loop(name, step, every, close, may_keep_failing))
        return self._loops[-1]

    def on_demand(self, name: str, step: Callable[[], object], *, every: float = 0) -> Loop:
        """A loop that is always idle: its step leaves nothing outstanding."""

        def once() -> Idle:
            step()
            return IDLE

        return self.loop(name, once, every=every)

    def keep_on_core(self, core: int | None, *names: str) -> None:
        """Binds these loops, and the threads and processes that they start, to one CPU core.

        Busy Python threads hand each other the interpreter a thousand times a second, which costs less on one core.
        """
        for name in names:
            next(loop for loop in self._loops if loop.name == name).core = core

    def stalled(self) -> list[str]:
        now = time.monotonic()
        return [
            loop.name
            for loop in self._loops
            if now - loop.came_round > max(loop.every, loop.pause) + self.settings.stall_seconds
        ]

    def ready(self) -> bool:
        try:
            for check in self.ready_checks:
                check()
        except Exception:
            return False
        return not self.stopping.is_set()

    def run(self) -> None:
        """Serve the probes and run the loops until SIGTERM."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stopping.set())
        self._stop_writer.setblocking(False)
        signal.set_wakeup_fd(self._stop_writer.fileno())  # a signal that lands on another thread ends no other wait
        probes.serve(self.settings.host, self.settings.port, self.stalled, self.ready)
        self.start()
        self.stopped.recv(1, socket.MSG_PEEK)
        self.stop()
        # Work that outlasted the shutdown is leased, so another replica takes it up: do not wait for its threads.
        os._exit(0)

    def start(self) -> None:
        # What start-up made lives for ever, and a batch makes thousands of objects that are freed without the collector.
        gc.freeze()
        self.loop("trim", _return_memory, every=_TRIM_SECONDS)
        gc.set_threshold(200_000)
        sys.setswitchinterval(0.001)  # beside a busy thread, a transaction waits this long after each round trip
        self._threads = [
            threading.Thread(target=self._turn, args=[it], name=it.name, daemon=True) for it in self._loops
        ]
        for thread in self._threads:
            thread.start()
        log.info("Started")

    def stop(self) -> None:
        self.stopping.set()
        self._stop_writer.send(b"\0")
        for loop in self._loops:
            loop.wake()
        deadline = time.monotonic() + self.settings.shutdown_seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        log.info("Stopped", extra={"unfinished": [thread.name for thread in self._threads if thread.is_alive()]})

    def _in_outage(self, loop: Loop) -> bool:
        """Readiness is asked only of a loop that has failed for a while, since in an outage the answer is slow."""
        failing_seconds = time.monotonic() - loop.came_round
        return loop.may_keep_failing or (failing_seconds > self.settings.stall_seconds / 4 and not self.ready())

    def _turn(self, loop: Loop) -> None:
        if sys.platform == "linux" and loop.core is not None:
            os.sched_setaffinity(0, {loop.core})
            with suppress(OSError):  # as batch work, a thread that wakes does not interrupt the one that has the GIL
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        failures = 0
        while True:
            loop.woken.clear()
            loop.alerted = False
            if self.stopping.is_set():
                break
            if not failures or self._in_outage(loop):
                loop.came_round = time.monotonic()
            try:
                more = loop.step()
            except Exception:
                failures += 1
                LOOP_FAILURES.labels(loop.name).inc()
                if failures.bit_count() == 1:  # an outage is logged less and less often
                    log.exception("A loop failed and will try again", extra={"loop": loop.name, "failures": failures})
                self.stopping.wait(backoff(failures, first=0.05, most=2))
            else:
                failures = 0
                if more is not True:
                    loop.wait(self.settings.idle_seconds if more is IDLE else 0)
        if loop.close:
            loop.close()
